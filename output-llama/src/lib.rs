//! The embedded provider of typed-output: a GGUF model decoded under the schema's grammar, in process.
//!
//! llama.cpp does the arithmetic and llguidance the grammar. One thread owns the model and packs
//! every live request into each batch.

mod builder;
mod chat;
mod engine;
mod sampling;
mod source;
mod vocabulary;

use std::fmt;

use output_core::Dialect;
use output_runtime::provider::{Capabilities, Events, Fault, Provider, ProviderError, Request};

pub use builder::LlamaBuilder;
pub use source::Progress;

use engine::Engine;
use source::Identity;

/// A chat model in GGUF form, running in this process.
///
/// Concurrent requests are decoded together. Dropping it stops the work and frees the model.
pub struct Llama {
    identity: Identity,
    engine: Engine,
    schema_in_prompt: bool,
}

impl Llama {
    /// Loads `PATH.gguf` or `hf:OWNER/REPO/FILE.gguf` with the default options.
    pub async fn load(source: impl AsRef<std::ffi::OsStr>) -> Result<Self, ProviderError> {
        Self::builder(source).load().await
    }

    /// Starts to set the options for loading `PATH.gguf` or `hf:OWNER/REPO/FILE.gguf`.
    pub fn builder(source: impl AsRef<std::ffi::OsStr>) -> LlamaBuilder {
        LlamaBuilder::new(source.as_ref().to_owned())
    }
}

impl Provider for Llama {
    fn name(&self) -> &str {
        &self.identity.name
    }

    fn server(&self) -> Option<&str> {
        self.identity.checksum()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            dialect: Dialect::Llguidance,
            caches_format: false,
            format_with_tools: true,
            shows_schema: !self.schema_in_prompt,
            refuses_temperature: false,
            concurrency: engine::WIDTH,
            fails_early: false,
            copies_mistakes: true,
            resumes: true,
        }
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        self.engine.submit(request)
    }
}

impl fmt::Debug for Llama {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Llama").field("name", &self.name()).finish_non_exhaustive()
    }
}

fn request_error(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Request, message)
}
