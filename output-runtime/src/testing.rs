//! A provider that follows a script, to test your own code through the real loop.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::{StreamExt, stream};

use crate::Model;
use crate::provider::{
    Capabilities, Cutoff, Event, Events, Finish, Message, Provider, ProviderError, Request,
    Settings, Signature, Stop, ToolCall, Usage,
};

/// Gives scripted replies, and remembers what it was asked. Clones share both.
#[derive(Clone)]
pub struct Scripted {
    state: Arc<Mutex<State>>,
    capabilities: Capabilities,
}

type Script = dyn FnMut(&Request<'_>) -> Step + Send;

struct State {
    script: Box<Script>,
    requests: Vec<Asked>,
}

/// A request that a [`Scripted`] provider got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Asked {
    /// The system prompt.
    pub system: String,
    /// The whole conversation, oldest first.
    pub messages: Vec<Message>,
    /// The tools on offer.
    pub tools: Vec<Signature>,
    /// The answer's format.
    pub format: Option<Signature>,
    /// The options that were set.
    pub settings: Settings,
}

impl Scripted {
    /// Gives these replies in order. A request past the last is an error.
    pub fn new(steps: impl IntoIterator<Item = impl Into<Step>>) -> Self {
        let mut steps: VecDeque<Step> = steps.into_iter().map(Into::into).collect();
        let spent = || Step::error(ProviderError::setup("the script has no reply left"));
        Self::from_fn(move |_| steps.pop_front().unwrap_or_else(spent))
    }

    /// Works out each reply from its request.
    pub fn from_fn<S: Into<Step>>(
        mut script: impl FnMut(&Request<'_>) -> S + Send + 'static,
    ) -> Self {
        let state =
            State { script: Box::new(move |request| script(request).into()), requests: Vec::new() };
        Self { state: Arc::new(Mutex::new(state)), capabilities: Capabilities::default() }
    }

    /// Claims these capabilities, to stand in for a particular provider.
    #[must_use]
    pub fn with_capabilities(self, capabilities: Capabilities) -> Self {
        Self { capabilities, ..self }
    }

    /// A model on this script.
    pub fn model(&self) -> Model {
        Model::new(self.clone())
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Asked> {
        self.state().requests.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Provider for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        let mut state = self.state();
        state.requests.push(Asked {
            system: request.system.into(),
            messages: request.messages().cloned().collect(),
            tools: request.tools.into(),
            format: request.format.cloned(),
            settings: request.settings.clone(),
        });
        stream::iter((state.script)(&request).events).chain(stream::pending()).boxed()
    }
}

impl fmt::Debug for Scripted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scripted").finish_non_exhaustive()
    }
}

/// One scripted reply. A string or a `json!` value converts into a finished one.
#[derive(Clone, Debug)]
pub struct Step {
    events: Vec<Result<Event, ProviderError>>,
}

impl Step {
    /// A finished reply.
    pub fn text(text: impl Into<String>) -> Self {
        Self::stalled(text).ending(Stop::Done)
    }

    /// A reply that calls a tool, or a terminal. The arguments are JSON, as a value or as text.
    pub fn call(tool: &str, arguments: impl fmt::Display) -> Self {
        Self::text("").and_call(tool, arguments)
    }

    /// Adds a call to the same reply.
    #[must_use]
    pub fn and_call(mut self, tool: &str, arguments: impl fmt::Display) -> Self {
        let before_finish = self.events.len().saturating_sub(1);
        let call = ToolCall {
            id: format!("call_{before_finish}"),
            name: tool.into(),
            arguments: arguments.to_string(),
        };
        self.events.insert(before_finish, Ok(Event::Call(call)));
        self
    }

    /// A reply that ran into the token limit.
    pub fn cut_off(text: impl Into<String>) -> Self {
        Self::stalled(text).ending(Stop::CutOff(Cutoff::Tokens(None)))
    }

    /// A refusal.
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::stalled("").ending(Stop::Refused(reason.into()))
    }

    /// A provider's failure.
    pub fn error(error: ProviderError) -> Self {
        Self { events: vec![Err(error)] }
    }

    /// A reply that starts with this text and never goes on.
    pub fn stalled(text: impl Into<String>) -> Self {
        Self { events: vec![Ok(Event::Text(text.into()))] }
    }

    /// Sets the tokens that the reply reports.
    #[must_use]
    pub fn usage(mut self, usage: Usage) -> Self {
        if let Some(Ok(Event::Finish(finish))) = self.events.last_mut() {
            finish.usage = usage;
        }
        self
    }

    /// Sends the text, and each call's arguments, this many characters at a time.
    #[must_use]
    pub fn in_pieces(self, chars: usize) -> Self {
        let pieces = |text: &str| {
            Vec::from_iter(Vec::from_iter(text.chars()).chunks(chars.max(1)).map(String::from_iter))
        };
        let split = |event| match event {
            Ok(Event::Text(text)) => {
                pieces(&text).into_iter().map(|piece| Ok(Event::Text(piece))).collect()
            }
            Ok(Event::Call(call)) => {
                let arguments = pieces(&call.arguments)
                    .into_iter()
                    .map(|text| Event::Arguments { tool: call.name.clone(), text });
                arguments.chain([Event::Call(call.clone())]).map(Ok).collect()
            }
            other => vec![other],
        };
        Self { events: self.events.into_iter().flat_map(split).collect() }
    }

    fn ending(mut self, stop: Stop) -> Self {
        self.events.push(Ok(Event::Finish(Finish::new(stop, Usage::default()))));
        self
    }
}

impl From<&str> for Step {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Step {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<serde_json::Value> for Step {
    fn from(json: serde_json::Value) -> Self {
        Self::text(json.to_string())
    }
}
