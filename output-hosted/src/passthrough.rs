//! Merges the user's vendor-specific fields into a request's body.

use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

pub(super) fn apply(body: Vec<u8>, extra: &Map<String, Value>) -> serde_json::Result<Vec<u8>> {
    if extra.is_empty() { Ok(body) } else { serde_json::to_vec(&merge(&body, extra)?) }
}

/// What `extra` does not name keeps its bytes, as schemas and signed turns must.
fn merge(
    object: &[u8],
    extra: &Map<String, Value>,
) -> serde_json::Result<IndexMap<String, Box<RawValue>>> {
    let mut fields: IndexMap<String, Box<RawValue>> = serde_json::from_slice(object)?;
    for (name, value) in extra {
        let merged = match (fields.get(name).map(|old| old.get()), value) {
            (Some(old), Value::Object(more)) if old.starts_with('{') => {
                to_raw_value(&merge(old.as_bytes(), more)?)
            }
            _ => to_raw_value(value),
        };
        fields.insert(name.clone(), merged?);
    }
    Ok(fields)
}
