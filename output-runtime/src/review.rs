use output_core::Issue;
use output_derive::Output;

/// A checker's judgement of another agent's reply. See [`Call::review`](crate::Call::review).
#[derive(Clone, Debug, PartialEq, Eq, Output)]
#[output(crate = output_core)]
#[describe("Your judgement of the proposed reply.")]
#[refine(is_consistent)]
pub struct Review {
    /// What is wrong, if anything. It comes first, so that the verdict can follow from it.
    #[describe(
        "What is wrong and what would put it right, in a sentence or two. Empty if nothing is."
    )]
    #[output(trim)]
    pub objection: String,
    /// Whether the reply can stand. If not, its author reads the objection as a correction.
    #[describe("Whether the reply can stand as it is")]
    pub approved: bool,
}

fn is_consistent(review: &Review) -> Result<(), Issue> {
    let is_unexplained = !review.approved && review.objection.is_empty();
    if is_unexplained { Err(Issue::new("say what is wrong").at("objection")) } else { Ok(()) }
}
