//! What a decoder has read of a reply, in no vendor's terms.

use std::collections::VecDeque;

use output_runtime::provider::{Cutoff, Event, Finish, Native, Settings, Stop, ToolCall, Usage};
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use crate::rejection::Rejection;
use crate::transient;

/// Tokens are joined only up to this size, so that a stream still grows in small steps.
const JOINED_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct Decoded {
    /// Those that the caller has not had yet.
    pub events: VecDeque<Event>,
    pub usage: Usage,
    /// The request's limit on tokens.
    pub max_tokens: Option<u32>,
    /// The size of the context, where the server had to be asked for it.
    pub context: Option<u32>,
    pub has_text: bool,
    calls: usize,
    stop: Option<Stop>,
    native: Option<Native>,
}

impl Decoded {
    pub fn new(settings: &Settings) -> Self {
        // A limit in `extra` takes the place of the agent's.
        let names = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
        let limit = |name| u32::deserialize(settings.extra.get(name)?).ok();
        let max_tokens = names.into_iter().find_map(limit).or(settings.max_tokens);
        Self { max_tokens, ..Self::default() }
    }

    /// Adds text. It joins any that the caller has not had yet.
    pub fn text(&mut self, text: Option<impl AsRef<str> + Into<String>>) {
        let Some(text) = text.filter(|text| !text.as_ref().is_empty()) else { return };
        self.has_text = true;
        match self.events.back_mut() {
            Some(Event::Text(earlier)) => earlier.push_str(text.as_ref()),
            _ => self.events.push_back(Event::Text(text.into())),
        }
    }

    /// Whether the latest event is so little text that more may join it.
    pub fn has_room(&self) -> bool {
        matches!(self.events.back(), Some(Event::Text(text)) if text.len() < JOINED_BYTES)
    }

    /// Keeps a new message apart from the text before it, so that `4` and `5` are not read as `45`.
    pub fn start_message(&mut self) {
        self.text(self.has_text.then_some("\n\n"));
    }

    /// Adds a part of a call's arguments, for a stream to show.
    pub fn arguments(&mut self, tool: &str, text: Option<String>) {
        let text = text.filter(|text| !text.is_empty());
        self.events.extend(text.map(|text| Event::Arguments { tool: tool.into(), text }));
    }

    /// Adds a call. One that has no id is given one.
    pub fn call(&mut self, id: Option<String>, name: String, arguments: String) {
        let id = id.unwrap_or_else(|| format!("call_{}", self.calls));
        self.calls += 1;
        self.events.push_back(Event::Call(ToolCall { id, name, arguments }));
    }

    /// Notes why the model stopped. Once a reply has ended badly, no later reason changes that.
    pub fn stop(&mut self, stop: Stop) {
        if matches!(self.stop, None | Some(Stop::Done)) {
            self.stop = Some(stop);
        }
    }

    pub fn cut_off(&mut self, by: impl Into<Cutoff>) {
        self.stop(Stop::CutOff(by.into()));
    }

    /// A reason that is newer than this code can't be taken for a clean stop.
    pub fn stop_for_unknown(&mut self, reason: &str) {
        self.cut_off(format!("the server, with stop reason {reason:?}"));
    }

    /// Keeps what must be given back with this turn, for the protocol named `scheme`.
    pub fn keep(&mut self, scheme: &str, parts: &impl Serialize) -> serde_json::Result<()> {
        self.native = Some(Native { protocol: scheme.into(), json: to_raw_value(parts)?.into() });
        Ok(())
    }

    /// The limit that the reply has used up, going by its usage.
    pub fn spent_limit(&self) -> Option<Cutoff> {
        let reached =
            |limit: Option<u32>, used| limit.is_some_and(|limit| used >= u64::from(limit));
        if reached(self.max_tokens, self.usage.output) {
            return Some(Cutoff::Tokens(self.max_tokens));
        }
        reached(self.context, self.usage.total()).then_some(Cutoff::Context(self.context))
    }

    /// Ends the reply, at the protocol's final event.
    pub fn finish(&mut self) -> Result<(), Rejection> {
        let stop = self.stop.take();
        self.finish_with(
            stop.ok_or_else(|| transient("the stream ended without a finish reason"))?,
        );
        Ok(())
    }

    /// Ends the reply for this reason, unless it has already ended badly for another.
    pub fn finish_with(&mut self, stop: Stop) {
        let stop = match self.stop.take().filter(|stop| *stop != Stop::Done).unwrap_or(stop) {
            Stop::CutOff(cause) => Stop::CutOff(self.spent_limit().unwrap_or(cause)),
            stop => stop,
        };
        let mut finish = Finish::new(stop, self.usage);
        finish.native = self.native.take();
        self.events.push_back(Event::Finish(finish));
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.events.back(), Some(Event::Finish(_)))
    }
}
