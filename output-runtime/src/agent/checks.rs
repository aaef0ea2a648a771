//! Judges a candidate: the format's own checks, then a call's refines, its async refines and its reviews.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use output_core::{AsyncCheck, AsyncRefine, Issues, Transcript, Verdict as Refined};

use super::Ending;
use crate::conversation::Verdict;
use crate::driver::Name;
use crate::provider::Content;

type Refine<'r, T> = dyn Fn(&T) -> Issues + Send + Sync + 'r;

/// From a call's name, input and reply to another agent's verdict on them.
pub(super) type Reviewer =
    dyn Fn(&Name, &Content, &str) -> BoxFuture<'static, Verdict> + Send + Sync;

/// The checks that a call or a pool adds to those of the agent's format.
pub(crate) struct Checks<'r, T> {
    refines: Vec<Arc<Refine<'r, T>>>,
    async_refines: Vec<AsyncRefine<'r, T>>,
    pub(super) reviewers: Vec<Arc<Reviewer>>,
}

impl<'r, T> Checks<'r, T> {
    pub fn refine<V: Refined>(&mut self, refine: impl Fn(&T) -> V + Send + Sync + 'r) {
        self.refines.push(Arc::new(move |value| refine(value).into_issues()));
    }

    pub fn refine_async<F>(&mut self, refine: F)
    where
        T: Send + Sync + 'static,
        F: for<'v> AsyncCheck<'v, T> + Clone + Send + Sync + 'r,
    {
        self.async_refines.push(AsyncRefine::new(refine));
    }

    /// The value is read once, so every check sees the very value that the caller gets.
    pub(super) fn judge(
        &self,
        ending: &Ending<T>,
        text: &str,
        transcript: impl FnOnce() -> Transcript,
        (name, input): (&Name, &Content),
    ) -> BoxFuture<'r, (Option<T>, Verdict)>
    where
        T: Send + 'r,
    {
        let refine =
            |value: &T| Issues::from_iter(self.refines.iter().flat_map(|refine| refine(value)));
        let (value, repairs, spelling) = match ending {
            Ending::Prose(identity) => {
                let value = identity(text.into());
                (refine(&value).into_result().map(|()| value), Vec::new(), None)
            }
            Ending::Answer(format) | Ending::Terminal(format) => {
                let reading = format.read(text, &refine);
                (reading.value, reading.repairs, Some(reading.spelling))
            }
        };
        let mut verdict = Verdict { repairs, ..Verdict::default() };
        let mut value = match value {
            Ok(value) => value,
            Err(issues) => return async { (None, Verdict { issues, ..verdict }) }.boxed(),
        };
        let own = ending.format().into_iter().flat_map(|format| format.async_refines());
        let async_refines: Vec<AsyncRefine<'r, T>> =
            own.chain(&self.async_refines).cloned().collect();
        let shown =
            Arc::new(if async_refines.is_empty() { Transcript::default() } else { transcript() });
        let reviews = Vec::from_iter(self.reviewers.iter().map(|review| review(name, input, text)));
        Box::pin(async move {
            for refine in async_refines {
                let issues;
                (value, issues) = refine.run(value, shown.clone()).await;
                verdict
                    .issues
                    .extend(spelling.iter().fold(issues, |issues, spelling| spelling.of(issues)));
            }
            if verdict.issues.is_empty() {
                for review in join_all(reviews).await {
                    verdict.issues.extend(review.issues);
                    verdict.reviews.extend(review.reviews);
                    verdict.failure = verdict.failure.or(review.failure);
                }
            }
            (Some(value), verdict)
        })
    }
}

impl<T> Default for Checks<'_, T> {
    fn default() -> Self {
        Self { refines: Vec::new(), async_refines: Vec::new(), reviewers: Vec::new() }
    }
}

impl<T> Clone for Checks<'_, T> {
    fn clone(&self) -> Self {
        let Self { refines, async_refines, reviewers } = self;
        Self {
            refines: refines.clone(),
            async_refines: async_refines.clone(),
            reviewers: reviewers.clone(),
        }
    }
}
