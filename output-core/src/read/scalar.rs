//! Strings, bools, null and options.

use std::borrow::Cow;

use super::cursor::{Mark, same};
use super::{Reader, excerpt};
use crate::shape::Rules;
use crate::{Issue, RepairKind};

/// An issue lists at most this many of the names that would be right.
const NAMES_LISTED: usize = 40;

impl<'a> Reader<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn string(&mut self, rules: &Rules) -> Option<Cow<'a, str>> {
        let start = self.cursor.start();
        let mut text = match self.cursor.peek() {
            b'"' => self.cursor.string()?,
            _ => self.coerced_string(rules)?.into(),
        };
        if rules.trim && text.trim().len() != text.len() {
            text = text.trim().to_owned().into();
            self.respelled(start.offset, || quote(&text));
        }
        // A code point is 1 to 4 bytes, so most strings need no counting.
        let surely_fits = text.len() <= rules.len.max && text.len().div_ceil(4) >= rules.len.min;
        let passes =
            (surely_fits && rules.pattern.is_none()) || self.check_string(start, &text, rules);
        passes.then_some(text)
    }

    #[cold]
    fn coerced_string(&mut self, rules: &Rules) -> Option<&'a str> {
        if !rules.coerce || matches!(self.cursor.peek(), b'{' | b'[' | b'n') {
            return self.mismatch("a string");
        }
        let start = self.cursor.start();
        self.cursor.skip();
        let text = self.cursor.since(start);
        self.respelled(start.offset, || quote(text));
        self.cursor.broken.is_none().then_some(text)
    }

    fn check_string(&mut self, start: Mark, text: &str, rules: &Rules) -> bool {
        self.passes(|reader| {
            let len = text.chars().count();
            if !rules.len.contains(len) {
                reader.note(
                    start.offset,
                    Issue::new(rules.len.complaint(len, ["character", "characters"])),
                );
            }
            let Some(pattern) = rules.pattern.map(|pattern| pattern()) else { return };
            match pattern.matches(text) {
                Ok(true) => {}
                Ok(false) => {
                    _ = reader.reject::<()>(
                        start,
                        format_args!("a string that matches `{}`", pattern.source()),
                    )
                }
                Err(error) => {
                    reader.note(start.offset, Issue::new(format!("can't be checked: {error}")))
                }
            }
        })
    }

    #[inline]
    pub(crate) fn bool(&mut self, rules: &Rules) -> Option<bool> {
        match self.cursor.peek() {
            b't' => self.cursor.word("true").then_some(true),
            b'f' => self.cursor.word("false").then_some(false),
            b'"' if rules.coerce => {
                let start = self.cursor.start();
                let Ok(value) = self.cursor.string()?.trim().to_ascii_lowercase().parse::<bool>()
                else {
                    return self.reject(start, "true or false");
                };
                self.respelled(start.offset, || value.to_string());
                Some(value)
            }
            _ => self.mismatch("true or false"),
        }
    }

    pub(crate) fn null(&mut self) -> Option<()> {
        let start = self.cursor.start();
        match self.cursor.peek() {
            b'n' => self.cursor.word("null").then_some(()),
            // Flattened, or under an internal tag, a unit is an object's zero fields.
            _ if self.shared_at(start.offset).is_some() => self.no_fields(false).then_some(()),
            _ => self.mismatch("null"),
        }
    }

    #[inline]
    pub(crate) fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<Option<T>> {
        if self.absent.take().is_some() {
            return Some(None);
        }
        if self.cursor.peek() == b'n' {
            return self.cursor.word("null").then_some(None);
        }
        let flattened =
            self.shared_at(self.cursor.at.offset).is_some().then(|| self.before_optional_part());
        let value = read(self);
        match flattened {
            Some(before) if value.is_none() && self.undo_if_untouched(&before) => Some(None),
            _ => value.map(Some),
        }
    }

    pub(crate) fn one_of(&mut self, options: &[String]) -> Option<String> {
        let start = self.cursor.start();
        let written = if self.cursor.peek() == b'"' {
            self.cursor.string()
        } else {
            self.cursor.skip();
            None
        };
        let names = options.iter().map(String::as_str);
        let found = written
            .and_then(|written| self.find_name(start.offset, &written, names.clone().enumerate()));
        found.map(|index| options[index].clone()).or_else(|| self.reject(start, listed(names)))
    }

    /// The index of the name that was written, or of the only one that differs just in letter case.
    #[inline]
    pub(super) fn find_name<'n>(
        &mut self,
        offset: usize,
        written: &str,
        names: impl Iterator<Item = (usize, &'n str)> + Clone,
    ) -> Option<usize> {
        if let Some((index, _)) =
            names.clone().find(|(_, name)| same(name.as_bytes(), written.as_bytes()))
        {
            return Some(index);
        }
        fn lower(text: &str) -> impl Iterator<Item = char> {
            text.chars().flat_map(char::to_lowercase)
        }
        let mut alike = names.filter(|(_, name)| lower(name).eq(lower(written)));
        let (index, name) = alike.next()?;
        if alike.any(|(other, _)| other != index) {
            return None;
        }
        self.repaired(offset, RepairKind::LetterCase);
        self.respelled(offset, || quote(name));
        Some(index)
    }
}

pub(super) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `"a"`, or `one of "a", "b"`.
pub(super) fn listed<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    let shown: Vec<_> =
        names.by_ref().take(NAMES_LISTED).map(|name| quote(&excerpt(name))).collect();
    match (shown.as_slice(), names.count()) {
        ([only], _) => only.clone(),
        (_, 0) => format!("one of {}", shown.join(", ")),
        (_, more) => format!("one of {} and {more} more in the schema", shown.join(", ")),
    }
}
