//! A check that is another agent's call.

use std::sync::Arc;

use output_core::{Issue, Issues};
use output_derive::Output;

use super::{Agent, Checks, Question, Run};
use crate::conversation::{Verdict, prompts};
use crate::driver::Subject;
use crate::error::Cause;
use crate::provider::Content;

/// A checker's judgement of another agent's reply. See [`Call::review`](crate::Call::review).
// Memos know a checker's calls by this schema, so rewording it would lose recordings.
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

impl<T> Checks<'_, T> {
    pub fn review(&mut self, checker: &Agent<Review>) {
        let checker = checker.fork();
        self.reviewers.push(Arc::new(move |name, input, reply| {
            let asked = Content {
                text: prompts::review(input, reply),
                images: input.images.iter().map(|(_, image)| (0, image.clone())).collect(),
            };
            let subject = Subject::Review(input.clone(), reply.into());
            let question = Question::new(asked, Checks::default()).inside(name, "review", subject);
            Box::pin(verdict(checker.handle(), question))
        }));
    }
}

async fn verdict(checker: Agent<Review>, question: Question<'static, Review>) -> Verdict {
    match async { Run::start(checker, question)?.finish().await }.await {
        Ok(reply) => Verdict {
            issues: if reply.data.approved { Issues::new() } else { reply.data.objection.into() },
            reviews: vec![reply.record],
            ..Verdict::default()
        },
        Err(error) => Verdict {
            reviews: error.record().into_iter().cloned().collect(),
            failure: Some(Cause::Review(error.without_record())),
            ..Verdict::default()
        },
    }
}
