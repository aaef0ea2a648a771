use std::convert::identity;
use std::sync::Arc;

use output_core::{Format, Kind, Output, Uncaptured};
use serde_json::Value;

use super::history::Past;
use super::{Agent, Config, Ending, History, Plan};
use crate::provider::Settings;
use crate::{Budget, IntoTool, Model};

/// Sets up an [`Agent`]. Its last call fixes the agent's one format.
#[derive(Clone, Debug)]
#[must_use = "finish with `.answer::<T>()`, `.terminal::<T>()` or `.prose()`"]
pub struct AgentBuilder {
    config: Config,
    past: Past,
    /// A roster's history, to go on with in place of `past`.
    shared: Option<History>,
}

impl Model {
    /// Starts an agent. The builder's last call fixes its one format.
    pub fn agent(&self) -> AgentBuilder {
        AgentBuilder { config: Config::new(self.clone()), past: Past::default(), shared: None }
    }
}

impl AgentBuilder {
    pub(crate) fn resume(config: Config, history: History) -> Self {
        Self { config, past: Past::default(), shared: Some(history) }
    }

    /// Names the agent in its records. A roster does this itself.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.config.name = Some(name.into());
        self
    }

    /// Sets the system prompt.
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.config.system = prompt.into();
        self
    }

    /// Starts from another agent's system prompt and history, as they are now. Its tools, options
    /// and format are not taken, and a `system` of this agent's own wins.
    pub fn parent<T, R>(mut self, parent: &Agent<T, R>) -> Self {
        if self.config.system.is_empty() {
            self.config.system.clone_from(&parent.config.system);
        }
        self.past = parent.history.now();
        self
    }

    /// Sets how often a rejected reply is corrected before the call fails: 5 by default.
    pub fn retries(mut self, retries: u32) -> Self {
        self.config.options.retries = retries;
        self
    }

    /// Offers a tool.
    pub fn tool(mut self, tool: impl IntoTool) -> Self {
        self.config.tools.push(tool.into_tool());
        self
    }

    /// Offers several tools.
    pub fn tools(self, tools: impl IntoIterator<Item = impl IntoTool>) -> Self {
        tools.into_iter().fold(self, Self::tool)
    }

    /// Sets what each call may spend.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.config.options.budget = budget;
        self
    }

    /// Keeps requests under this many tokens, by having the agent summarize its older history.
    ///
    /// The `compact` tool that it does this with is in its prefix from the first call.
    pub fn compact_at(mut self, tokens: u64) -> Self {
        self.config.options.compact_at = Some(tokens);
        self
    }

    /// Sets the sampling temperature. 0 is greedy.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.config.options.settings.temperature = Some(temperature);
        self
    }

    /// Sets the sampling seed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.config.options.settings.seed = Some(seed);
        self
    }

    /// Sets the most tokens that one reply may have. One that needs more is a cut-off error.
    pub fn max_tokens(mut self, max_tokens: u32) -> Self {
        self.config.options.settings.max_tokens = Some(max_tokens);
        self
    }

    /// Lets a reasoning model think before it answers, or asks for the least thinking that it allows.
    pub fn thinking(mut self, thinking: bool) -> Self {
        self.config.options.settings.thinking = Some(thinking);
        self
    }

    /// Sets vendor-specific fields: a JSON object that is merged into each request's body.
    pub fn extra(mut self, fields: Value) -> Self {
        match fields {
            Value::Object(fields) => {
                Settings::merge(&mut self.config.options.settings.extra, fields)
            }
            _ => self.config.mistake = Some("`extra` takes a JSON object"),
        }
        self
    }

    /// Puts the text of prompts and replies in `tracing` spans. It is left out by default.
    pub fn trace_text(mut self, trace_text: bool) -> Self {
        self.config.options.trace_text = trace_text;
        self
    }

    /// An agent whose every reply is a `T`.
    pub fn answer<T: Output<Kind: Uncaptured> + 'static>(self) -> Agent<T> {
        self.answer_with(Format::of::<T>())
    }

    /// An agent whose every reply has a format that is made at run time.
    pub fn answer_with<T: 'static, K: Uncaptured>(self, format: Format<T, K>) -> Agent<T> {
        self.finish(Ending::Answer(K::plain(format)), identity)
    }

    /// An agent that reads a `T` out of each input. Each string, number and date in it stands in that
    /// input, unless its field is `#[output(inferred)]`, and [`Reply::span`](crate::Reply::span) says where.
    ///
    /// An input that holds no such thing fails as [`NotFound`](crate::ErrorKind::NotFound).
    pub fn extract<T: Output<Kind: Uncaptured> + 'static>(self) -> Agent<T> {
        self.extract_with(Format::of::<T>())
    }

    /// The same for a format that is made at run time. In a JSON Schema, `"x-inferred": true` exempts a value.
    pub fn extract_with<T: 'static, K: Uncaptured>(mut self, format: Format<T, K>) -> Agent<T> {
        self.config.options.extracts = true;
        self.answer_with(format)
    }

    /// An agent that works with its tools, then ends its turn by calling `T` as one.
    pub fn terminal<T: Output + 'static>(self) -> Agent<T, <T::Kind as Kind>::Result<T>> {
        self.terminal_with(Format::of::<T>())
    }

    /// An agent whose terminal has a format that is made at run time.
    pub fn terminal_with<T: 'static, K: Kind>(
        self,
        format: Format<T, K>,
    ) -> Agent<T, K::Result<T>> {
        self.finish(Ending::Terminal(format.without_capture()), move |value| format.result(value))
    }

    /// An agent that replies in free text.
    pub fn prose(self) -> Agent<String> {
        self.finish(Ending::Prose(identity), identity)
    }

    pub(crate) fn finish<T, R>(
        self,
        mut ending: Ending<T>,
        capture: impl Fn(T) -> R + Send + Sync + 'static,
    ) -> Agent<T, R> {
        Agent {
            plan: Plan::new(&self.config, &mut ending).map(Arc::new),
            config: Arc::new(self.config),
            ending: Arc::new(ending),
            capture: Arc::new(capture),
            free_text: None,
            history: self.shared.unwrap_or_else(|| self.past.into()),
        }
    }
}

/// No type has this. Without it and the methods below, rustc answers `builder.send(..)` by suggesting `seed`.
#[diagnostic::on_unimplemented(
    message = "this agent has no format yet",
    label = "this can be sent only to an `Agent`",
    note = "finish the builder first, with `.answer::<T>()`, `.terminal::<T>()` or `.prose()`"
)]
pub trait HasFormat {}

#[doc(hidden)]
impl AgentBuilder {
    pub fn send(&self, _: impl HasFormat) {}
    pub fn ask(&self, _: impl HasFormat) {}
    pub fn pool(&self, _: impl HasFormat) {}
}
