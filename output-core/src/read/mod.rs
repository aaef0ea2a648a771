//! The one reader. It decodes and checks straight from the text, and notes every issue.
//!
//! A note holds only a byte offset. Paths are worked out afterwards, so a clean reply pays nothing
//! for them and a key is reported as the model spelled it.

mod backslash;
mod cursor;
mod fields;
#[cfg(feature = "jsonschema")]
mod guided;
mod label;
mod list;
mod map;
mod notes;
mod number;
mod reply;
mod scalar;
mod shared;
mod stack;
mod steps;
pub(crate) mod string;
mod unique;
mod untagged;
mod variant;
mod wrapper;

use std::fmt::Display;

use cursor::{Cursor, Mark};
pub(crate) use cursor::{decoded, strict_len};
#[cfg(feature = "jsonschema")]
pub(crate) use guided::Leniency;
pub(crate) use label::find_label;
use notes::{Notes, Tally};
pub use reply::Limits;
pub(crate) use reply::{read_json, read_reply, read_so_far};
pub(crate) use scalar::{listed, quote};
use shared::Shared;
use stack::Stack;
pub use steps::Start;
use untagged::Trials;

use crate::issue::excerpt;
use crate::shape::Kinds;
use crate::{Issue, RepairKind};

/// Reads a reply for an [`Output`](crate::Output), and gathers its issues.
pub struct Reader<'a> {
    cursor: Cursor<'a>,
    notes: Notes,
    /// Set while a field that the object left out is being read.
    absent: Option<Absent>,
    /// A map's key is being read, so an integer comes in quotes.
    in_key: bool,
    /// The object that several types are reading their parts of.
    shared: Option<Shared>,
    trials: Trials,
    /// How many enclosing lists are comparing their items.
    comparing: usize,
    /// How many JSON strings enclose this text.
    quoted: usize,
    stack: Stack,
    /// The model was asked to write maps as lists of pairs.
    #[cfg_attr(not(feature = "jsonschema"), allow(dead_code))]
    pub(crate) asked_for_pairs: bool,
    /// A `Value` got a number such as `3.0`, which may stand for an integer.
    #[cfg_attr(not(feature = "jsonschema"), allow(dead_code))]
    pub(crate) saw_whole_float: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Absent {
    Optional,
    Required,
}

/// What it takes to undo a reading.
#[derive(Clone)]
pub(crate) struct Checkpoint {
    at: Mark,
    tally: Tally,
    shared: Option<Shared>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, room: usize) -> Self {
        Self {
            cursor: Cursor::new(text, 0, room),
            notes: Notes::default(),
            absent: None,
            in_key: false,
            shared: None,
            trials: Trials::default(),
            comparing: 0,
            quoted: 0,
            stack: Stack::here(room),
            asked_for_pairs: false,
            saw_whole_float: false,
        }
    }

    /// Runs `read` and says whether it found nothing wrong.
    #[inline]
    pub(crate) fn passes(&mut self, read: impl FnOnce(&mut Self)) -> bool {
        let before = self.notes.issues.count;
        if self.stack.is_spent() {
            return self.cursor.fail();
        }
        read(self);
        self.notes.issues.count == before && !self.cursor.broken
    }

    #[cold]
    fn note(&mut self, offset: usize, message: impl Into<String>) {
        self.note_issue(offset, Issue::new(message));
    }

    #[cold]
    fn note_issue(&mut self, offset: usize, mut issue: Issue) {
        // What follows a syntax error only looks wrong.
        if !self.cursor.broken {
            self.notes.issues.push(offset, std::mem::take(&mut issue.path), issue);
        }
    }

    #[cold]
    fn repaired(&mut self, offset: usize, kind: RepairKind) {
        self.notes.dropped_keys.extend((kind == RepairKind::UnknownKey).then_some(offset));
        self.notes.recased += usize::from(kind == RepairKind::LetterCase);
        self.notes.repairs.push(offset, crate::Path::default(), kind);
    }

    /// Rejects the value that was read from `start` on.
    #[cold]
    fn reject<T>(&mut self, start: Mark, expected: impl Display) -> Option<T> {
        let got = match self.cursor.since(start) {
            text if text.starts_with('{') => "an object".into(),
            text if text.starts_with('[') => "a list".into(),
            text => excerpt(text),
        };
        self.note(start.offset, format!("expected {expected}, got {got}"));
        None
    }

    /// Passes the next value and rejects it.
    #[cold]
    pub(crate) fn mismatch<T>(&mut self, expected: impl Display) -> Option<T> {
        let start = self.cursor.start();
        self.cursor.skip();
        self.reject(start, expected)
    }

    /// Where a list or an object was expected and something else came: reads one that was sent as
    /// a string, and rejects the rest.
    #[cold]
    fn unquote(
        &mut self,
        takes: Kinds,
        expected: &dyn Display,
        read: &mut dyn FnMut(&mut Reader<'_>),
    ) {
        let start = self.cursor.start();
        if self.cursor.peek() == b'"'
            && self.quoted < 2
            && let Some(text) = self.cursor.string()
        {
            let mut inner = Reader::new(&text, start.room);
            (inner.quoted, inner.stack) = (self.quoted + 1, self.stack);
            if takes.meets(Kinds::starting(inner.cursor.peek())) {
                read(&mut inner);
                inner.cursor.finish();
                if !inner.cursor.broken {
                    self.repaired(start.offset, RepairKind::Stringified);
                    self.respelled(start.offset, || text.to_string());
                    inner.notes.locate(Cursor::new(&text, 0, start.room));
                    return self.notes.absorb(inner.notes, start.offset);
                }
            }
        }
        self.cursor.seek(start);
        self.mismatch::<()>(expected);
    }

    pub(crate) fn checkpoint(&mut self) -> Checkpoint {
        let at = self.cursor.start();
        Checkpoint { at, tally: self.notes.tally(), shared: self.shared_at(at.offset).cloned() }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        self.cursor.seek(checkpoint.at);
        self.notes.truncate(checkpoint.tally);
        if checkpoint.shared.is_some() {
            self.shared.clone_from(&checkpoint.shared);
        }
    }
}
