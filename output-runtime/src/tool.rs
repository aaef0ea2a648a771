use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use output_core::{
    Allowance, Blueprint, Dialect, Format, Issues, Lowered, Output, Placement, Uncaptured,
};
use serde::Serialize;

use crate::Error;
use crate::brief::Definition;

/// A function that the model can call. Cloning is cheap.
#[derive(Clone)]
pub struct Tool {
    pub(crate) definition: Arc<Definition>,
    pub(crate) timeout: Duration,
    pub(crate) max_result_bytes: usize,
    pub(crate) reruns: bool,
    pub(crate) bind: Arc<Bind>,
}

/// Lowers the tool's parameters to a dialect, and makes the function that takes them in that form.
type Bind =
    dyn Fn(Dialect, &mut Allowance) -> Result<(Lowered, Blueprint, Function), Error> + Send + Sync;

/// From the arguments' text to the running call.
pub(crate) type Function =
    Arc<dyn Fn(&str) -> Result<BoxFuture<'static, Result<String, String>>, Issues> + Send + Sync>;

impl Tool {
    /// A tool from an async closure. Its argument is any `Output` type, and is checked like an answer.
    ///
    /// The model reads an `Ok` as JSON, or as it is if it is a string, and reads an `Err` too. The
    /// closure is cloned for each call, so put shared state in an `Arc`.
    pub fn new<A, F, Fut, R, E>(
        name: impl Into<String>,
        description: impl Into<String>,
        function: F,
    ) -> Self
    where
        A: Output<Kind: Uncaptured> + 'static,
        F: FnOnce(A) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<R, E>> + Send + 'static,
        R: Serialize,
        E: Display,
    {
        let name = name.into();
        let format = Format::of::<A>().name(&name);
        let (description, schema) = (description.into(), format.schema().clone());
        let bind = move |dialect: Dialect, allowance: &mut Allowance| {
            format.check()?;
            if !format.async_refines().is_empty() {
                let name = format.tool_name();
                return Err(Error::setup(format!(
                    "the argument of `{name}` has an async refine: do that check in the tool"
                )));
            }
            let lowered = format.lower_within(dialect, Placement::Tool, allowance);
            let blueprint = format.blueprint(dialect, &lowered);
            let (format, function) = (format.for_wire(&lowered), function.clone());
            let function: Function = Arc::new(move |arguments| {
                let running = function.clone()(format.parse(arguments)?);
                Ok(Box::pin(async move { as_text(running.await) }))
            });
            Ok((lowered, blueprint, function))
        };
        Self {
            definition: Arc::new(Definition { name, description, schema }),
            timeout: Duration::from_mins(5),
            max_result_bytes: 32 << 10,
            reruns: false,
            bind: Arc::new(bind),
        }
    }

    /// Runs the tool again when a memo replays a call of it that succeeded, as a tool that changes
    /// a game's state needs. If it then gives another result, the model is asked from there on.
    ///
    /// By default a memo replays the stored result, so that mail is sent only once.
    #[must_use]
    pub fn rerun_on_replay(self) -> Self {
        Self { reruns: true, ..self }
    }

    /// Sets how long one call may take before it fails: 5 minutes by default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the size at which a result is cut, with a mark that says so: 32 KiB by default.
    #[must_use]
    pub fn max_result_bytes(self, max_result_bytes: usize) -> Self {
        Self { max_result_bytes, ..self }
    }
}

fn as_text(outcome: Result<impl Serialize, impl Display>) -> Result<String, String> {
    let json = serde_json::to_string(&outcome.map_err(|error| error.to_string())?);
    let json = json.map_err(|error| format!("the tool's result has no JSON form: {error}"))?;
    Ok(serde_json::from_str(&json).unwrap_or(json))
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool").field("name", &self.definition.name).finish_non_exhaustive()
    }
}

/// A [`Tool`]. The trait is there to explain the mistake of passing anything else.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool",
    label = "expected a `Tool`",
    note = "an output ends the turn, so it is no ordinary tool: finish the builder with `.terminal::<T>()` or `.terminal_with(format)`",
    note = "to let the model call a function, pass `Tool::new(name, description, async |arguments: T| ...)`"
)]
pub trait IntoTool {
    #[doc(hidden)]
    fn into_tool(self) -> Tool;
}

#[diagnostic::do_not_recommend]
impl IntoTool for Tool {
    fn into_tool(self) -> Tool {
        self
    }
}
