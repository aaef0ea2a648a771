use std::convert::identity;
use std::sync::Arc;

use output_core::{Format, Kind, Part, Uncaptured};

use super::{Agent, Ending, Prefix};
use crate::Model;
use crate::provider::Settings;

/// Sets up an [`Agent`]. Its last call fixes the agent's one format.
#[derive(Clone, Debug)]
#[must_use = "finish with `.answer::<T>()` or `.prose()`"]
pub struct AgentBuilder {
    config: Config,
}

#[derive(Clone, Debug)]
pub(super) struct Config {
    pub model: Model,
    pub system: String,
    pub settings: Settings,
    pub retries: u32,
}

impl AgentBuilder {
    pub(crate) fn new(model: Model) -> Self {
        Self {
            config: Config {
                model,
                system: String::new(),
                settings: Settings::default(),
                retries: 5,
            },
        }
    }

    /// Sets the system prompt.
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.config.system = prompt.into();
        self
    }

    /// Sets how often a rejected reply is corrected before the call fails: 5 by default.
    pub fn retries(mut self, retries: u32) -> Self {
        self.config.retries = retries;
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

    /// An agent whose every reply is a `T`.
    pub fn answer<T: Part + 'static>(self) -> Agent<T> {
        self.answer_with(Format::of::<T>())
    }

    /// An agent whose every reply has a format that is made at run time.
    pub fn answer_with<T, K: Uncaptured>(self, format: Format<T, K>) -> Agent<T> {
        self.finish(Ending::Answer(K::plain(format)))
    }

    /// An agent that replies in free text.
    pub fn prose(self) -> Agent<String> {
        self.finish(Ending::Prose(identity, identity))
    }

    fn finish<T, K: Kind>(self, ending: Ending<T, K>) -> Agent<T, K> {
        let prefix = Arc::new(Prefix::new(&self.config, &ending));
        Agent { config: Arc::new(self.config), prefix, ending, history: Vec::new() }
    }
}
