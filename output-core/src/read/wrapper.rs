//! The one-key object around a value that a provider doesn't take as the root.

use super::Reader;
use crate::RepairKind;
use crate::shape::{Kinds, WRAPPER};

impl Reader<'_> {
    /// Whether the wrapper comes next, and not the bare value that a server may send when it ignores
    /// the schema. An object with the wrapper's key is always the wrapper, since that was asked for.
    pub(crate) fn is_at_wrapper(&mut self, kinds: Kinds) -> bool {
        if self.cursor.peek() != b'{' {
            return false;
        }
        let start = self.cursor.at;
        let found = !kinds.meets(Kinds::OBJECT) || self.seek_key(start, WRAPPER).is_some();
        self.cursor.seek(start);
        found
    }

    /// Reads the value in the wrapper whose brace was just peeked.
    pub(crate) fn wrapped<T>(
        &mut self,
        kinds: Kinds,
        read: &dyn Fn(&mut Reader<'_>) -> Option<T>,
    ) -> Option<T> {
        let object = self.cursor.at.offset;
        let mut value = None;
        let mut entries = self.cursor.open(b'}');
        while entries.next(&mut self.cursor) {
            let offset = self.cursor.start().offset;
            match self.cursor.key()? == WRAPPER {
                true if value.is_none() => {
                    value = Some(read(self));
                    continue;
                }
                true => self.repeated_key(offset),
                // It may be a part of the value that was left outside.
                false if kinds.meets(Kinds::OBJECT) => {
                    let complaint = format!("is not a known field; put everything in {WRAPPER:?}");
                    self.note(offset, complaint);
                }
                false => self.repaired(offset, RepairKind::UnknownKey),
            }
            self.cursor.skip();
        }
        if value.is_none() {
            self.missing_key(object, WRAPPER, kinds);
        }
        value.flatten()
    }
}
