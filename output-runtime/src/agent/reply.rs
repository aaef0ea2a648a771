use std::collections::HashMap;
use std::ops::Range;

use output_core::{Path, Spelling};

use super::history::Basis;
use crate::provider::Usage;
use crate::{Record, StorageError};

/// A value that passed every check, and how it came about.
#[derive(Clone, Debug)]
pub struct Reply<T> {
    /// The value, or its captured text. For a prose agent, the text.
    pub data: T,
    /// What the model wrote: its text, or its arguments to the terminal. Prose is without its thinking.
    pub text: String,
    /// The model ended in prose and not on its terminal, so `data` is that prose, unchecked.
    /// See [`Agent::accept_free_text`](crate::Agent::accept_free_text).
    pub free_text: bool,
    /// Every attempt, rejected ones included.
    pub record: Record,
    /// Why the model's memo or log could not store this call, as on a full disk.
    ///
    /// The write is kept in memory and tried again. Until it succeeds, each call that would need the
    /// model fails with [`ErrorKind::Storage`](crate::ErrorKind::Storage) before it is paid for.
    pub unstored: Option<StorageError>,
    pub(super) basis: Basis,
    pub(super) spans: Option<Box<Spans>>,
}

/// A record's spans, for looking up.
#[derive(Clone, Debug)]
pub(super) struct Spans {
    pub by_path: HashMap<Path, Range<usize>>,
    pub spelling: Spelling,
}

impl<T> Reply<T> {
    /// The bytes of an [extraction](crate::AgentBuilder::extract)'s input at which the value at `path`, such
    /// as `"items[2].price"`, stands. `None` for a value that is null, exempt, or a list or an object.
    pub fn span(&self, path: impl Into<Path>) -> Option<Range<usize>> {
        let Spans { by_path, spelling } = self.spans.as_deref()?;
        by_path.get(&spelling.path(path.into())).cloned()
    }

    /// The tokens of all attempts, reviews and compaction.
    pub fn usage(&self) -> Usage {
        self.record.usage()
    }
}
