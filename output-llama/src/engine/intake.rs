//! A request on its way to the model's thread, and how it becomes a job there.

use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use output_runtime::provider::{
    Event, Expected, Message, ProviderError, Request, Resume, Settings,
};
use tokio::sync::mpsc::UnboundedSender;

use super::cache::Cache;
use super::job::Job;
use super::start::Start;
use crate::chat::calls;
use crate::chat::prompt::Prompter;
use crate::chat::transcript::Transcript;
use crate::request_error;
use crate::sampling::grammar::Grammars;
use crate::sampling::lark::Replies;
use crate::vocabulary::Vocabulary;

pub type Listener = UnboundedSender<Result<Event, ProviderError>>;

/// A request in owned form.
pub struct Order {
    pub transcript: Transcript,
    /// `None` is free text, which needs no grammar.
    pub replies: Option<Replies>,
    pub resume: Option<Resume>,
    pub open_options: bool,
    pub settings: Settings,
    pub listener: Listener,
}

impl Order {
    pub fn new(request: Request<'_>, listener: Listener) -> Result<Self, ProviderError> {
        if request.messages().flat_map(Message::contents).any(|content| content.images().len() > 0)
        {
            return Err(request_error("the `llama:` provider can't look at images"));
        }
        if !request.settings.extra.is_empty() {
            return Err(ProviderError::setup("the `llama:` provider has no `extra` fields"));
        }
        let (transcript, replies) = (Transcript::new(&request), Replies::new(&request));
        let resume = request.resume.cloned();
        if resume.is_some() && matches!(request.expected, Expected::Prose { .. }) {
            return Err(request_error("only an answer or a terminal's arguments can be resumed"));
        }
        let (open_options, settings) = (request.open_options, request.settings.clone());
        Ok(Self { transcript, replies, resume, open_options, settings, listener })
    }
}

/// Turns orders into jobs.
pub struct Intake {
    vocabulary: Arc<Vocabulary>,
    prompter: Prompter,
    grammars: Grammars,
    context: usize,
}

impl Intake {
    /// `context` is the most tokens that a prompt and its reply may have together.
    pub fn new(model: &Arc<LlamaModel>, context: usize) -> Result<Self, String> {
        let template = model
            .chat_template(None)
            .map_err(|_| "it has no chat template: use a chat or instruct model")?;
        let vocabulary = Arc::new(Vocabulary::new(model.clone())?);
        let prompter = Prompter::new(vocabulary.clone(), &template.as_c_str().to_string_lossy())?;
        Ok(Self { grammars: Grammars::new(vocabulary.clone())?, vocabulary, prompter, context })
    }

    /// The order's job, unless the order is over already: dropped, refused, or answered by its grammar alone.
    pub fn accept(&mut self, order: Order, cache: &Cache<'_>) -> Option<Job> {
        let listener = Some(order.listener.clone()).filter(|listener| !listener.is_closed())?;
        let job = self.prompter.encode(&order.transcript, self.context).and_then(|prompt| {
            let guide = order.replies.as_ref().map(|replies| self.grammars.start(replies));
            let mut guide = guide.transpose()?;
            let terminal = order.replies.as_ref().and_then(Replies::terminal);
            if let Some(guide) = guide.as_mut().filter(|_| order.open_options) {
                guide.open_after = Some(terminal.map(calls::opening).unwrap_or_default());
            }
            let start = |resume| Start::new(resume, terminal, &prompt, cache, &self.vocabulary);
            let start = order.resume.as_ref().map(start);
            Ok(Job::start(order, prompt, start, guide, self.context, self.vocabulary.clone()))
        });
        job.map_err(|error| listener.send(Err(error))).ok().filter(|job| !job.over)
    }
}
