//! Types from other crates that are written as strings.

use std::fmt::Display;
use std::str::FromStr;

use crate::Reader;
use crate::issue::excerpt;
use crate::shape::{Kinds, Ordered, Pattern, Rules};

/// How a type is written.
pub(super) struct Form<T> {
    /// The rest of "expected", in parts.
    pub expected: &'static [&'static str],
    /// The text must match this before it is parsed, since parsers drop or change what doesn't fit.
    pub pattern: &'static Pattern,
    /// Gives the value back, if it is of a type that takes a `range`.
    pub ordered: fn(&T) -> Option<&dyn Ordered>,
}

impl<T: FromStr<Err: Display> + Display> Form<T> {
    pub fn read(&self, reader: &mut Reader<'_>, rules: &Rules) -> Option<T> {
        if reader.next_kind() != Kinds::STRING {
            return reader.mismatch(self.expected.join(" "));
        }
        let start = reader.start();
        let value = reader.convert(&Rules::NONE, |text: String| {
            let issue =
                || format!("expected {}, got {:?}", self.expected.join(" "), excerpt(&text));
            if self.pattern.matches(&text) != Ok(true) {
                return Err(issue());
            }
            let why = |error: T::Err| format!("{}: {}", issue(), excerpt(&error.to_string()));
            let value = text.parse().map_err(why)?;
            match rules.range.filter(|_| !self.is_in_range(&value, rules)) {
                Some(range) => Err(format!("must be {}, got {:?}", range.period(), excerpt(&text))),
                None => Ok(value),
            }
        });
        value.inspect(|value| reader.spelled(start, value))
    }

    pub fn is_in_range(&self, value: &T, rules: &Rules) -> bool {
        rules.range.zip((self.ordered)(value)).is_none_or(|(range, value)| range.admits(value))
    }
}

macro_rules! text {
    ($type:ty, $shape:expr, $expected:expr, $pattern:expr, $ordered:expr) => {
        const _: () = {
            use crate::defaults::{Checked, passed};

            static PATTERN: Pattern = Pattern::new($pattern);
            static FORM: super::text::Form<$type> =
                super::text::Form { expected: &$expected, pattern: &PATTERN, ordered: $ordered };

            impl crate::Output for $type {
                type Kind = crate::Plain;
                type Growth = crate::Whole;
                const SHAPE: &'static crate::shape::Shape = &$shape;

                fn read(reader: &mut crate::Reader<'_>, rules: &Rules) -> Option<Self> {
                    FORM.read(reader, rules)
                }

                fn check_default(value: &Self, rules: &Rules) -> Checked {
                    passed(value.to_string()).filter(|_| FORM.is_in_range(value, rules))
                }
            }
        };
    };
}
#[cfg(any(feature = "chrono", feature = "jiff"))]
pub(super) use text;

#[cfg(feature = "jiff")]
text!(
    jiff::Span,
    crate::shape::Shape::Formatted("duration"),
    ["a length of time", crate::shape::written::DURATION],
    "",
    |_| None
);
// The parser would take the words after a URL into its path.
#[cfg(feature = "url")]
text!(url::Url, crate::shape::Shape::Formatted("uri"), ["an absolute URL"], r"^\s*\S*\s*$", |_| {
    None
});
#[cfg(feature = "uuid")]
text!(
    uuid::Uuid,
    crate::shape::Shape::Formatted("uuid"),
    ["a UUID, written as hex digits in groups of 8-4-4-4-12"],
    "",
    |_| None
);
