//! What the reader has noted, by byte offset, and the pass that turns offsets into paths.

use super::cursor::Cursor;
use super::excerpt;
use crate::{Issue, Issues, Path, Repair, RepairKind, Segment};

/// Further notes of one sort are only counted, so memory doesn't grow with a bad reply.
const KEPT: usize = 10_000;

#[derive(Default)]
pub(super) struct Notes {
    pub issues: Log<Issue>,
    pub repairs: Log<RepairKind>,
    /// The JSON that the value or key at an offset was read as. Empty for a dropped key.
    pub respellings: Vec<(usize, String)>,
    /// The offsets of dropped keys. Untagged variants are chosen by them, so all are kept.
    pub dropped_keys: Vec<usize>,
    /// How many names had their letter case corrected.
    pub recased: usize,
}

pub(super) struct Log<T> {
    kept: Vec<Note<T>>,
    pub count: usize,
}

struct Note<T> {
    offset: usize,
    /// From the value at `offset` until it is located, then from the root.
    path: Path,
    what: T,
}

#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub issues: usize,
    pub repairs: usize,
    pub dropped_keys: usize,
    pub recased: usize,
    respellings: usize,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { kept: Vec::new(), count: 0 }
    }
}

impl<T> Log<T> {
    pub fn push(&mut self, offset: usize, path: Path, what: T) {
        self.count += 1;
        if self.kept.len() < KEPT {
            self.kept.push(Note { offset, path, what });
        }
    }

    pub fn truncate(&mut self, count: usize) {
        self.kept.truncate(count);
        self.count = count;
    }

    fn absorb(&mut self, inner: Self, offset: usize) {
        self.count += inner.count - inner.kept.len();
        for note in inner.kept {
            self.push(offset, note.path, note.what);
        }
    }

    fn places(&mut self, from: usize) -> impl Iterator<Item = (&mut usize, &mut Path)> {
        self.kept.iter_mut().skip(from).map(|note| (&mut note.offset, &mut note.path))
    }
}

impl Notes {
    #[inline]
    pub fn tally(&self) -> Tally {
        Tally {
            issues: self.issues.count,
            repairs: self.repairs.count,
            dropped_keys: self.dropped_keys.len(),
            recased: self.recased,
            respellings: self.respellings.len(),
        }
    }

    pub fn truncate(&mut self, tally: Tally) {
        self.issues.truncate(tally.issues);
        self.repairs.truncate(tally.repairs);
        self.respellings.truncate(tally.respellings);
        self.dropped_keys.truncate(tally.dropped_keys);
        self.recased = tally.recased;
    }

    /// Takes in the located notes on the JSON inside the string at `offset`.
    pub fn absorb(&mut self, inner: Self, offset: usize) {
        // An offset into the decoded text is still inside the string, so it is no other key's.
        self.dropped_keys.extend(inner.dropped_keys.iter().map(|key| offset + key));
        self.recased += inner.recased;
        self.issues.absorb(inner.issues, offset);
        self.repairs.absorb(inner.repairs, offset);
    }

    /// Moves the notes since `tally` under a key that the object at `offset` lacks.
    pub fn move_under(&mut self, tally: Tally, offset: usize, key: &str) {
        for place in self.issues.places(tally.issues).chain(self.repairs.places(tally.repairs)) {
            *place.0 = offset;
            place.1.prepend(&[Segment::Key(key.into())]);
        }
    }

    /// Completes every path, in one pass over the value at `cursor`.
    pub fn locate(&mut self, cursor: Cursor<'_>) {
        let places = self.issues.places(0).chain(self.repairs.places(0));
        let mut pending: Vec<_> = places.map(|(offset, path)| (*offset, path)).collect();
        pending.sort_by_key(|(offset, _)| std::cmp::Reverse(*offset));
        Locator { cursor, pending, path: Vec::new() }.visit();
    }

    pub fn into_issues(self) -> Issues {
        let omitted = self.issues.count - self.issues.kept.len();
        let list = self.issues.kept.into_iter().map(|note| note.what.at(note.path)).collect();
        Issues { list, omitted, unreadable: false }
    }

    pub fn repairs(&self) -> impl Iterator<Item = Repair> {
        self.repairs.kept.iter().map(|note| Repair { path: note.path.clone(), kind: note.what })
    }
}

struct Locator<'a, 'n> {
    cursor: Cursor<'a>,
    /// The next offset is last.
    pending: Vec<(usize, &'n mut Path)>,
    path: Vec<Segment>,
}

impl Locator<'_, '_> {
    fn visit(&mut self) {
        let start = self.cursor.start().offset;
        while let Some((_, path)) = self.pending.pop_if(|(offset, _)| *offset <= start) {
            path.prepend(&self.path);
        }
        let close = match self.cursor.peek() {
            _ if self.pending.is_empty() => return,
            b'{' => b'}',
            b'[' => b']',
            _ => return self.cursor.skip(),
        };
        let mut members = self.cursor.open(close);
        let mut index = 0;
        while !self.pending.is_empty() && members.next(&mut self.cursor) {
            self.path.push(match close {
                b']' => Segment::Index(index),
                _ => Segment::Key(excerpt(&self.cursor.key().unwrap_or_default()).into()),
            });
            self.visit();
            self.path.pop();
            index += 1;
        }
    }
}
