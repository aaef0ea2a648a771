//! A memo as a layer round one call: it replays for as long as it can, then records.
//!
//! A call is stored when it is accepted, and after each tool that finishes, so that no tool runs twice.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::json;
use tracing::Span;

use super::files::CALLS;
use super::recording::{CallId, Recording, Turn};
use super::{Memo, miss, models, spine};
use crate::conversation::Prompt;
use crate::driver::{Backend, Identity, Layer, Live, Replying, Running};
use crate::error::Cause;
use crate::provider::{ToolCall, ToolResult};
use crate::stored::{differences, listed};
use crate::{Attempt, Record, StorageError};

impl Layer for Memo {
    fn wrap(&self, call: Identity, live: Live) -> Result<Box<dyn Backend>, Cause> {
        // A recording may be waiting in the backlog. If that fails, it matters only to a paid call.
        let unstored = self.shared.backlog.flush().err();
        let (recording, memo, call) = (self.find(&call)?, self.clone(), Arc::new(call));
        Ok(Box::new(Replay {
            memo,
            call,
            live,
            recording,
            turn: 0,
            unstored,
            changes: Vec::new(),
            is_changed: false,
        }))
    }

    fn knows(&self, call: &Identity) -> bool {
        self.find(call).is_ok_and(|recording| !recording.turns.is_empty())
    }
}

impl Memo {
    /// The call's recording, which has no turns if it was never stored.
    fn find(&self, identity: &Identity) -> Result<Recording, StorageError> {
        let call =
            CallId::new(identity, spine::digest(identity, identity.history.len()).to_string());
        let name = call.file_name();
        match CALLS.read::<Recording>(&self.folder, &name)? {
            Some(found) if found.call == call => Ok(found),
            Some(_) => Err(StorageError::unreadable(
                &CALLS.path(&self.folder, &name),
                "it holds another call",
            )),
            None => Ok(Recording { call, turns: self.shared.v1.turns(&self.folder, identity)? }),
        }
    }
}

struct Replay {
    memo: Memo,
    call: Arc<Identity>,
    live: Live,
    recording: Recording,
    /// The number of the turn in hand, from 0.
    turn: usize,
    /// Why the memo can't be written to, until the first paid request has been refused for it.
    unstored: Option<StorageError>,
    /// How the results of tools that were run again differ from the recorded ones.
    changes: Vec<String>,
    is_changed: bool,
}

impl Backend for Replay {
    fn ask(&mut self, prompt: Prompt, record: &Record) -> Result<Replying, Cause> {
        self.turn = record.attempts.len();
        if let Some(turn) = self.recording.turns.get(self.turn) {
            let (events, attempt) = turn.clone().replay();
            let events = stream::iter(events).map(Ok).boxed();
            return Ok(Replying { events, span: Span::none(), recorded: Some(attempt) });
        }
        if self.memo.replay_only {
            return Err(self.miss(record));
        }
        self.unstored.take().map_or(Ok(()), Err)?;
        self.is_changed = true;
        self.live.ask(prompt, record)
    }

    fn run(&mut self, index: usize, call: ToolCall, limit: Option<Duration>) -> Running {
        let stored = self.recording.turns.get(self.turn).and_then(|turn| turn.results.get(&index));
        match stored.filter(|result| result.failed || !self.live.toolbox.reruns(&call.name)) {
            Some(result) => std::future::ready(result.clone()).boxed(),
            None => self.live.run(index, call, limit),
        }
    }

    fn ran(&mut self, index: usize, result: &ToolResult, attempt: &Attempt, record: &Record) {
        self.catch_up(record.attempts.iter().chain([attempt]));
        let Some(turn) = self.recording.turns.get_mut(self.turn) else { return };
        let before = turn.results.insert(index, result.clone());
        if before.as_ref() != Some(result) {
            self.changes.extend(
                before.iter().flat_map(|before| differences(&json!(before), &json!(result))),
            );
            // The later replies were to another result.
            self.recording.turns.truncate(self.turn + 1);
            self.is_changed = true;
            // The backlog keeps what fails, and the reply will say so.
            _ = self.save();
        }
    }

    fn accepted(&mut self, record: &Record) -> Result<(), StorageError> {
        if self.is_changed {
            self.catch_up(record.attempts.iter());
            return self.save();
        }
        Ok(())
    }
}

impl Replay {
    fn catch_up<'a>(&mut self, attempts: impl Iterator<Item = &'a Attempt>) {
        for (number, attempt) in attempts.enumerate() {
            match self.recording.turns.get_mut(number) {
                Some(turn) => turn.issues.clone_from(&attempt.issues),
                None => self.recording.turns.push(Turn::new(attempt)),
            }
        }
    }

    /// The call's own file goes last, so that what it refers to is always there.
    fn save(&self) -> Result<(), StorageError> {
        if self.memo.replay_only {
            return Ok(());
        }
        let (folder, call, recording) =
            (self.memo.folder.clone(), self.call.clone(), self.recording.clone());
        self.memo.shared.backlog.store(move || {
            models::save(&folder, &*call.provider)?;
            spine::save(&folder, &call)?;
            CALLS.write(&folder, &recording.call.file_name(), &recording)
        })
    }

    fn miss(&self, record: &Record) -> Cause {
        let Some(latest) = record.attempts.last() else {
            return miss::call(&self.memo, &self.call, &self.recording.call)
                .map_or_else(Cause::from, Cause::NotRecorded);
        };
        let why = match (&self.changes[..], latest.issues.is_empty()) {
            ([], true) => "the recording ends there".into(),
            ([], false) => "it is rejected now".into(),
            (changes, _) => format!("a tool gave another result:{}", listed(changes)),
        };
        let folder = self.memo.folder.display();
        Cause::NotRecorded(format!(
            "{folder} can't replay this call past reply {}: {why}",
            self.turn
        ))
    }
}
