use serde::{Deserialize, Serialize};

use crate::provider::Settings;
use crate::{Budget, Model, Tool};

/// All that makes an agent, but for its format and its history.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub model: Model,
    pub name: Option<String>,
    pub system: String,
    pub tools: Vec<Tool>,
    pub options: Options,
    /// A mistake in a builder call, which can't return one.
    pub mistake: Option<&'static str>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Options {
    pub settings: Settings,
    pub retries: u32,
    pub budget: Budget,
    pub compact_at: Option<u64>,
    pub trace_text: bool,
}

impl Config {
    pub fn new(model: Model) -> Self {
        let options = Options {
            settings: Settings::default(),
            retries: 5,
            budget: Budget::new(),
            compact_at: None,
            trace_text: false,
        };
        Self { model, name: None, system: String::new(), tools: Vec::new(), options, mistake: None }
    }

    pub fn check(&self) -> Result<(), &'static str> {
        let Options { settings, budget, .. } = &self.options;
        if settings
            .temperature
            .is_some_and(|temperature| !(0.0..f64::INFINITY).contains(&temperature))
        {
            return Err("the temperature must be a number of at least 0");
        }
        if budget.turns == Some(0) {
            return Err("a budget needs at least one turn");
        }
        self.mistake.map_or(Ok(()), Err)
    }
}
