//! Walks JSON of any depth without recursion.

use serde_json::Value;

/// As many lists and objects inside each other as serde_json reads from text.
pub(super) const DEEPEST: usize = 127;

pub(super) fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let entries = value.as_object().into_iter().flat_map(|entries| entries.values());
    value.as_array().into_iter().flatten().chain(entries)
}

/// Every value in `root`, with how many lists and objects deep it goes.
pub(super) fn values(root: &Value) -> impl Iterator<Item = (&Value, usize)> {
    let mut pending = vec![(root, 0)];
    std::iter::from_fn(move || {
        let (value, outer) = pending.pop()?;
        pending.extend(children(value).map(|child| (child, outer + 1)));
        Some((value, outer + usize::from(value.is_array() || value.is_object())))
    })
}

pub(super) fn exceeds(value: &Value, levels: usize) -> bool {
    values(value).any(|(_, depth)| depth > levels)
}

/// Drops a value of any depth. Its own `drop` would take stack for each level.
pub(super) fn drop_flat(value: Value) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => pending.extend(entries.into_values()),
            _ => {}
        }
    }
}
