use std::convert::identity;
use std::sync::Arc;

use output_core::{Format, Kind, Output, Part, Uncaptured};

use super::{Agent, Ending, Prefix, Version};
use crate::provider::{Message, Settings};
use crate::{Budget, IntoTool, Model, Tool};

/// Sets up an [`Agent`]. Its last call fixes the agent's one format.
#[derive(Clone, Debug)]
#[must_use = "finish with `.answer::<T>()`, `.terminal::<T>()` or `.prose()`"]
pub struct AgentBuilder {
    config: Config,
    history: Vec<Message>,
}

#[derive(Clone, Debug)]
pub(super) struct Config {
    pub model: Model,
    pub system: String,
    pub settings: Settings,
    pub retries: u32,
    pub tools: Vec<Tool>,
    pub budget: Budget,
    pub trace_text: bool,
    /// A mistake in a builder call, which can't return one.
    mistake: Option<&'static str>,
}

impl Config {
    pub fn check(&self) -> Result<(), &'static str> {
        if self
            .settings
            .temperature
            .is_some_and(|temperature| !(0.0..f64::INFINITY).contains(&temperature))
        {
            return Err("the temperature must be a number of at least 0");
        }
        if self.budget.turns == Some(0) {
            return Err("a budget needs at least one turn");
        }
        self.mistake.map_or(Ok(()), Err)
    }
}

impl AgentBuilder {
    pub(crate) fn new(model: Model) -> Self {
        Self {
            history: Vec::new(),
            config: Config {
                model,
                system: String::new(),
                settings: Settings::default(),
                retries: 5,
                tools: Vec::new(),
                budget: Budget::new(),
                trace_text: false,
                mistake: None,
            },
        }
    }

    /// Sets the system prompt.
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.config.system = prompt.into();
        self
    }

    /// Starts from another agent's system prompt and history, as they are now. Its tools, options
    /// and format are not taken.
    pub fn parent<T, K: Kind>(mut self, parent: &Agent<T, K>) -> Self {
        self.config.system.clone_from(&parent.config.system);
        self.history.clone_from(&parent.history);
        for message in &mut self.history {
            if let Message::Assistant(turn) = message {
                turn.moved = turn.native.is_some();
            }
        }
        self
    }

    /// Sets how often a rejected reply is corrected before the call fails: 5 by default.
    pub fn retries(mut self, retries: u32) -> Self {
        self.config.retries = retries;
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
        self.config.budget = budget;
        self
    }

    /// Sets the sampling temperature. 0 is greedy.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.config.settings.temperature = Some(temperature);
        self
    }

    /// Sets the sampling seed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.config.settings.seed = Some(seed);
        self
    }

    /// Sets the most tokens that one reply may have. One that needs more is a cut-off error.
    pub fn max_tokens(mut self, max_tokens: u32) -> Self {
        self.config.settings.max_tokens = Some(max_tokens);
        self
    }

    /// Lets a reasoning model think before it answers, or asks for the least thinking that it allows.
    pub fn thinking(mut self, thinking: bool) -> Self {
        self.config.settings.thinking = Some(thinking);
        self
    }

    /// Sets vendor-specific fields: a JSON object that is merged into each request's body.
    pub fn extra(mut self, fields: serde_json::Value) -> Self {
        match fields {
            serde_json::Value::Object(fields) => self.config.settings.extra.extend(fields),
            _ => self.config.mistake = Some("`extra` takes a JSON object"),
        }
        self
    }

    /// Puts the text of prompts and replies in `tracing` spans. It is left out by default.
    pub fn trace_text(mut self, trace_text: bool) -> Self {
        self.config.trace_text = trace_text;
        self
    }

    /// An agent whose every reply is a `T`.
    pub fn answer<T: Part + 'static>(self) -> Agent<T> {
        self.answer_with(Format::of::<T>())
    }

    /// An agent whose every reply has a format that is made at run time.
    pub fn answer_with<T: 'static, K: Uncaptured>(self, format: Format<T, K>) -> Agent<T> {
        self.finish(Ending::Answer(K::plain(format)))
    }

    /// An agent that works with its tools, then ends its turn by calling `T` as one.
    pub fn terminal<T: Output + 'static>(self) -> Agent<T, T::Kind> {
        self.terminal_with(Format::of::<T>())
    }

    /// An agent whose terminal has a format that is made at run time.
    pub fn terminal_with<T: 'static, K: Kind>(self, format: Format<T, K>) -> Agent<T, K> {
        self.finish(Ending::Terminal(format))
    }

    /// An agent that replies in free text.
    pub fn prose(self) -> Agent<String> {
        self.finish(Ending::Prose(identity, identity))
    }

    fn finish<T: 'static, K: Kind>(self, mut ending: Ending<T, K>) -> Agent<T, K> {
        let prefix =
            Arc::new(Prefix::new(&self.config, &mut ending).map_err(|mistake| mistake.to_string()));
        Agent {
            config: Arc::new(self.config),
            prefix,
            ending,
            free_text: None,
            history: self.history,
            version: Version::next(),
        }
    }
}
