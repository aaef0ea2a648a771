use crate::Budget;
use crate::provider::Settings;

/// The builder's options that are plain data.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Options {
    pub settings: Settings,
    pub retries: u32,
    pub budget: Budget,
    pub compact_at: Option<u64>,
    pub trace_text: bool,
    /// The answer must say what the input does.
    pub extracts: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (settings, budget) = Default::default();
        Self { settings, retries: 5, budget, compact_at: None, trace_text: false, extracts: false }
    }
}

impl Options {
    pub fn check(&self) -> Result<(), &'static str> {
        if !(0.0..f64::INFINITY).contains(&self.settings.temperature.unwrap_or_default()) {
            return Err("the temperature must be a number of at least 0");
        }
        if self.budget.turns == Some(0) { Err("a budget needs at least one turn") } else { Ok(()) }
    }
}
