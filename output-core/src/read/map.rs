//! Maps, as objects or as lists of `{key, value}` pairs.

use super::Reader;
use crate::shape::{Field, Kinds, Rules, Shape, Struct};
use crate::{Output, RepairKind};

const PAIR: Shape = Shape::Struct(Struct {
    fields: &[Field { name: "key", ..Field::NEW }, Field { name: "value", ..Field::NEW }],
    deny_unknown: true,
});

/// One step of reading an entry.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Key,
    Value,
    /// Stores the entry. Only this step can answer false, for a key that came before.
    Insert,
}

type Entry<'e> = &'e mut dyn FnMut(&mut Reader<'_>, Step) -> bool;

impl Reader<'_> {
    /// Reads a map into `add`, which says whether the key is new. Says whether all was well.
    pub(crate) fn map<K: Output, V: Output>(
        &mut self,
        rules: &Rules,
        mut add: impl FnMut(K, V) -> bool,
    ) -> bool {
        let (mut key, mut value) = (None, None);
        let mut entry = |reader: &mut Reader<'_>, step| {
            match step {
                Step::Key => key = K::read(reader, &Rules::NONE),
                Step::Value => value = V::read(reader, rules.items()),
                Step::Insert => {
                    return key.take().zip(value.take()).is_none_or(|(key, value)| add(key, value));
                }
            }
            true
        };
        self.passes(|reader| reader.entries(K::SHAPE, rules, &mut entry))
    }

    pub(super) fn entries(&mut self, key: &Shape, rules: &Rules, entry: Entry<'_>) {
        let start = self.cursor.start();
        let count = match self.cursor.peek() {
            b'{' if key.is_key() => self.keyed_entries(entry),
            b'[' => {
                if key.is_key() {
                    self.repaired(start.offset, RepairKind::Pairs);
                }
                self.paired_entries(key.is_key(), entry)
            }
            _ => {
                let expected =
                    if key.is_key() { "an object" } else { "a list of {key, value} pairs" };
                return self.unquote(Kinds::OBJECT | Kinds::LIST, &expected, &mut |inner| {
                    inner.entries(key, rules, entry)
                });
            }
        };
        if !rules.len.contains(count) {
            self.note(start.offset, rules.len.complaint(count, ["entry", "entries"]));
        }
    }

    fn keyed_entries(&mut self, entry: Entry<'_>) -> usize {
        let object = self.cursor.at.offset;
        let flattened = self.shared_at(object).is_some();
        let mut count = 0;
        let mut entries = self.cursor.open(b'}');
        while entries.next(&mut self.cursor) {
            let key = self.cursor.start();
            if flattened || self.cursor.peek() != b'"' {
                let name = self.cursor.key();
                if name.is_none_or(|name| self.is_spoken_for(object, key.offset, &name)) {
                    self.cursor.skip();
                    continue;
                }
                self.cursor.seek(key);
            }
            self.in_key = true;
            entry(self, Step::Key);
            self.in_key = false;
            self.cursor.colon();
            entry(self, Step::Value);
            self.insert_entry(key.offset, entry);
            count += 1;
        }
        if flattened {
            self.leave(Vec::new(), std::iter::empty(), false);
        }
        count
    }

    fn paired_entries(&mut self, has_text_keys: bool, entry: Entry<'_>) -> usize {
        let mut count = 0;
        self.items(&Rules::NONE, &mut |reader| {
            let pair = reader.cursor.start().offset;
            reader.fields(&PAIR, &mut |reader, index, _| {
                // A dialect's pairs have the keys that the object would, so integers are in quotes.
                reader.in_key = has_text_keys && index == 0 && reader.cursor.peek() == b'"';
                entry(reader, [Step::Key, Step::Value][index]);
                reader.in_key = false;
            });
            reader.insert_entry(pair, entry);
            count += 1;
            None
        });
        count
    }

    fn insert_entry(&mut self, offset: usize, entry: Entry<'_>) {
        if !entry(self, Step::Insert) {
            self.note(offset, "repeats an earlier key; each must be different");
        }
    }
}
