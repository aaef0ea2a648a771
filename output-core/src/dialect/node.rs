//! Questions about one node of a normal schema.

use serde_json::{Map, Value};

pub(super) type Node = Map<String, Value>;

/// The keywords that hold one schema, and those that hold several.
const SINGLE: [&str; 2] = ["items", "additionalProperties"];
const SEVERAL: [&str; 3] = ["properties", "prefixItems", "anyOf"];

pub(super) fn is(node: &Value, name: &str) -> bool {
    node["type"] == name
}

/// The names under `type`.
pub(super) fn types(names: &Value) -> impl Iterator<Item = &str> {
    list(names).iter().chain([names]).filter_map(Value::as_str)
}

pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|n| n.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Whether each value of the type `name` is also one of the type `wider`.
pub(super) fn is_within(name: &str, wider: &str) -> bool {
    name == wider || (name, wider) == ("integer", "number")
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(super) fn required(node: &Value) -> std::collections::HashSet<&str> {
    list(&node["required"]).iter().filter_map(Value::as_str).collect()
}

/// Whether a value of any type will do.
pub(super) fn is_any(node: &Value) -> bool {
    node.is_object() && ["type", "anyOf", "$ref"].iter().all(|keyword| node.get(keyword).is_none())
}

pub(super) fn is_map(node: &Value) -> bool {
    is(node, "object") && node.get("properties").is_none()
}

pub(super) fn is_tuple(node: &Value) -> bool {
    node.get("prefixItems").is_some()
}

/// The name of the definition that a node refers to.
pub(super) fn target(node: &Value) -> Option<&str> {
    node["$ref"].as_str()?.strip_prefix("#/$defs/")
}

/// The schemas directly inside a node, without its definitions.
pub(super) fn children(node: &Value) -> impl Iterator<Item = &Value> {
    let several = SEVERAL.iter().flat_map(|keyword| {
        list(&node[keyword]).iter().chain(entries(&node[keyword]).map(|(_, child)| child))
    });
    several.chain(SINGLE.iter().map(|keyword| &node[keyword])).filter(|child| child.is_object())
}

/// Like [`children`], with the step to each as a reader of paths would write it.
pub(super) fn children_mut(node: &mut Value) -> Vec<(String, &mut Value)> {
    let mut found = Vec::new();
    for (keyword, value) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("items", item) => found.push(("[]".into(), item)),
            ("additionalProperties", rest @ Value::Object(_)) => found.push((".*".into(), rest)),
            ("properties", Value::Object(all)) => {
                found.extend(all.iter_mut().map(|(key, child)| (format!(".{key}"), child)));
            }
            ("prefixItems", Value::Array(all)) => {
                found.extend(
                    all.iter_mut().enumerate().map(|(at, child)| (format!("[{at}]"), child)),
                );
            }
            ("anyOf", Value::Array(all)) => {
                found.extend(all.iter_mut().map(|child| (String::new(), child)));
            }
            _ => {}
        }
    }
    found
}

pub(super) fn take(node: &mut Value, keyword: &str) -> Option<Value> {
    node.as_object_mut()?.shift_remove(keyword)
}

/// Adds a line to the end of a node's description.
pub(super) fn describe(node: &mut Value, line: &str) {
    let Some(node) = node.as_object_mut().filter(|_| !line.is_empty()) else { return };
    match node.get_mut("description") {
        Some(Value::String(text)) => text.extend(["\n", line]),
        _ => _ = node.shift_insert(0, "description".into(), line.into()),
    }
}

/// How many JSON values are in `value`.
pub(super) fn weight(value: &Value) -> usize {
    1 + list(value).iter().chain(entries(value).map(|(_, inner)| inner)).map(weight).sum::<usize>()
}
