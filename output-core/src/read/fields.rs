//! Structs, tuples and newtypes. The derive supplies only a slot for each field.

use smallvec::{SmallVec, smallvec};

use super::cursor::Mark;
use super::scalar::quote;
use super::{Absent, Reader};
use crate::shape::{Field, Kinds, Len, Shape, Struct};
use crate::{Issue, Path, RepairKind, Segment};

/// Reads the field with this index into its slot.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(&mut Reader<'_>, usize, &'static Field);

/// The fields that an object has given so far.
struct Seen(SmallVec<[u64; 2]>);

impl Seen {
    #[inline]
    fn contains(&self, index: usize) -> bool {
        self.0[index / 64] & (1 << (index % 64)) != 0
    }

    #[inline]
    fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }
}

impl Reader<'_> {
    /// Visits each field of `shape`, and says whether all was well.
    #[doc(hidden)]
    pub fn fields(&mut self, shape: &Shape, visit: Visit<'_>) -> bool {
        let shape = if let Shape::Named(named) = shape { named.shape } else { shape };
        self.passes(|reader| match shape {
            Shape::Struct(object) => reader.object(object, visit),
            Shape::Tuple(fields) => reader.tuple(fields, visit),
            Shape::Newtype(field) => visit(reader, 0, field),
            _ => _ = reader.null(),
        })
    }

    pub(super) fn no_fields(&mut self, deny_unknown: bool) -> bool {
        self.fields(&Shape::Struct(Struct { fields: &[], deny_unknown }), &mut |_, _, _| {})
    }

    fn object(&mut self, object: &Struct, visit: Visit<'_>) {
        if self.cursor.peek() != b'{' {
            return self
                .unquote(Kinds::OBJECT, &"an object", &mut |inner| inner.object(object, visit));
        }
        let (start, fields) = (self.cursor.at, object.fields);
        let mut seen = Seen(if fields.len() <= 128 {
            SmallVec::from_buf([0; 2])
        } else {
            smallvec![0; fields.len().div_ceil(64)]
        });
        let (mut given, mut next, mut unknown) = (0, 0, Vec::new());
        let mut entries = self.open_object();
        while entries.next(&mut self.cursor) {
            let key = self.cursor.at.offset;
            let index = match fields.get(next) {
                Some(field) if field.verbatim && self.cursor.expected_key(field.name) => Some(next),
                _ => self.other_key(start.offset, fields, &mut unknown),
            };
            match index {
                Some(index) if !seen.contains(index) => {
                    seen.insert(index);
                    (given, next) = (given + 1, index + 1);
                    // For `unique`, an optional field that is null equals one that is left out.
                    if self.comparing > 0
                        && self.cursor.peek() == b'n'
                        && !fields[index].has_default()
                    {
                        self.respelled(key, String::new);
                    }
                    visit(self, index, &fields[index]);
                    continue;
                }
                Some(_) => self.repeated_key(key),
                None => {}
            }
            self.cursor.skip();
        }
        if given == fields.len() && unknown.is_empty() {
            if self.shared_at(start.offset).is_some() {
                self.leave(unknown, std::iter::empty(), object.deny_unknown);
            }
        } else if !self.cursor.broken {
            let unseen = fields.iter().enumerate().filter(|(index, _)| !seen.contains(*index));
            self.finish_object(start, unseen, unknown, object.deny_unknown, visit);
        }
    }

    /// Passes a key that was not the expected one, and finds its field.
    fn other_key(
        &mut self,
        object: usize,
        fields: &[Field],
        unknown: &mut Vec<usize>,
    ) -> Option<usize> {
        let offset = self.cursor.at.offset;
        let key = self.cursor.key()?;
        let index = fields.iter().position(|field| field.has_key(&key));
        match index {
            Some(index) => self.respelled(offset, || quote(fields[index].name)),
            None if self.is_spoken_for(object, offset, &key) => {}
            None => unknown.push(offset),
        }
        index
    }

    pub(super) fn repeated_key(&mut self, offset: usize) {
        self.note(offset, "is given more than once");
    }

    /// Deals with the fields that had no key, and the keys that had no field.
    fn finish_object(
        &mut self,
        start: Mark,
        unseen: impl Iterator<Item = (usize, &'static Field)> + Clone,
        unknown: Vec<usize>,
        deny_unknown: bool,
        visit: Visit<'_>,
    ) {
        let end = self.cursor.at;
        self.share(start.offset, |reader| {
            let missing =
                unseen.clone().filter(|(_, field)| !field.flatten).map(|(_, field)| field.name);
            reader.leave(unknown, missing, deny_unknown);
            // A flattened map takes every key that is left, so it goes last.
            let is_open = |(_, field): &(usize, &Field)| field.flatten && (field.shape)().is_open();
            for (index, field) in
                unseen.clone().filter(|field| !is_open(field)).chain(unseen.filter(is_open))
            {
                if field.flatten {
                    reader.cursor.seek(start);
                    visit(reader, index, field);
                    reader.cursor.seek(end);
                } else {
                    reader.absent_field(start.offset, field, |reader| visit(reader, index, field));
                }
            }
        });
    }

    fn absent_field(&mut self, object: usize, field: &Field, visit: impl FnOnce(&mut Self)) {
        let optional = field.is_optional();
        if !optional && !field.catch {
            return self.missing_key(object, field.name, (field.shape)().kinds());
        }
        let before = self.notes.tally();
        self.absent = Some(if optional { Absent::Optional } else { Absent::Required });
        visit(self);
        self.absent = None;
        self.notes.move_under(before, object, field.name);
    }

    pub(super) fn missing_key(
        &mut self,
        object: usize,
        key: &str,
        expected: impl std::fmt::Display,
    ) {
        let issue = Issue::new(format!("is missing; expected {expected}"));
        self.note_issue(object, issue.at(Path::from(Segment::Key(key.into()))));
    }

    fn tuple(&mut self, fields: &'static [Field], visit: Visit<'_>) {
        let start = self.cursor.start();
        match self.cursor.peek() {
            b'[' => {}
            b'{' if self.first_key().is_some_and(|key| key.parse::<u8>().is_ok()) => {
                self.repaired(start.offset, RepairKind::NumberedKeys);
                return self.object(&Struct { fields, deny_unknown: true }, visit);
            }
            _ => {
                return self
                    .unquote(Kinds::LIST, &"a list", &mut |inner| inner.tuple(fields, visit));
            }
        }
        let mut count = 0;
        let mut items = self.cursor.open(b']');
        while items.next(&mut self.cursor) {
            match fields.get(count) {
                Some(field) => visit(self, count, field),
                None => self.cursor.skip(),
            }
            count += 1;
        }
        let len = Len::of_tuple(fields);
        if !len.contains(count) {
            return self.note(start.offset, len.complaint(count, ["item", "items"]));
        }
        for (index, field) in fields.iter().enumerate().skip(count) {
            self.absent_field(start.offset, field, |reader| visit(reader, index, field));
        }
    }

    /// The first key of the object that comes next, which stays unread.
    fn first_key(&mut self) -> Option<String> {
        let start = self.cursor.start();
        let key = self.cursor.open(b'}').next(&mut self.cursor).then(|| self.cursor.key());
        self.cursor.seek(start);
        key.flatten().map(String::from)
    }
}
