//! Reads calls of format version 1, which knew a call by its whole request.
//!
//! The words of the library and the wire form of a schema were part of that request. To find what
//! the user gave, this module keeps the starts of those words, and compares schemas by their outlines.

mod schema;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use output_core::Issue;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::files::{CALLS, Files, MODELS, SPINES};
use super::recording::{CallId, Turn};
use crate::StorageError;
use crate::driver::{Identity, Subject};
use crate::messages::chained;
use crate::provider::{Content, Message, Settings};
use crate::stored::Digest;

const AFTER_SYSTEM: [&str; 3] = [
    "Reply with JSON only. It must fit this JSON Schema",
    "When you need no more tools, reply with JSON only. It must fit this JSON Schema",
    "When your work is done, give the result by calling the `",
];
const LAST_TURN: &str = "This is your last turn. Call ";
const SUMMARIZE: &str = "Pause here. The conversation above is about to be replaced by a summary";
const REVIEW: [&str; 2] = ["Another writer was asked: ", "It proposes this reply: "];

/// Spines by the digest of their history, each with its own digest.
type Spines = HashMap<Digest, Vec<(String, Arc<Head>)>>;

/// A folder's files of version 1. No more are ever written, so they are read once.
#[derive(Default)]
pub(super) struct Index {
    spines: OnceLock<Spines>,
    /// The names of files, by the digest of their [`CallId`].
    calls: OnceLock<HashMap<Digest, String>>,
}

#[derive(Deserialize)]
struct Spine {
    follows: Option<String>,
    history: Vec<Message>,
    #[serde(flatten)]
    head: Option<Head>,
}

/// A spine without its history.
#[derive(Deserialize)]
struct Head {
    model: String,
    settings: Settings,
    system: String,
    tools: Vec<Signature>,
    format: Option<Signature>,
    terminal: Option<String>,
}

#[derive(Deserialize)]
struct Signature {
    name: String,
    description: String,
    schema: Value,
}

#[derive(Deserialize)]
pub(super) struct Recording {
    key: Option<String>,
    spine: String,
    turns: Vec<PromptedTurn>,
}

#[derive(Deserialize)]
struct PromptedTurn {
    /// The input, a correction or tool results.
    prompt: Message,
    #[serde(flatten)]
    turn: Turn,
}

impl Index {
    /// The call's turns, or none.
    pub fn turns(&self, folder: &Path, call: &Identity) -> Result<Vec<Turn>, StorageError> {
        // Version 1 has no call with choices, and no extraction.
        if !call.choices.is_empty() || call.brief.extracts {
            return Ok(Vec::new());
        }
        let spines = self.spines.get_or_init(|| read_spines(folder));
        let same_history =
            spines.get(&call.history.digest(call.history.len())).into_iter().flatten();
        let mut fitting = Vec::from_iter(
            same_history.filter_map(|(spine, head)| Some((head.distance(call)?, spine, head))),
        );
        fitting.sort_by_key(|(distance, spine, _)| (*distance, *spine));
        for (_, spine, head) in fitting {
            let id = CallId::new(call, spine.clone());
            let turn = [Message::User(id.input.clone().unwrap_or_default())];
            let key = call.name.key.as_deref();
            let own_name =
                CALLS.v1().name(key.unwrap_or_default(), Digest::of(&(spine, key, turn)));
            // These have names that can't be worked out: a pool's row may have moved, and the
            // first prompt of the others may hold words of the library's.
            let needs_index = id.sample.is_some()
                || !matches!(call.subject, Subject::Input(_))
                || !head.tools.is_empty();
            let index = needs_index.then(|| self.calls.get_or_init(|| read_calls(folder)));
            let indexed = index.and_then(|index| index.get(&Digest::of(&id)));
            let found = CALLS.v1().read::<Recording>(folder, indexed.unwrap_or(&own_name))?;
            // A row's own name is read only so that a damaged file is reported.
            if let Some(recording) = found.filter(|_| indexed.is_some() || id.sample.is_none()) {
                return Ok(recording.into_turns(head.terminal.as_deref()));
            }
        }
        Ok(Vec::new())
    }
}

fn read_all<T: DeserializeOwned>(files: Files, folder: &Path) -> impl Iterator<Item = (String, T)> {
    files.names(folder).into_iter().filter_map(move |name| {
        let read = files
            .read(folder, &name)
            .inspect_err(|error| tracing::warn!(%error, "passed over a file"));
        Some((name, read.ok()??))
    })
}

fn read_spines(folder: &Path) -> Spines {
    let (mut ready, mut waiting) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    let has_any = !MODELS.v1().names(folder).is_empty();
    for (name, spine) in
        has_any.then(|| read_all::<Spine>(SPINES.v1(), folder)).into_iter().flatten()
    {
        let part = (name.trim_end_matches(".json").to_owned(), spine.history);
        match spine.head {
            Some(head) => ready.push((part, Arc::new(head), Digest::default())),
            None => waiting.entry(spine.follows.unwrap_or_default()).or_default().push(part),
        }
    }
    let mut spines = Spines::new();
    while let Some(((digest, messages), head, before)) = ready.pop() {
        let history = messages.iter().fold(before, chained);
        ready.extend(
            waiting.remove(&digest).into_iter().flatten().map(|part| (part, head.clone(), history)),
        );
        spines.entry(history).or_default().push((digest, head));
    }
    spines
}

fn read_calls(folder: &Path) -> HashMap<Digest, String> {
    let mut calls = Vec::from_iter(
        read_all::<Recording>(CALLS.v1(), folder).map(|(name, recording)| (recording.id(), name)),
    );
    // A pool's item with no key had its index as one.
    let index = |id: &CallId| id.key.as_ref()?.parse::<usize>().ok();
    calls.sort_by_key(|(id, _)| index(id));
    let (mut names, mut samples) = (HashMap::new(), HashMap::new());
    for (id, name) in calls {
        names.insert(Digest::of(&id), name.clone());
        if index(&id).is_some() {
            let id = CallId { key: None, ..id };
            let sample = *samples.entry(Digest::of(&id)).and_modify(|n| *n += 1).or_default();
            names.insert(Digest::of(&CallId { sample: Some(sample), ..id }), name);
        }
    }
    names
}

impl Head {
    /// `None` if the user gave something else. Otherwise, how many of the schemas' rules differ.
    fn distance(&self, call: &Identity) -> Option<usize> {
        let (brief, mut settings) = (&call.brief, call.brief.settings.clone());
        settings.max_tokens.take_if(|_| matches!(call.subject, Subject::Summary));
        let given = Vec::from_iter(
            brief.tools.iter().map(|tool| &**tool).chain(&brief.answer).chain(&brief.terminal),
        );
        let is_given = |sent: &&Signature| {
            sent.name != "compact" || given.iter().any(|own| own.name == sent.name)
        };
        let sent = Vec::from_iter(self.tools.iter().chain(&self.format).filter(is_given));
        let is_same = self.model == call.provider.name()
            && users_system(&self.system) == brief.system
            && self.settings.without_secrets() == settings
            && (brief.terminal.is_none() || self.format.is_none())
            && sent.iter().map(|sent| &sent.name).eq(given.iter().map(|own| &own.name))
            && sent.iter().zip(&brief.tools).all(|(sent, own)| sent.description == own.description);
        is_same.then(|| {
            sent.iter()
                .zip(given)
                .map(|(sent, own)| schema::distance(&sent.schema, &own.schema))
                .sum()
        })?
    }
}

fn users_system(system: &str) -> &str {
    let start = AFTER_SYSTEM.iter().filter_map(|words| system.rfind(words)).max();
    start.map_or(system, |start| system[..start].strip_suffix("\n\n").unwrap_or(&system[..start]))
}

/// The parts of a spine that both versions store alike.
pub(super) fn comparable(mut spine: Map<String, Value>) -> Map<String, Value> {
    let system =
        users_system(spine.get("system").and_then(Value::as_str).unwrap_or_default()).into();
    spine.retain(|part, _| matches!(&**part, "model" | "history"));
    spine.insert("system".into(), system);
    spine
}

/// Says whether there was a notice.
fn take_last_turn_notice(content: &mut Content) -> bool {
    let start = content.text.rfind(LAST_TURN).filter(|_| content.ends_with("that you have."));
    let kept = start.map(|start| content.text.floor_char_boundary(start.saturating_sub(2)));
    kept.map(|kept| content.text.truncate(kept)).is_some()
}

impl Recording {
    pub fn id(&self) -> CallId {
        let first = self.turns.first().and_then(|first| first.prompt.contents().next());
        let mut input = first.cloned().unwrap_or_default();
        take_last_turn_notice(&mut input);
        let quoted =
            |(words, line): (&str, &str)| serde_json::from_str(line.strip_prefix(words)?).ok();
        let quotes: Vec<String> = REVIEW.into_iter().zip(input.lines()).map_while(quoted).collect();
        let (input, reviewed) = match <[String; 2]>::try_from(quotes) {
            Ok([text, reply]) => (Some(Content { text, ..input }), Some(reply)),
            Err(_) => (Some(input).filter(|input| !input.starts_with(SUMMARIZE)), None),
        };
        CallId {
            key: self.key.clone(),
            spine: self.spine.clone(),
            input,
            reviewed,
            ..CallId::default()
        }
    }

    /// What came of each reply is in the next turn's prompt.
    fn into_turns(self, terminal: Option<&str>) -> Vec<Turn> {
        let mut turns: Vec<Turn> = Vec::new();
        for PromptedTurn { prompt, mut turn } in self.turns {
            let (mut correction, mut results) = (None, Vec::new());
            match prompt {
                Message::Results(all) => results = all,
                Message::User(content) => correction = Some(content),
                Message::Assistant(_) => {}
            }
            let newest =
                correction.as_mut().or(results.last_mut().map(|result| &mut result.content));
            turn.last_turn = newest.is_some_and(take_last_turn_notice);
            let (refusals, results): (Vec<_>, Vec<_>) =
                results.into_iter().partition(|result| Some(&*result.name) == terminal);
            if let Some(before) = turns.last_mut() {
                let correction =
                    correction.or(refusals.into_iter().next().map(|result| result.content));
                let lines = correction.iter().flat_map(|correction| correction.lines());
                before.issues =
                    lines.filter_map(|line| line.strip_prefix("- ")).map(Issue::new).collect();
                before.results = results;
            }
            turns.push(turn);
        }
        turns
    }
}
