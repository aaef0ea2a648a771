//! Limits on a schema's depth, since jsonschema takes stack for each level.

use std::collections::HashMap;

use serde_json::Value;

/// As many lists and objects inside each other as serde_json reads from text.
const DEEPEST: usize = 127;

/// The keywords whose subschemas apply to the same value as their parent.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

/// The schema, if it is within the limits.
pub(super) fn checked(schema: Value) -> Result<Value, String> {
    if values(&schema).any(|(_, depth)| depth > DEEPEST) {
        drop_flat(schema);
        return Err(format!("it is nested more than {DEEPEST} levels deep"));
    }
    let named = values(&schema).filter_map(|(node, _)| {
        Some((node["$anchor"].as_str().or(node["$id"].as_str())?.trim_start_matches('#'), node))
    });
    let mut chains = Chains { root: &schema, named: named.collect(), known: HashMap::new() };
    if values(&schema).any(|(node, _)| node["$ref"].is_string() && chains.from(node, 0) > DEEPEST) {
        return Err(format!(
            "more than {DEEPEST} references and unions in a row lead to one value"
        ));
    }
    Ok(schema)
}

/// Every value in `root`, with how many lists and objects deep it goes.
pub(super) fn values(root: &Value) -> impl Iterator<Item = (&Value, usize)> {
    let mut pending = vec![(root, 0)];
    std::iter::from_fn(move || {
        let (value, outer) = pending.pop()?;
        match value {
            Value::Array(items) => pending.extend(items.iter().map(|item| (item, outer + 1))),
            Value::Object(entries) => {
                pending.extend(entries.values().map(|item| (item, outer + 1)))
            }
            _ => return Some((value, outer)),
        }
        Some((value, outer + 1))
    })
}

/// Drops a value of any depth. Its own `drop` would take stack for each level.
fn drop_flat(value: Value) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => pending.extend(entries.into_values()),
            _ => {}
        }
    }
}

struct Chains<'s> {
    root: &'s Value,
    named: HashMap<&'s str, &'s Value>,
    known: HashMap<*const Value, usize>,
}

impl<'s> Chains<'s> {
    /// The most steps from `node` that stay on one value. A circle counts once.
    fn from(&mut self, node: &'s Value, taken: usize) -> usize {
        match self.known.get(&std::ptr::from_ref(node)) {
            Some(&steps) => return steps,
            None if taken > DEEPEST => return 0,
            None => self.known.insert(node, 0),
        };
        let name = node["$ref"].as_str().map(|name| name.trim_start_matches('#'));
        let target =
            name.and_then(|name| self.root.pointer(name).or(self.named.get(name).copied()));
        let inner = IN_PLACE.iter().filter_map(|keyword| node.get(keyword));
        let inner =
            inner.flat_map(|inner| inner.as_array().map_or(std::slice::from_ref(inner), |all| all));
        let steps =
            inner.chain(target).map(|next| 1 + self.from(next, taken + 1)).max().unwrap_or(0);
        self.known.insert(node, steps);
        steps
    }
}
