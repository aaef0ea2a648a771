//! What the user told an agent, apart from how the library words it for a provider.

use std::sync::{Arc, OnceLock};

use output_core::{Format, Schema};
use serde::Serialize;

use crate::provider::Settings;
use crate::stored::Digest;

/// A memo knows a call by this, so that no change to the library's wording loses a recording.
#[derive(Debug)]
pub(crate) struct Brief {
    pub system: String,
    pub settings: Settings,
    pub tools: Vec<Arc<Definition>>,
    pub answer: Option<Definition>,
    pub terminal: Option<Definition>,
    pub extracts: bool,
    /// A memo works this out on first use.
    pub digest: OnceLock<Digest>,
}

/// A tool or an output, with its standard schema.
#[derive(Debug, Serialize)]
pub(crate) struct Definition {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub schema: Schema,
}

impl Definition {
    pub fn of<T>(format: &Format<T>) -> Self {
        let (name, schema) = (format.tool_name().into(), format.schema().clone());
        Self { name, description: String::new(), schema }
    }
}
