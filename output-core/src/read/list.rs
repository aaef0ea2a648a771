//! Lists and sets.

use super::Reader;
use super::unique::Distinct;
use crate::Output;
use crate::shape::{Kinds, Rules};

impl Reader<'_> {
    /// Reads a list into `add`, which says whether the item is new. Says whether all was well.
    #[inline]
    pub(crate) fn list<T: Output>(
        &mut self,
        rules: &Rules,
        mut add: impl FnMut(T) -> bool,
    ) -> bool {
        let each = rules.items();
        self.passes(|reader| reader.items(rules, &mut |reader| T::read(reader, each).map(&mut add)))
    }

    pub(crate) fn items(
        &mut self,
        rules: &Rules,
        read: &mut dyn FnMut(&mut Reader<'_>) -> Option<bool>,
    ) {
        if self.cursor.peek() != b'[' {
            return self.unquote(Kinds::LIST, &"a list", &mut |inner| inner.items(rules, read));
        }
        let start = self.cursor.at;
        let mut distinct = rules.unique.then(Distinct::default);
        self.comparing += usize::from(rules.unique);
        let mut count = 0;
        let mut items = self.cursor.open(b']');
        while items.next(&mut self.cursor) {
            let (item, respellings) = (self.cursor.at, self.notes.respellings.len());
            let mut is_new = read(self);
            if let (Some(true), Some(distinct)) = (is_new, &mut distinct) {
                is_new = Some(distinct.insert(self.canonical(item, respellings)));
            }
            if is_new == Some(false) {
                self.note(item.offset, "repeats an earlier item; each must be different");
            }
            count += 1;
        }
        self.comparing -= usize::from(rules.unique);
        if !rules.len.contains(count) {
            self.note(start.offset, rules.len.complaint(count, ["item", "items"]));
        }
    }
}
