//! jsonschema's errors, in words that a model can act on.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use serde_json::Value;

use crate::issue::excerpt;
use crate::shape::{Len, written};
use crate::{Issue, Path, Segment};

/// jsonschema's messages can quote any amount of the schema.
const MESSAGE_CHARS: usize = 400;

pub(super) struct Finding<'v> {
    pub path: Path,
    pub value: &'v Value,
    pub cause: Cause,
    /// What is wrong, or the pointer of the part of the schema that can say.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// It is of the wrong type.
    Type,
    /// It is not the one value that is allowed.
    Constant,
    Other,
    /// It fails a reference's target, which has yet to be asked why.
    Reference,
    /// It fails a union, whose options have yet to be compared.
    Union,
}

impl Cause {
    /// Whether the finding's text is a pointer.
    pub fn leads_on(self) -> bool {
        matches!(self, Self::Reference | Self::Union)
    }
}

impl<'v> Finding<'v> {
    pub fn new(path: Path, value: &'v Value, message: &str) -> Self {
        Self {
            path,
            value,
            cause: Cause::Other,
            text: message.chars().take(MESSAGE_CHARS).collect(),
        }
    }

    /// The findings in one error that came of validating `root`.
    pub fn all(error: &ValidationError<'_>, root: &'v Value) -> Vec<Self> {
        let (mut path, mut value) = (Path::default(), root);
        // A pointer alone can't tell the key "0" from an index.
        for step in error.instance_path().segments() {
            let (inner, step) = match step {
                LocationSegment::Index(at) if value.is_array() => (&value[at], Segment::Index(at)),
                key => (&value[key.to_string()], Segment::Key(key.to_string().into())),
            };
            value = inner;
            path.0.push(step);
        }
        let at_key = |key: &str, message| {
            Self::new(Path([path.segments(), &[Segment::Key(key.into())]].concat()), value, message)
        };
        let cause = match (error.kind(), value) {
            (Kind::Custom { keyword, message }, _) => {
                let cause = if keyword.starts_with('$') { Cause::Reference } else { Cause::Union };
                return vec![Self { path, value, cause, text: message.clone() }];
            }
            (Kind::Required { property: Value::String(key) }, _) => {
                return vec![at_key(key, "is missing")];
            }
            (
                Kind::AdditionalProperties { unexpected: keys }
                | Kind::UnevaluatedProperties { unexpected: keys },
                _,
            ) => {
                return keys
                    .iter()
                    .map(|key| at_key(key, "is not a known field; remove it"))
                    .collect();
            }
            // jsonschema's own message quotes the string, and a small model would copy it.
            (&Kind::MaxLength { limit }, Value::String(text)) => {
                let len = Len { min: 0, max: limit as usize };
                let message = len.complaint(text.chars().count(), ["character", "characters"]);
                return vec![Self::new(path, value, &message)];
            }
            (Kind::Type { .. }, _) => Cause::Type,
            (Kind::Constant { .. }, _) => Cause::Constant,
            (Kind::Enum { options }, _) if options.get(1).is_none() => Cause::Constant,
            _ => Cause::Other,
        };
        let got = match error.instance().as_ref() {
            Value::Object(_) => "the object".into(),
            Value::Array(_) => "the list".into(),
            scalar => excerpt(&scalar.to_string()),
        };
        let own = error.masked_with(&got).to_string();
        let message = match error.kind() {
            Kind::Format { format } if let Some(form) = written::form(format) => {
                format!("{own} {form}")
            }
            Kind::Pattern { pattern } if let Some(form) = written::form(pattern) => {
                format!("{got} is not {form}")
            }
            _ => own,
        };
        vec![Self { cause, ..Self::new(path, value, &message) }]
    }

    /// Whether it has this cause, this many steps inside the value that was checked.
    pub fn is(&self, cause: Cause, depth: usize) -> bool {
        self.cause == cause && self.path.segments().len() == depth
    }

    /// Whether the two say the same of one place, or both leave that place to a subschema.
    pub fn agrees(&self, other: &Self) -> bool {
        self.path == other.path
            && (self.text == other.text || self.cause.leads_on() && other.cause.leads_on())
    }

    pub fn issue(&self) -> Issue {
        Issue::new(&self.text).at(self.path.clone())
    }
}
