//! Refines that are async, and that see what the model saw.

use std::pin::Pin;
use std::sync::Arc;

use crate::{Issues, Verdict};

/// What the model had been shown when it wrote a value, oldest first.
///
/// Rejected attempts and their corrections are left out, and so are the arguments of tool calls.
#[derive(Clone, Debug, Default, Eq)]
pub struct Transcript(Vec<(Origin, String)>);

/// Where a text in a [`Transcript`] came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The system prompt, or a tool's description.
    System,
    /// The caller's input, to this call or an earlier one.
    Input,
    /// A reply to an earlier call.
    Reply,
    /// The result of the tool with this name.
    Tool(String),
    /// The failure of the tool with this name. It may repeat the model's own arguments.
    FailedTool(String),
    /// What the model gave the tool whose result comes next. [`Transcript::iter`] leaves it out.
    #[doc(hidden)]
    Arguments,
}

impl Transcript {
    /// Each text, with where it came from.
    pub fn iter(&self) -> impl Iterator<Item = (&Origin, &str)> + Clone {
        self.with_arguments().filter(|(origin, _)| **origin != Origin::Arguments)
    }

    /// The same, with the arguments of each tool call that succeeded before its result.
    #[doc(hidden)]
    pub fn with_arguments(&self) -> impl Iterator<Item = (&Origin, &str)> + Clone {
        self.0.iter().map(|(origin, text)| (origin, text.as_str()))
    }
}

impl PartialEq for Transcript {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<S: Into<String>> FromIterator<(Origin, S)> for Transcript {
    fn from_iter<I: IntoIterator<Item = (Origin, S)>>(texts: I) -> Self {
        Self(texts.into_iter().map(|(origin, text)| (origin, text.into())).collect())
    }
}

/// An `async fn(&T, &Transcript) -> Result<(), E>`, or such a closure, whose future is `Send`.
#[diagnostic::on_unimplemented(
    message = "this is not an async refine of `{T}`",
    note = "write it as `async fn f(value: &{T}, transcript: &Transcript) -> Result<(), E>`, where `E` is text, an `Issue` or `Issues`"
)]
pub trait AsyncCheck<'a, T: 'a> {
    #[doc(hidden)]
    fn issues(
        self,
        value: &'a T,
        transcript: &'a Transcript,
    ) -> impl Future<Output = Issues> + Send;
}

#[diagnostic::do_not_recommend]
impl<'a, T: 'a, F, Fut> AsyncCheck<'a, T> for F
where
    F: FnOnce(&'a T, &'a Transcript) -> Fut,
    Fut: Future<Output: Verdict> + Send,
{
    fn issues(
        self,
        value: &'a T,
        transcript: &'a Transcript,
    ) -> impl Future<Output = Issues> + Send {
        let verdict = self(value, transcript);
        async { verdict.await.into_issues() }
    }
}

type Running<'f, T> = Pin<Box<dyn Future<Output = (T, Issues)> + Send + 'f>>;

/// An async refine, with its function's type erased.
///
/// It takes the value and hands it back, so that only a type that has one needs to be `Send`.
pub struct AsyncRefine<'f, T>(Arc<dyn Erased<T> + Send + Sync + 'f>);

trait Erased<T> {
    fn run(&self, value: T, transcript: Arc<Transcript>) -> Running<'_, T>;
}

impl<T: Send + Sync + 'static, F: for<'a> AsyncCheck<'a, T> + Clone + Sync> Erased<T> for F {
    fn run(&self, value: T, transcript: Arc<Transcript>) -> Running<'_, T> {
        Box::pin(async move {
            let issues = boxed(self.clone().issues(&value, &transcript));
            let issues = issues.await;
            (value, issues)
        })
    }
}

impl<'f, T> AsyncRefine<'f, T> {
    /// The function is cloned for each value.
    pub fn new<F>(refine: F) -> Self
    where
        T: Send + Sync + 'static,
        F: for<'a> AsyncCheck<'a, T> + Clone + Send + Sync + 'f,
    {
        Self(Arc::new(refine))
    }

    /// Starts it on a value.
    pub fn run(&self, value: T, transcript: Arc<Transcript>) -> Running<'_, T> {
        self.0.run(value, transcript)
    }
}

/// rustc can't prove an opaque future `Send` for every lifetime once it is held across an await.
fn boxed<'a>(
    future: impl Future<Output = Issues> + Send + 'a,
) -> Pin<Box<dyn Future<Output = Issues> + Send + 'a>> {
    Box::pin(future)
}

impl<T> Clone for AsyncRefine<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
