//! How jsonschema is set up, and its errors as issues.

use jsonschema::error::ValidationErrorKind as Cause;
use jsonschema::paths::LocationSegment;
use jsonschema::{ValidationError, ValidationOptions, formats};
use serde_json::Value;

use crate::issue::excerpt;
use crate::shape::Len;
use crate::{Issue, Path, Segment};

/// jsonschema's messages can quote any amount of the schema.
const MESSAGE_CHARS: usize = 400;

pub(super) fn options() -> ValidationOptions<'static> {
    // Under a draft from before one of these formats, jsonschema would pass any string as it.
    jsonschema::options()
        .offline()
        .should_validate_formats(true)
        .with_format("duration", formats::is_valid_duration)
        .with_format("idn-hostname", formats::is_valid_idn_hostname)
        .with_format("iri", formats::is_valid_iri)
        .with_format("iri-reference", formats::is_valid_iri_reference)
        .with_format("json-pointer", formats::is_valid_json_pointer)
        .with_format("relative-json-pointer", formats::is_valid_relative_json_pointer)
        .with_format("uri-reference", formats::is_valid_uri_reference)
        .with_format("uri-template", formats::is_valid_uri_template)
        .with_format("uuid", formats::is_valid_uuid)
}

/// Where in `root` an error is. A pointer alone can't tell the key `"0"` from an index.
pub(super) fn locate<'v>(error: &ValidationError<'_>, root: &'v Value) -> (Path, &'v Value) {
    let (mut path, mut value) = (Path::default(), root);
    for step in error.instance_path().segments() {
        match step {
            LocationSegment::Index(index) if value.is_array() => {
                value = &value[index];
                path.0.push(Segment::Index(index));
            }
            step => {
                let key = step.to_string();
                value = &value[&key];
                path.0.push(Segment::Key(key.into()));
            }
        }
    }
    (path, value)
}

/// What is wrong, with paths from the value that has the error.
pub(super) fn issues(error: &ValidationError<'_>) -> Vec<Issue> {
    let at_key = |message, key: &str| Issue::new(message).at(Segment::Key(key.into()));
    let message = match (error.kind(), error.instance().as_ref()) {
        (Cause::Required { property: Value::String(key) }, _) => {
            return vec![at_key("is missing", key)];
        }
        (
            Cause::AdditionalProperties { unexpected }
            | Cause::UnevaluatedProperties { unexpected },
            _,
        ) => {
            return unexpected
                .iter()
                .map(|key| at_key("is not a known field; remove it", key))
                .collect();
        }
        // jsonschema's own message quotes the string, and a small model would copy it.
        (&Cause::MaxLength { limit }, Value::String(text)) => {
            let len = Len { min: 0, max: limit as usize };
            len.complaint(text.chars().count(), ["character", "characters"])
        }
        (_, Value::Object(_)) => error.masked_with("the object").to_string(),
        (_, Value::Array(_)) => error.masked_with("the list").to_string(),
        (_, scalar) => error.masked_with(excerpt(&scalar.to_string())).to_string(),
    };
    vec![shortened(&message)]
}

pub(super) fn shortened(message: &str) -> Issue {
    Issue::new(message.chars().take(MESSAGE_CHARS).collect::<String>())
}
