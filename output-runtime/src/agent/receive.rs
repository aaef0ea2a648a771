//! Gathers one reply from a provider's events.

use futures_util::StreamExt;
use output_core::{Issues, Limits};
use tokio::time::Instant;

use super::compact::tokens;
use super::watch::Watch;
use crate::Attempt;
use crate::provider::{Event, Events, Fault, Finish, ProviderError, Stop, ToolCall, Usage};

/// Under a grammar that allows white space anywhere, a model can get stuck writing it.
const MAX_BLANK_RUN: usize = 2048;
/// Each call gets a task, and its result a place in the next request.
const MAX_CALLS: usize = 256;

#[derive(Default)]
struct Draft {
    text: String,
    calls: Vec<ToolCall>,
    /// Of calls that are not whole yet.
    arguments: String,
    bytes: usize,
    blank_run: usize,
}

impl Draft {
    fn note_blanks(&mut self, more: &str) {
        let blank = more.len() - more.trim_ascii_end().len();
        self.blank_run = if blank == more.len() { self.blank_run + blank } else { blank };
    }

    fn add_text(&mut self, more: String) {
        self.note_blanks(&more);
        self.bytes += more.len();
        if self.text.is_empty() { self.text = more } else { self.text.push_str(&more) }
    }

    fn add_call(&mut self, call: ToolCall) {
        self.bytes += call.id.len() + call.name.len() + call.arguments.len();
        self.calls.push(call);
    }

    fn passed_limit(&self, limits: Limits) -> Option<String> {
        if self.bytes.max(self.arguments.len()) > limits.bytes {
            return Some(format!("the limit of {} bytes", limits.bytes));
        }
        if self.calls.len() > MAX_CALLS {
            return Some(format!("the limit of {MAX_CALLS} tool calls in a turn"));
        }
        (self.blank_run > MAX_BLANK_RUN)
            .then(|| format!("the limit of {MAX_BLANK_RUN} blank characters in a row"))
    }
}

pub(super) async fn receive(
    mut events: Events<'_>,
    limits: Limits,
    watch: &Watch,
) -> Result<Attempt, ProviderError> {
    let started = Instant::now();
    let mut draft = Draft::default();
    let Finish { stop, usage, native } = loop {
        let event = events.next().await.transpose()?;
        let event = event.ok_or_else(|| {
            ProviderError::new(Fault::Transient, "the reply ended before its final event")
        })?;
        if let Some(issues) = watch.show(&event).await {
            // The model has to see what it is being corrected on.
            draft.text.push_str(&draft.arguments);
            break Finish::new(
                Stop::Abandoned(issues),
                Usage { output: tokens(draft.text.len()), ..Usage::default() },
            );
        }
        match event {
            Event::Text(more) => draft.add_text(more),
            Event::Arguments { text, .. } => {
                draft.note_blanks(&text);
                draft.arguments.push_str(&text);
            }
            Event::Call(call) => draft.add_call(call),
            Event::Restart => draft = Draft::default(),
            Event::Finish(finish) => break finish,
        }
        if let Some(limit) = draft.passed_limit(limits) {
            break Finish::new(Stop::CutOff(limit.into()), Usage::default());
        }
    };
    Ok(Attempt {
        text: draft.text,
        // After any other stop a call may be incomplete, and must not run.
        calls: if stop == Stop::Done { draft.calls } else { Vec::new() },
        results: Vec::new(),
        stop,
        issues: Issues::new(),
        correction: None,
        repairs: Vec::new(),
        reviews: Vec::new(),
        last_turn: false,
        replayed: false,
        usage,
        elapsed: started.elapsed(),
        native,
    })
}
