//! A memo as a layer round one call: it replays for as long as it can, then records.
//!
//! A call is stored when it is accepted, and before it runs tools. Each tool's result then gets a
//! file of its own until the call is stored again, so that no tool that succeeded runs twice.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, mem};

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::json;
use tokio::task::coop;
use tracing::Span;

use super::files::{CALLS, RESULTS};
use super::recording::{CallId, Recording, Turn};
use super::{Memo, miss, models, spine};
use crate::conversation::Prompt;
use crate::driver::{Backend, Identity, Layer, Live, Replying, Running};
use crate::error::Cause;
use crate::provider::{ToolCall, ToolResult};
use crate::stored::{Digest, differences, listed};
use crate::{Attempt, Record, StorageError};

impl Layer for Memo {
    fn wrap(&self, call: Identity, live: Live) -> Result<Box<dyn Backend>, Cause> {
        // A recording may be waiting in the backlog. If that fails, it matters only to a paid call.
        let unstored = self.shared.backlog.flush().err();
        let (recording, memo, call) = (self.find(&call)?, self.clone(), Arc::new(call));
        let result_files = Vec::new();
        Ok(Box::new(Replay {
            memo,
            call,
            live,
            recording,
            turn: 0,
            unstored,
            result_files,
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
    /// Why the memo can't be written to. It stops the call's first paid request.
    unstored: Option<StorageError>,
    /// The names of the files for the results that the stored recording lacks.
    result_files: Vec<String>,
    is_changed: bool,
}

impl Backend for Replay {
    fn ask(&mut self, prompt: Prompt, record: &Record) -> Result<Replying, Cause> {
        // A reply that is cut back and goes on is still the same turn.
        let is_next = record.attempts.len() > self.turn;
        let changes = if is_next { self.settle_turn(record) } else { Vec::new() };
        self.turn = record.attempts.len();
        if let Some(turn) = self.recording.turns.get(self.turn) {
            let (events, attempt) = turn.clone().replay();
            // A replay never waits, so it must give timers and other tasks their turn.
            let events =
                coop::consume_budget().map(|()| stream::iter(events).map(Ok)).flatten_stream();
            return Ok(Replying {
                events: events.boxed(),
                span: Span::none(),
                recorded: Some(attempt),
            });
        }
        if self.memo.replay_only {
            return Err(self.miss(&changes));
        }
        self.unstored.take().map_or(Ok(()), Err)?;
        self.is_changed = true;
        self.live.ask(prompt, record)
    }

    fn run(
        &mut self,
        calls: Vec<ToolCall>,
        limit: Option<Duration>,
        attempt: &Attempt,
    ) -> Result<Vec<Running>, StorageError> {
        if !attempt.replayed {
            self.recording.turns.push(Turn::new(attempt));
            // The backlog keeps a write that fails, and the reply will say so.
            _ = self.save();
        }
        let stored = self.recording.turns.get(self.turn).map_or(&[][..], |turn| &turn.results);
        let turn =
            stored.is_empty().then(|| Digest::of(&(&self.recording.call, self.turn, &calls)));
        // Every file is read first, so that no tool starts in a turn that a damaged one ends.
        let mut found = Vec::new();
        for index in 0..calls.len() {
            let file = turn.map(|turn| RESULTS.name("", Digest::of(&(turn, index))));
            self.result_files.extend(file.clone());
            let known = match &file {
                Some(file) if attempt.replayed => RESULTS.read(&self.memo.folder, file)?,
                _ => stored.get(index).cloned(),
            };
            found.push((file, known));
        }
        let start = |(call, (file, known)): (ToolCall, (_, Option<ToolResult>))| match known
            .filter(|result| result.failed || !self.live.toolbox.reruns(&call.name))
        {
            Some(result) => std::future::ready(result).boxed(),
            None => self.live.toolbox.run(call, limit, save_result(self.memo.clone(), file)),
        };
        Ok(calls.into_iter().zip(found).map(start).collect())
    }

    fn accepted(&mut self, record: &Record) -> Result<(), StorageError> {
        self.settle_turn(record);
        if self.is_changed { self.save() } else { Ok(()) }
    }
}

impl Replay {
    /// Takes in what came of the turn in hand, and says how its results differ from the recorded ones.
    fn settle_turn(&mut self, record: &Record) -> Vec<String> {
        let (Some(attempt), turns) = (record.attempts.last(), &mut self.recording.turns) else {
            return Vec::new();
        };
        let ordinary =
            attempt.results.iter().filter(|result| Some(&result.name) != record.terminal.as_ref());
        let results = Vec::from_iter(ordinary.cloned());
        // A replayed turn keeps its verdict, so a reply that some other refine accepted is judged anew each time.
        let Some(turn) = turns.get_mut(self.turn).filter(|_| attempt.replayed) else {
            turns.truncate(self.turn);
            turns.push(Turn { results, ..Turn::new(attempt) });
            return Vec::new();
        };
        if turn.results == results {
            return Vec::new();
        }
        let pairs = turn.results.iter().zip(&results);
        let changes =
            pairs.flat_map(|(before, now)| differences(&json!(before), &json!(now))).collect();
        (turn.results, self.is_changed) = (results, true);
        // The later replies were to other results.
        turns.truncate(self.turn + 1);
        changes
    }

    /// The call's own file goes last, so that what it refers to is always there.
    fn save(&mut self) -> Result<(), StorageError> {
        if self.memo.replay_only {
            return Ok(());
        }
        let (folder, call, recording) =
            (self.memo.folder.clone(), self.call.clone(), self.recording.clone());
        let result_files = mem::take(&mut self.result_files);
        self.memo.shared.backlog.store(move || {
            models::save(&folder, &*call.provider)?;
            spine::save(&folder, &call)?;
            CALLS.write(&folder, &recording.call.file_name(), &recording)?;
            result_files.iter().for_each(|name| _ = fs::remove_file(RESULTS.path(&folder, name)));
            Ok(())
        })
    }

    fn miss(&self, changes: &[String]) -> Cause {
        if self.turn == 0 {
            return miss::call(&self.memo, &self.call, &self.recording.call)
                .map_or_else(Cause::from, Cause::NotRecorded);
        }
        let why = match changes {
            [] => "that one is not accepted, and no later one is recorded".into(),
            changes => format!("a tool gave another result:{}", listed(changes)),
        };
        let folder = self.memo.folder.display();
        Cause::NotRecorded(format!(
            "{folder} can't replay this call past reply {}: {why}",
            self.turn
        ))
    }
}

fn save_result(memo: Memo, file: Option<String>) -> impl FnOnce(&ToolResult) + Send {
    move |result| {
        if let Some(name) = file.filter(|_| !memo.replay_only) {
            let (folder, result) = (memo.folder.clone(), result.clone());
            _ = memo.shared.backlog.store(move || RESULTS.write(&folder, &name, &result));
        }
    }
}
