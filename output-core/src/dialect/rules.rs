//! Keeps the rules that a provider enforces, and moves the others into descriptions.

use serde_json::{Value, json};

use super::node::{self, Node, entries, is_any, take, types};
use super::profile::Profile;
use super::{LENGTH_MARGIN, pattern, words};

const STRUCTURE: [&str; 10] = [
    "description",
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "prefixItems",
    "anyOf",
    "$ref",
    "$defs",
];

/// Past this, a provider that reads numbers as doubles would move a bound. llguidance overflows on
/// `i64::MIN`.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

/// Each rule in words, under who enforces it.
#[derive(Clone, Debug, Default)]
pub(super) struct Division {
    pub provider: Vec<String>,
    pub reader: Vec<String>,
}

pub(super) fn divide(root: &mut Value, profile: &Profile) -> Division {
    let mut division = Division::default();
    division.node(root, "", profile);
    for (name, definition) in
        root.get_mut("$defs").and_then(Value::as_object_mut).into_iter().flatten()
    {
        division.node(definition, name, profile);
    }
    division
}

impl Division {
    fn node(&mut self, node: &mut Value, path: &str, profile: &Profile) {
        let notes = words::notes(take(node, "default"), take(node, "examples"));
        let (mut sent, mut left, mut wire) = (Node::new(), Node::new(), Node::new());
        for (keyword, value) in
            entries(node).filter(|(keyword, _)| !STRUCTURE.contains(&keyword.as_str()))
        {
            let on_wire = on_wire(node, keyword, value, profile);
            let is_enforced = on_wire.is_some() && keyword != "maxLength";
            if is_enforced { &mut sent } else { &mut left }.insert(keyword.clone(), value.clone());
            wire.extend(on_wire.map(|value| (keyword.clone(), value)));
        }
        if let Some(node) = node.as_object_mut() {
            node.retain(|keyword, _| {
                STRUCTURE.contains(&keyword.as_str()) || wire.contains_key(keyword)
            });
            node.extend(wire);
        }
        let [sent, left] = [sent, left].map(words::rules);
        let sentences: Vec<_> =
            left.iter().chain(&notes).map(|rule| words::sentence(rule)).collect();
        node::describe(node, &sentences.join(" "));
        let place = Some(path.trim_start_matches('.')).filter(|path| !path.is_empty());
        let placed = |rule| format!("{}: {rule}", place.unwrap_or("the value"));
        self.provider.extend(sent.into_iter().map(placed));
        self.reader.extend(left.into_iter().map(placed));

        for (step, child) in node::children_mut(node) {
            self.node(child, &format!("{path}{step}"), profile);
        }
        if profile.gbnf && is_any(node) {
            node["type"] = json!(["string", "number", "boolean", "null", "array", "object"]);
        }
        if profile.bare_references
            && node.get("description").is_some()
            && let Some(pointer) = take(node, "$ref")
        {
            node["anyOf"] = json!([{ "$ref": pointer }]);
        }
    }
}

/// What is sent for a rule, if anything.
fn on_wire(node: &Value, keyword: &str, value: &Value, profile: &Profile) -> Option<Value> {
    let has_type = |name| types(&node["type"]).any(|own| own == name);
    let yields_to = |others: &[&str]| {
        let is_sent = |other: &&str| {
            node.get(other).is_some_and(|value| on_wire(node, other, value, profile).is_some())
        };
        profile.gbnf && others.iter().any(is_sent)
    };
    let count = |margin: usize| {
        let count = value.as_u64()?.saturating_add(margin as u64);
        (count <= profile.largest_count).then(|| count.into())
    };
    let is_sent = match keyword {
        _ if is_any(node) => false,
        "enum" => profile.enums.iter().copied().any(has_type),
        _ if yields_to(&["enum"]) => false,
        "pattern" => return pattern::lower(value.as_str()?, profile).map(Value::from),
        "format" => profile.formats.concat().contains(&value.as_str()?) && !yields_to(&["pattern"]),
        _ if !profile.bounds.iter().any(|group| group.contains(&keyword)) => false,
        "minLength" | "maxLength" if yields_to(&["pattern", "format"]) => false,
        "maxLength" => return count(LENGTH_MARGIN),
        "minLength" | "minItems" | "maxItems" => return count(0),
        _ if profile.gbnf && !(has_type("integer") && value.is_i64()) => false,
        _ => !has_type("integer") || value.as_f64()?.abs() <= LARGEST_EXACT,
    };
    is_sent.then(|| value.clone())
}
