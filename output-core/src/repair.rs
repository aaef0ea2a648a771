use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Path;

/// Something that the reader put right without asking the model again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Repair {
    /// Where it was.
    pub path: Path,
    /// What it was.
    pub kind: RepairKind,
}

/// The repairs that the reader makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RepairKind {
    /// A code fence around the answer.
    Fence,
    /// The model's thinking.
    Thinking,
    /// Prose around it.
    Prose,
    /// A variant's name in other letter case.
    LetterCase,
    /// A list or an object sent as a JSON string.
    Stringified,
    /// An integer written as `3.0` or `3e2`.
    WholeNumber,
    /// A map sent as a list of `{key, value}` pairs.
    Pairs,
    /// A tuple sent as an object with the keys `"0"`, `"1"` and so on.
    NumberedKeys,
    /// An unknown key, in an object that lacked no declared field.
    UnknownKey,
    /// `null` for a field that has a default and can't be null.
    NullForDefault,
    /// A value that failed, replaced by its field's `catch`.
    Caught,
    /// An unknown name, read as the variant that has `#[serde(other)]`.
    OtherVariant,
    /// A label without its quotes, or a bool written as a word, as the whole answer.
    BareLabel,
    /// A comma before a closing bracket.
    TrailingComma,
    /// A comment inside the JSON.
    Comment,
    /// A key without its quotes.
    UnquotedKey,
    /// A string or key in single quotes.
    SingleQuotes,
    /// `True`, `False` or `None`.
    PythonWord,
    /// A line break or tab in a string, not escaped.
    RawLineBreak,
    /// An optional value or a list's item that an extraction's input lacks, or that could be read two ways.
    NotInInput,
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(match self.kind {
            RepairKind::NotInInput => "dropped a value that does not stand in the input",
            RepairKind::Fence => "removed a code fence",
            RepairKind::Thinking => "removed thinking",
            RepairKind::Prose => "removed prose around the answer",
            RepairKind::LetterCase => "corrected the letter case",
            RepairKind::Stringified => "read the JSON inside a string",
            RepairKind::WholeNumber => "read a whole number as an integer",
            RepairKind::Pairs => "read key and value pairs as a map",
            RepairKind::NumberedKeys => "read numbered keys as a tuple",
            RepairKind::UnknownKey => "dropped an unknown key",
            RepairKind::NullForDefault => "used the default for null",
            RepairKind::Caught => "replaced a failed value with its catch",
            RepairKind::OtherVariant => "read an unknown name as the catch-all variant",
            RepairKind::BareLabel => "read a bare word as a label or a bool",
            RepairKind::TrailingComma => "removed a trailing comma",
            RepairKind::Comment => "removed a comment",
            RepairKind::UnquotedKey => "put quotes around a key",
            RepairKind::SingleQuotes => "read single quotes as double ones",
            RepairKind::PythonWord => "read True, False or None as JSON",
            RepairKind::RawLineBreak => "escaped a line break or tab in a string",
        })
    }
}
