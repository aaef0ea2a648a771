use output_core::Issue;
use output_derive::Output;

/// A checker's judgement of another agent's reply. See [`Call::review`](crate::Call::review).
#[derive(Clone, Debug, PartialEq, Eq, Output)]
#[output(crate = output_core)]
#[describe("Your judgement of the proposed reply.")]
#[refine(is_consistent)]
pub struct Review {
    /// Whether the reply can stand.
    #[describe("Whether the reply can stand as it is")]
    pub approved: bool,
    /// What is wrong, if it can't. The author reads this as its correction.
    #[describe(
        "If it can't: what is wrong and what would put it right, in a sentence or two. Otherwise empty."
    )]
    #[output(trim, default)]
    pub objection: String,
}

fn is_consistent(review: &Review) -> Result<(), Issue> {
    let is_unexplained = !review.approved && review.objection.is_empty();
    if is_unexplained { Err(Issue::new("say what is wrong").at("objection")) } else { Ok(()) }
}
