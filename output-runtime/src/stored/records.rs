//! The stored form of records and of an agent's options, in format version 1.
//!
//! A field that came later is left out while it has its default, so that old files stay as they are.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use output_core::{Choices, Issues, Path, Repair};
use serde::{Deserialize, Serialize, Serializer};

use super::{FormatVersion, is_default};
use crate::options::Options;
use crate::provider::{Content, Native, Settings, Stop, ToolCall, ToolResult, Usage};
use crate::{Afresh, Attempt, Budget, Record, Redo};

stored_as! {
    Record => RecordV1, Attempt => AttemptV1, Afresh => AfreshV1, Options => OptionsV1,
    Budget => BudgetV1, Redo => RedoV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Record")]
struct RecordV1 {
    version: FormatVersion<1>,
    agent: Option<String>,
    key: Option<String>,
    model: String,
    prefix: String,
    started: SystemTime,
    input: Content,
    #[serde(default, skip_serializing_if = "is_default")]
    choices: Vec<Choices>,
    terminal: Option<String>,
    fallbacks: Vec<String>,
    compaction: Option<Box<Record>>,
    #[serde(default, skip_serializing_if = "is_default")]
    windows: Vec<Record>,
    attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "is_default")]
    spans: Vec<(Path, Range<usize>)>,
    #[serde(default, skip_serializing_if = "is_default")]
    unfinished: Usage,
    error: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Attempt")]
struct AttemptV1 {
    text: String,
    calls: Vec<ToolCall>,
    results: Vec<ToolResult>,
    stop: Stop,
    issues: Issues,
    correction: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    redos: Vec<Redo>,
    repairs: Vec<Repair>,
    reviews: Vec<Record>,
    replayed: bool,
    last_turn: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    afresh: Option<Afresh>,
    usage: Usage,
    elapsed: Duration,
    native: Option<Native>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Redo")]
struct RedoV1 {
    path: Path,
    rejected: String,
    issues: Issues,
    silent: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Afresh")]
struct AfreshV1 {
    temperature: Option<f64>,
    seed: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Options")]
struct OptionsV1 {
    #[serde(serialize_with = "write_without_secrets")]
    settings: Settings,
    retries: u32,
    budget: Budget,
    compact_at: Option<u64>,
    trace_text: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    extracts: bool,
}

fn write_without_secrets<S: Serializer>(
    settings: &Settings,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    settings.without_secrets().serialize(serializer)
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Budget")]
struct BudgetV1 {
    turns: Option<u32>,
    tokens: Option<u64>,
    time: Option<Duration>,
}
