use output_core::Format;

use crate::options::Options;
use crate::{Model, Tool};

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

impl Config {
    pub fn new(model: Model) -> Self {
        let (system, tools, options) = Default::default();
        Self { model, name: None, system, tools, options, mistake: None }
    }
}

/// How an agent ends its turn.
pub(crate) enum Ending<T> {
    /// The function is the identity. It shows the compiler that `T` is `String`.
    Prose(fn(String) -> T),
    Answer(Format<T>),
    Terminal(Format<T>),
}

impl<T> Ending<T> {
    pub fn format(&self) -> Option<&Format<T>> {
        match self {
            Self::Prose(_) => None,
            Self::Answer(format) | Self::Terminal(format) => Some(format),
        }
    }
}
