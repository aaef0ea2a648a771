use std::ffi::OsString;
use std::fmt;

use output_runtime::provider::ProviderError;

use crate::Llama;
use crate::engine::{Engine, Options};
use crate::source::{self, Progress, ProgressHook, Source};

const MAX_CONTEXT: u32 = 1 << 22;
const MAX_THREADS: usize = 512;

/// The options for loading a [`Llama`].
#[must_use]
pub struct LlamaBuilder {
    source: OsString,
    options: Options,
    progress: ProgressHook,
    schema_in_prompt: bool,
}

impl LlamaBuilder {
    pub(crate) fn new(source: OsString) -> Self {
        let threads =
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
        Self {
            source,
            options: Options { context: None, threads, drafts: true },
            progress: source::print_progress(),
            schema_in_prompt: true,
        }
    }

    /// How many tokens the context holds, over all requests.
    ///
    /// The default is 8,192, or the length that the model was trained for if that is less.
    pub fn context_size(mut self, tokens: u32) -> Self {
        self.options.context = Some(tokens);
        self
    }

    /// How many threads do the arithmetic. The default is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = threads;
        self
    }

    /// Whether an answer's schema is added to the system prompt. The default is that it is.
    ///
    /// Turn it off if your own prompts say what to write: descriptions then don't reach the model. The
    /// grammar and the checks stay as they are.
    pub fn schema_in_prompt(mut self, shown: bool) -> Self {
        self.schema_in_prompt = shown;
        self
    }

    /// Whether text that is being copied from the prompt is decoded several tokens at a time. The default is that it is.
    pub fn drafts(mut self, drafts: bool) -> Self {
        self.options.drafts = drafts;
        self
    }

    /// Hears how a download is going, in place of the default report on standard error.
    pub fn progress(mut self, hook: impl FnMut(Progress) + Send + 'static) -> Self {
        self.progress = Box::new(hook);
        self
    }

    /// Downloads the model if need be and loads it, on a thread of its own.
    pub async fn load(self) -> Result<Llama, ProviderError> {
        let Self { source, options, progress, schema_in_prompt } = self;
        if options.context.is_some_and(|tokens| !(1..=MAX_CONTEXT).contains(&tokens)) {
            return Err(ProviderError::setup(format!(
                "the context size must be from 1 to {MAX_CONTEXT} tokens"
            )));
        }
        if !(1..=MAX_THREADS).contains(&options.threads) {
            return Err(ProviderError::setup(format!(
                "the number of threads must be from 1 to {MAX_THREADS}"
            )));
        }
        let (engine, identity) = Engine::start(Source::parse(source)?, progress, options).await?;
        Ok(Llama { identity, engine, schema_in_prompt })
    }
}

impl fmt::Debug for LlamaBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LlamaBuilder")
            .field("source", &self.source)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
