//! What the page's script is given.

use std::collections::HashMap;
use std::time::{Duration, UNIX_EPOCH};

use output_runtime::provider::{Stop, ToolCall, ToolResult, Usage};
use output_runtime::{Attempt, Mark, Record, Redo};
use serde::Serialize;

use crate::highlights::{Highlight, highlights};
use crate::log::Log;

#[derive(Serialize)]
pub struct View<'a> {
    name: &'a str,
    bad_lines: &'a [String],
    calls: Vec<CallView<'a>>,
}

#[derive(Serialize)]
struct CallView<'a> {
    /// From 1. A review or a compaction has the number of the call that it is in.
    number: usize,
    agent: Option<&'a str>,
    key: Option<&'a str>,
    model: &'a str,
    prefix: &'a str,
    /// This agent's previous call, if that had another prefix.
    changed_from: Option<Earlier<'a>>,
    started_ms: f64,
    input: &'a str,
    highlights: Vec<Highlight>,
    images: Vec<&'a str>,
    fallbacks: &'a [String],
    compaction: Option<Box<Self>>,
    attempts: Vec<AttemptView<'a>>,
    error: Option<&'a str>,
    usage: Usage,
    elapsed_ms: f64,
}

#[derive(Serialize)]
struct AttemptView<'a> {
    mark: String,
    redos: Vec<RedoView<'a>>,
    text: &'a str,
    calls: &'a [ToolCall],
    results: &'a [ToolResult],
    stop: Option<String>,
    repairs: Vec<String>,
    reviews: Vec<CallView<'a>>,
    issues: Vec<String>,
    correction: Option<&'a str>,
    replayed: bool,
    last_turn: bool,
    afresh: bool,
    usage: Usage,
    elapsed_ms: f64,
}

#[derive(Serialize)]
struct RedoView<'a> {
    path: String,
    rejected: &'a str,
    issues: Vec<String>,
    silent: bool,
}

impl<'a> RedoView<'a> {
    fn new(Redo { path, rejected, issues, silent, .. }: &'a Redo) -> Self {
        Self {
            path: path.to_string(),
            rejected,
            issues: lines(issues.iter(), issues.omitted()),
            silent: *silent,
        }
    }
}

#[derive(Serialize)]
struct Earlier<'a> {
    number: usize,
    prefix: &'a str,
}

impl<'a> View<'a> {
    pub fn new(name: &'a str, log: &'a Log) -> Self {
        let mut latest = Latest::default();
        let calls = log.records.iter().zip(1..).map(|(record, number)| latest.call(record, number));
        Self { name, bad_lines: &log.bad_lines, calls: calls.collect() }
    }
}

/// Each named agent's latest call so far.
#[derive(Default)]
struct Latest<'a>(HashMap<&'a str, Earlier<'a>>);

impl<'a> Latest<'a> {
    fn call(&mut self, record: &'a Record, number: usize) -> CallView<'a> {
        let (agent, prefix) = (record.agent.as_deref(), record.prefix.as_str());
        let previous = agent.and_then(|agent| self.0.insert(agent, Earlier { number, prefix }));
        CallView {
            number,
            agent,
            key: record.key.as_deref(),
            model: &record.model,
            prefix,
            changed_from: previous.filter(|previous| previous.prefix != prefix),
            started_ms: millis(record.started.duration_since(UNIX_EPOCH).unwrap_or_default()),
            input: &record.input.text,
            highlights: highlights(record),
            images: record.input.images().map(|image| image.media_type.as_str()).collect(),
            fallbacks: &record.fallbacks,
            compaction: record.compaction.as_ref().map(|inner| Box::new(self.call(inner, number))),
            attempts: record
                .marked_attempts()
                .map(|(mark, attempt)| self.attempt(mark, attempt, number))
                .collect(),
            error: record.error.as_deref(),
            usage: record.usage(),
            elapsed_ms: millis(record.elapsed()),
        }
    }

    fn attempt(&mut self, mark: Mark, attempt: &'a Attempt, number: usize) -> AttemptView<'a> {
        AttemptView {
            mark: mark.to_string(),
            redos: attempt.redos.iter().map(RedoView::new).collect(),
            text: &attempt.text,
            calls: &attempt.calls,
            results: &attempt.results,
            stop: match &attempt.stop {
                Stop::CutOff(limit) => Some(format!("Cut off by {limit}")),
                Stop::Refused(reason) => Some(format!("Refused: {reason}")),
                Stop::Abandoned(_) => Some("Stopped early, since it could not pass".into()),
                _ => None,
            },
            repairs: attempt.repairs.iter().map(ToString::to_string).collect(),
            reviews: attempt.reviews.iter().map(|review| self.call(review, number)).collect(),
            issues: lines(attempt.issues.iter(), attempt.issues.omitted()),
            correction: attempt.correction.as_deref(),
            replayed: attempt.replayed,
            last_turn: attempt.last_turn,
            afresh: attempt.afresh.is_some(),
            usage: attempt.usage,
            elapsed_ms: millis(attempt.elapsed),
        }
    }
}

/// Each issue, then a count of those that were not kept.
fn lines(issues: impl Iterator<Item = impl ToString>, omitted: usize) -> Vec<String> {
    let more = (omitted > 0).then(|| format!("and {omitted} more"));
    issues.map(|issue| issue.to_string()).chain(more).collect()
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
