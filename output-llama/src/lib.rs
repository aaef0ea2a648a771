//! The embedded provider of typed-output: a GGUF model decoded under the schema's grammar, in process.
//!
//! llama.cpp does the arithmetic and llguidance the grammar. One thread owns the model and packs
//! every live request into each batch.

mod brevity;
mod builder;
mod cache;
mod calls;
mod engine;
mod expected;
mod grammar;
mod job;
mod native;
mod outbox;
mod prompt;
mod sampler;
mod scheduler;
mod source;
mod template;
mod thought;
mod transcript;
mod vocabulary;

use std::fmt;

use futures_util::{StreamExt, stream};
use output_core::Dialect;
use output_runtime::provider::{Capabilities, Events, Fault, Provider, ProviderError, Request};

pub use builder::LlamaBuilder;
pub use source::Progress;

use engine::Engine;
use job::Order;

/// A chat model in GGUF form, running in this process.
///
/// Concurrent requests are decoded together. Dropping it waits for the batch in hand, then frees the model.
pub struct Llama {
    name: String,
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
        &self.name
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            dialect: Dialect::Llguidance,
            format_with_tools: true,
            shows_schema: !self.schema_in_prompt,
            concurrency: scheduler::WIDTH,
            fails_early: true,
            copies_mistakes: true,
        }
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        match Order::new(request) {
            Ok((order, mut events)) => {
                self.engine.submit(order);
                // A listener goes on past the last event only if the thread died before it sent one.
                let died =
                    stream::once(async { Err(setup_error("the model's thread has stopped")) });
                stream::poll_fn(move |context| events.poll_recv(context)).chain(died).boxed()
            }
            Err(error) => stream::iter([Err(error)]).boxed(),
        }
    }
}

impl fmt::Debug for Llama {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Llama").field("name", &self.name).finish_non_exhaustive()
    }
}

fn setup_error(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Setup, message)
}

fn request_error(message: impl Into<String>) -> ProviderError {
    ProviderError::new(Fault::Request, message)
}
