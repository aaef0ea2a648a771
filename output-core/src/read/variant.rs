//! Enums with a tag, in serde's three layouts.

use super::cursor::{Mark, same};
use super::scalar::{listed, quote};
use super::{Reader, find_label};
use crate::RepairKind;
use crate::shape::{Enum, Kinds, Layout, Shape, Variant};

/// Builds the variant with this index, reading its content if it has any.
pub(super) type Build<'b> = &'b mut dyn FnMut(&mut Reader<'_>, usize, &'static Shape);

impl Enum {
    fn tagged(&self) -> impl Iterator<Item = (usize, &'static Variant)> + Clone + use<> {
        self.variants.iter().enumerate().take_while(|(_, variant)| !variant.untagged)
    }

    /// Every tag and alias, with its variant's index.
    fn names(&self) -> impl Iterator<Item = (usize, &'static str)> + Clone + use<> {
        let aliases = |(index, variant): (usize, &'static Variant)| {
            variant.aliases.iter().map(move |alias| (index, *alias))
        };
        self.tagged()
            .map(|(index, variant)| (index, variant.name))
            .chain(self.tagged().flat_map(aliases))
    }

    /// The index of the variant that this tag stands for, and the repair that this takes.
    #[inline]
    pub(crate) fn variant_named(&self, tag: &str) -> Option<(usize, Option<RepairKind>)> {
        let other = || self.variants.iter().position(|variant| variant.other);
        find_label(tag, self.names()).or_else(|| Some((other()?, Some(RepairKind::OtherVariant))))
    }

    fn expected_tags(&self) -> String {
        listed(self.tagged().map(|(_, variant)| variant.name))
    }

    fn expected_external(&self) -> String {
        let names = |unit| {
            self.tagged().filter(move |(_, v)| v.content.is_none() == unit).map(|(_, v)| v.name)
        };
        let object = format!("an object whose one key is {}", listed(names(false)));
        match (names(true).count(), names(false).count()) {
            (_, 0) => listed(names(true)),
            (0, _) => object,
            _ => format!("{}, or {object}", listed(names(true))),
        }
    }
}

impl Reader<'_> {
    /// Finds the variant of `shape` that comes next, and has `build` read it.
    #[doc(hidden)]
    pub fn variant<T>(
        &mut self,
        shape: &Shape,
        build: fn(&mut Reader<'_>, usize, &'static Shape) -> Option<T>,
    ) -> Option<T> {
        let mut value = None;
        let passed = self.choose(shape, build as usize, &mut |reader, index, content| {
            value = build(reader, index, content)
        });
        value.filter(|_| passed)
    }

    fn choose(&mut self, shape: &Shape, identity: usize, build: Build<'_>) -> bool {
        self.passes(|reader| match shape.bare() {
            Shape::Enum(choice) if choice.variants.last().is_some_and(|last| last.untagged) => {
                reader.untagged(choice, identity, build);
            }
            Shape::Enum(choice) => _ = reader.tagged(choice, build),
            other => _ = reader.mismatch::<()>(other.kinds()),
        })
    }

    /// Says whether the value named a variant.
    pub(super) fn tagged(&mut self, choice: &Enum, build: Build<'_>) -> bool {
        let start = self.cursor.start();
        let mut named = false;
        match (choice.layout, self.cursor.peek()) {
            (Layout::External, b'"') => {
                let name = self.cursor.string().unwrap_or_default();
                let is_quoted_object = name.starts_with('{')
                    && choice.tagged().any(|(_, variant)| variant.content.is_some())
                    && choice.names().all(|(_, known)| known != name);
                if !is_quoted_object {
                    let index = self.find_variant(choice, start.offset, &name);
                    let unit = index.filter(|&index| choice.variants[index].content.is_none());
                    match unit {
                        Some(index) => build(self, index, &Shape::Null),
                        None => _ = self.reject::<()>(start, choice.expected_external()),
                    }
                    return unit.is_some();
                }
                self.cursor.seek(start);
                self.unquote(Kinds::OBJECT, &choice.expected_external(), &mut |inner| {
                    named = inner.tagged(choice, build)
                });
            }
            (Layout::External, b'{') if self.shared_at(start.offset).is_some() => {
                named = self.flattened_external(choice, build)
            }
            (Layout::External, b'{') => named = self.external(choice, build),
            (Layout::External, _) => _ = self.mismatch::<()>(choice.expected_external()),
            (Layout::Internal(tag) | Layout::Adjacent(tag, _), b'{') => {
                self.share(start.offset, |reader| named = reader.beside_tag(choice, tag, build));
            }
            _ => self.unquote(Kinds::OBJECT, &"an object", &mut |inner| {
                named = inner.tagged(choice, build)
            }),
        }
        named
    }

    fn find_variant(&mut self, choice: &Enum, offset: usize, name: &str) -> Option<usize> {
        let (index, repair) = choice.variant_named(name)?;
        repair.into_iter().for_each(|repair| self.repaired(offset, repair));
        self.respelled(offset, || quote(choice.variants[index].name));
        Some(index)
    }

    /// `{"Name": content}`.
    fn external(&mut self, choice: &Enum, build: Build<'_>) -> bool {
        let start = self.cursor.at;
        let mut entries = self.cursor.open(b'}');
        let found = entries.next(&mut self.cursor).then(|| {
            let offset = self.cursor.start().offset;
            let name = self.cursor.key()?;
            let index = self.find_variant(choice, offset, &name)?;
            Some((index, choice.variants[index].content?))
        });
        let Some((index, content)) = found.flatten() else {
            self.cursor.seek(start);
            self.cursor.skip();
            let got = super::excerpt(self.cursor.since(start));
            self.note(start.offset, format!("expected {}, got {got}", choice.expected_external()));
            return false;
        };
        build(self, index, content);
        while entries.next(&mut self.cursor) {
            let offset = self.cursor.start().offset;
            self.cursor.key();
            self.cursor.skip();
            self.note(offset, "is a second key; this object holds exactly one");
        }
        true
    }

    /// `"Name": content`, among other types' keys.
    fn flattened_external(&mut self, choice: &Enum, build: Build<'_>) -> bool {
        let start = self.cursor.at;
        let (mut first, mut second) = (None, None);
        let mut entries = self.cursor.open(b'}');
        while entries.next(&mut self.cursor)
            && let Some(key) = self.cursor.key()
        {
            let named = choice.names().find(|(_, name)| *name == key);
            first = first.or(named);
            second = second.or(named.filter(|_| named != first));
            self.cursor.skip();
        }
        if let Some((index, name)) = first {
            self.seek_tag(start, name);
            self.content(choice, index, build);
        }
        if first.is_none() || second.is_some() {
            self.note(
                start.offset,
                format!("needs exactly one key that is {}", choice.expected_tags()),
            );
        }
        self.cursor.seek(start);
        self.no_fields(false);
        first.is_some()
    }

    /// `{tag: "Name", ...}`, with the content among the keys or under a key of its own.
    fn beside_tag(&mut self, choice: &Enum, tag: &'static str, build: Build<'_>) -> bool {
        let start = self.cursor.at;
        let Some(index) = self.tag_value(choice, start, tag) else {
            self.cursor.seek(start);
            self.cursor.skip();
            return false;
        };
        let variant = &choice.variants[index];
        match (choice.layout, variant.content) {
            (Layout::Adjacent(_, key), Some(content)) if !self.seek_tag(start, key) => {
                self.missing_key(start.offset, key, content.kinds());
            }
            (Layout::Adjacent(..), Some(content)) => build(self, index, content),
            (_, Some(content)) => {
                self.cursor.seek(start);
                build(self, index, content);
                return true;
            }
            (_, None) => build(self, index, &Shape::Null),
        }
        self.cursor.seek(start);
        self.no_fields(choice.deny_unknown && !variant.other);
        true
    }

    fn tag_value(&mut self, choice: &Enum, object: Mark, tag: &'static str) -> Option<usize> {
        if !self.seek_tag(object, tag) {
            self.missing_key(object.offset, tag, choice.expected_tags());
            return None;
        }
        let start = self.cursor.start();
        if self.cursor.peek() != b'"' {
            return self.mismatch(choice.expected_tags());
        }
        let name = self.cursor.string()?;
        self.passed_tag();
        self.find_variant(choice, start.offset, &name)
            .or_else(|| self.reject(start, choice.expected_tags()))
    }

    /// Reads a variant's content, which for a unit variant is `null`.
    pub(super) fn content(&mut self, choice: &Enum, index: usize, build: Build<'_>) {
        match choice.variants[index].content {
            Some(content) => build(self, index, content),
            None if self.null().is_some() => build(self, index, &Shape::Null),
            None => {}
        }
    }

    /// Moves to the value of `name` in the shared object, and takes that key.
    fn seek_tag(&mut self, object: Mark, name: &'static str) -> bool {
        self.seek_key(object, name).map(|offset| self.take_tag(name, offset)).is_some()
    }

    /// Moves to the value of `name`, and returns the key's offset.
    pub(super) fn seek_key(&mut self, object: Mark, name: &str) -> Option<usize> {
        self.cursor.seek(object);
        let mut entries = self.cursor.open(b'}');
        while entries.next(&mut self.cursor) {
            let offset = self.cursor.start().offset;
            if same(self.cursor.key()?.as_bytes(), name.as_bytes()) {
                return Some(offset);
            }
            self.cursor.skip();
        }
        None
    }
}
