//! Gathers one reply from a provider's events.

use super::size;
use crate::provider::{Cutoff, Event, ToolCall, Usage};

/// Under a grammar that allows white space anywhere, a model can get stuck writing it.
const MAX_BLANK_RUN: usize = 2048;
/// Each call gets a task, and its result a place in the next request.
const MAX_CALLS: usize = 256;

/// A reply that is still being written.
#[derive(Default)]
pub(super) struct Draft {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The arguments of calls, as they were streamed.
    pub arguments: String,
    /// What the request in hand has used, if its provider says so as it goes.
    pub used: Option<Usage>,
    /// What the reply's earlier requests cost, if it was cut back and went on.
    pub earlier: Option<Usage>,
    call_bytes: usize,
    blank_run: usize,
}

impl Draft {
    pub fn add(&mut self, event: &Event) {
        let (written, more) = match event {
            Event::Text(more) => (&mut self.text, more),
            Event::Arguments { text, .. } => (&mut self.arguments, text),
            Event::Call(call) => {
                self.call_bytes += call.id.len() + call.name.len() + call.arguments.len();
                return self.calls.push(call.clone());
            }
            Event::Stepped { usage, .. } => return self.used = Some(*usage),
            Event::Restart | Event::Finish(_) => return,
        };
        written.push_str(more);
        let blank = more.len() - more.trim_ascii_end().len();
        self.blank_run = if blank == more.len() { self.blank_run + blank } else { blank };
    }

    /// Leaves only this text, or these arguments.
    pub fn rewrite(&mut self, json: &str, is_arguments: bool) {
        *self = Self { used: self.used, earlier: self.earlier, ..Self::default() };
        if is_arguments { &mut self.arguments } else { &mut self.text }.push_str(json);
    }

    /// What the whole reply has cost. A request that goes on with it pays only for what it read anew.
    pub fn cost(&self, latest: Usage) -> Usage {
        let input = latest.input.saturating_sub(latest.cached);
        self.earlier.map_or(latest, |earlier| earlier + Usage { input, cached: 0, ..latest })
    }

    pub fn passed_limit(&self, most_bytes: usize) -> Option<Cutoff> {
        let limits = [
            (self.bytes() > most_bytes, Cutoff::Bytes(most_bytes)),
            (self.calls.len() > MAX_CALLS, Cutoff::Calls(MAX_CALLS)),
            (self.blank_run > MAX_BLANK_RUN, Cutoff::Blanks(MAX_BLANK_RUN)),
        ];
        limits.into_iter().find_map(|(is_passed, limit)| is_passed.then_some(limit))
    }

    pub fn tokens(&self) -> u64 {
        size::of_bytes(self.bytes())
    }

    fn bytes(&self) -> usize {
        self.text.len() + self.call_bytes.max(self.arguments.len())
    }
}
