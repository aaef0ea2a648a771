//! Strings, bools, null and options.

use std::borrow::Cow;

use super::cursor::Mark;
use super::{Reader, excerpt, find_label};
use crate::shape::Rules;

/// An issue lists at most this many of the names that would be right.
const NAMES_LISTED: usize = 40;

impl<'a> Reader<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn string(&mut self, rules: &Rules) -> Option<Cow<'a, str>> {
        let start = self.cursor.start();
        let mut text = match self.cursor.peek() {
            b'"' => match self.cursor.string()? {
                Cow::Owned(_) if let Some(at) = self.cursor.undoubled => {
                    return self.reject_backslash(start, at);
                }
                text => text,
            },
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
    fn reject_backslash<T>(&mut self, start: Mark, at: usize) -> Option<T> {
        let rest = &self.cursor.text[at..];
        let slip = excerpt(&rest[..=rest[1..].bytes().take_while(u8::is_ascii_alphabetic).count()]);
        let escape = &slip[..2];
        let message = format!(
            "JSON reads the {escape} of {slip} as a control character; double the backslash, as in \\{slip}, or write the character as a \\u escape"
        );
        self.note(start.offset, message);
        None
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
        (!self.cursor.broken).then_some(text)
    }

    fn check_string(&mut self, start: Mark, text: &str, rules: &Rules) -> bool {
        self.passes(|reader| {
            let len = text.chars().count();
            if !rules.len.contains(len) {
                reader.note(start.offset, rules.len.complaint(len, ["character", "characters"]));
            }
            let Some(pattern) = rules.pattern.map(|pattern| pattern()) else { return };
            let expected = format_args!("a string that matches `{}`", pattern.source());
            match pattern.matches(text) {
                Ok(true) => {}
                Ok(false) => _ = reader.reject::<()>(start, expected),
                Err(error) => reader.note(start.offset, format!("can't be checked: {error}")),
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
        let names = options.iter().map(String::as_str);
        if self.cursor.peek() != b'"' {
            return self.mismatch(listed(names));
        }
        let written = self.cursor.string()?;
        let found = self.find_name(start.offset, &written, names.clone().enumerate());
        let Some(index) = found else { return self.reject(start, listed(names)) };
        self.respelled(start.offset, || quote(&options[index]));
        Some(options[index].clone())
    }

    /// The index of the label that was meant. A repair is noted.
    #[inline]
    pub(super) fn find_name<'n>(
        &mut self,
        offset: usize,
        written: &str,
        names: impl Iterator<Item = (usize, &'n str)> + Clone,
    ) -> Option<usize> {
        let (index, repair) = find_label(written, names)?;
        if let Some(repair) = repair {
            self.repaired(offset, repair);
        }
        Some(index)
    }
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `"a"`, or `one of "a", "b"`.
pub(crate) fn listed<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    let shown: Vec<_> =
        names.by_ref().take(NAMES_LISTED).map(|name| quote(&excerpt(name))).collect();
    match (shown.as_slice(), names.count()) {
        ([only], _) => only.clone(),
        (_, 0) => format!("one of {}", shown.join(", ")),
        (_, more) => format!("one of {} and {more} more in the schema", shown.join(", ")),
    }
}
