//! Unknown keys, and objects whose keys belong to several types: flattened ones, and a tag's.
//!
//! Each type reads the whole object and takes what it knows. A key is unknown if all of them left it.

use smallvec::SmallVec;

use super::cursor::{Mark, Members};
use super::scalar::listed;
use super::{Checkpoint, Reader};
use crate::RepairKind;

#[derive(Clone, Default)]
pub(super) struct Shared {
    object: usize,
    /// The keys that enums took, with their offsets.
    tags: SmallVec<[(&'static str, usize); 2]>,
    /// The offsets of the keys that nothing has taken, in order. `None` until a type has looked.
    left: Option<Vec<usize>>,
    /// Declared fields that had no key. An unknown key may be a misspelling of one.
    missing: Vec<&'static str>,
    deny_unknown: bool,
    /// The end of a tag that is the first entry, so that no pass has to read it again.
    leading_tag: Option<Mark>,
}

impl Shared {
    pub fn left(&self) -> usize {
        self.left_keys().len()
    }

    pub fn left_keys(&self) -> &[usize] {
        self.left.as_deref().unwrap_or_default()
    }
}

impl Reader<'_> {
    #[inline]
    pub(super) fn shared_at(&self, object: usize) -> Option<&Shared> {
        self.shared.as_ref().filter(|shared| shared.object == object)
    }

    /// Runs `read` on a share of the object. The outermost caller then judges the keys left over.
    pub(super) fn share(&mut self, object: usize, read: impl FnOnce(&mut Self)) {
        if self.shared_at(object).is_some() {
            return read(self);
        }
        let mut outer = None;
        self.begin_share(object, &mut outer);
        read(self);
        self.end_share(&mut outer);
    }

    // These two are apart from `share` to keep its frame small, since it recurs.
    #[inline]
    fn begin_share(&mut self, object: usize, outer: &mut Option<Shared>) {
        *outer = self.shared.replace(Shared { object, ..Shared::default() });
    }

    #[inline]
    fn end_share(&mut self, outer: &mut Option<Shared>) {
        if let Some(shared) = std::mem::replace(&mut self.shared, outer.take())
            && shared.left() > 0
        {
            self.judge_unknown(shared);
        }
    }

    fn judge_unknown(&mut self, shared: Shared) {
        let complaint = match shared.missing.as_slice() {
            [] => shared.deny_unknown.then(|| "is not a known field; remove it".to_owned()),
            missing => Some(format!(
                "is not a known field; remove it, or rename it to {}",
                listed(missing.iter().copied())
            )),
        };
        for offset in shared.left.into_iter().flatten() {
            if let Some(complaint) = &complaint {
                self.note(offset, complaint);
            } else {
                self.repaired(offset, RepairKind::UnknownKey);
                self.respelled(offset, String::new);
            }
        }
    }

    /// Ends one type's pass over the shared object, with the keys that nothing has taken so far.
    pub(super) fn leave(
        &mut self,
        keys: Vec<usize>,
        missing: impl Iterator<Item = &'static str>,
        deny_unknown: bool,
    ) {
        let Some(shared) = &mut self.shared else { return };
        if !keys.is_empty() {
            shared.missing.extend(missing);
        }
        shared.left = Some(keys);
        shared.deny_unknown |= deny_unknown;
    }

    /// Makes an issue of each key of the shared object that nothing takes.
    pub(super) fn deny_unknown(&mut self) {
        self.shared.iter_mut().for_each(|shared| shared.deny_unknown = true);
    }

    pub(super) fn take_tag(&mut self, name: &'static str, offset: usize) {
        let Some(shared) = &mut self.shared else { return };
        shared.tags.push((name, offset));
    }

    /// Notes where the tag that was just read ends, if it is the object's first entry.
    #[inline]
    pub(super) fn passed_tag(&mut self) {
        if let Some(shared) = &mut self.shared
            && let Some(&(_, key)) = shared.tags.last()
            && let Some(before) = self.cursor.text.get(shared.object..key)
            && before.trim_ascii_end() == "{"
        {
            shared.leading_tag = Some(self.cursor.at);
        }
    }

    /// Enters the object whose brace was just peeked, past any leading tag.
    #[inline]
    pub(super) fn open_object(&mut self) -> Members {
        match self.shared_at(self.cursor.at.offset).and_then(|shared| shared.leading_tag) {
            Some(after) => {
                self.cursor.seek(after);
                Members::LATER_ENTRIES
            }
            None => self.cursor.open(b'}'),
        }
    }

    /// Whether an earlier pass took this key. A second copy of a tag is noted here.
    pub(super) fn is_spoken_for(&mut self, object: usize, offset: usize, key: &str) -> bool {
        let Some(shared) = self.shared_at(object) else { return false };
        if shared.left.as_ref().is_some_and(|left| left.binary_search(&offset).is_err()) {
            return true;
        }
        let Some(&(_, taken)) = shared.tags.iter().find(|(name, _)| *name == key) else {
            return false;
        };
        if taken != offset {
            self.repeated_key(offset);
        }
        true
    }

    /// Readies a flattened `Option`, so that [`Self::undo_if_untouched`] can tell if it took a key.
    #[cold]
    pub(super) fn before_optional_part(&mut self) -> Checkpoint {
        let start = self.cursor.start();
        self.no_fields(false);
        self.cursor.seek(start);
        self.checkpoint()
    }

    /// A flattened `Option` is `None` only if none of its keys came. Otherwise its issues stand.
    #[cold]
    pub(super) fn undo_if_untouched(&mut self, before: &Checkpoint) -> bool {
        let taken = |shared: &Option<Shared>| {
            shared.as_ref().map(|shared| (shared.tags.len(), shared.left()))
        };
        let untouched = taken(&self.shared) == taken(&before.shared) && !self.cursor.broken;
        if untouched {
            self.notes.truncate(before.tally);
            // The part is missing, so an unknown key may be a misspelling of its tag.
            self.deny_unknown();
        }
        untouched
    }
}
