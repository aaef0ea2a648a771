use std::fmt;

use super::{Field, Pattern, Range};

/// What a field asks of its value, beyond its type. Pass them on to the type that you read it through.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Code points in a string, items in a list, or entries in a map.
    #[doc(hidden)]
    pub len: Len,
    /// Bounds on a number, a date or a time.
    #[doc(hidden)]
    pub range: Option<Range>,
    /// A pattern that a string must match.
    #[doc(hidden)]
    pub pattern: Option<fn() -> &'static Pattern>,
    /// Rules for each item of a list or value of a map.
    #[doc(hidden)]
    pub each: Option<&'static Rules>,
    /// No two items are equal.
    #[doc(hidden)]
    pub unique: bool,
    /// White space around a string is removed first.
    #[doc(hidden)]
    pub trim: bool,
    /// Strings, numbers and bools are converted first, where that loses nothing.
    #[doc(hidden)]
    pub coerce: bool,
}

impl Rules {
    /// No rules, and the base for struct update syntax.
    pub const NONE: Self = Self {
        len: Len::ANY,
        range: None,
        pattern: None,
        each: None,
        unique: false,
        trim: false,
        coerce: false,
    };

    /// Combines two sets of rules. If both have a range, a pattern or item rules, `self`'s is kept.
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self {
            len: Len { min: self.len.min.max(other.len.min), max: self.len.max.min(other.len.max) },
            range: self.range.or(other.range),
            pattern: self.pattern.or(other.pattern),
            each: self.each.or(other.each),
            unique: self.unique || other.unique,
            trim: self.trim || other.trim,
            coerce: self.coerce || other.coerce,
        }
    }

    pub(crate) fn items(&self) -> &'static Self {
        self.each.unwrap_or(&Self::NONE)
    }
}

/// Inclusive bounds on a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Len {
    /// The least.
    pub min: usize,
    /// The greatest, or `usize::MAX`.
    pub max: usize,
}

impl Len {
    /// Any length.
    pub const ANY: Self = Self { min: 0, max: usize::MAX };

    /// This length alone.
    pub const fn exactly(len: usize) -> Self {
        Self { min: len, max: len }
    }

    /// A tuple may stop before its last fields if they have defaults.
    pub(crate) fn of_tuple(fields: &[Field]) -> Self {
        let min = fields.iter().rposition(|field| !field.has_default()).map_or(0, |last| last + 1);
        Self { min, max: fields.len() }
    }

    #[inline]
    pub(crate) fn contains(self, len: usize) -> bool {
        self.min <= len && len <= self.max
    }

    /// The issue for a wrong length, given the singular and plural of what is counted.
    pub(crate) fn complaint(self, len: impl fmt::Display, [one, many]: [&str; 2]) -> String {
        let count = |n: usize| format!("{n} {}", if n == 1 { one } else { many });
        let wanted = match (self.min, self.max) {
            (min, max) if min == max => format!("exactly {}", count(max)),
            (0, max) => format!("at most {}", count(max)),
            (min, usize::MAX) => format!("at least {}", count(min)),
            (min, max) => format!("{min} to {}", count(max)),
        };
        format!("expected {wanted}, got {len}")
    }
}
