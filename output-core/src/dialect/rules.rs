//! Moves rules into descriptions. A grammar that enforced one would cut or pad the model's value to fit.

use serde_json::{Value, json};

use super::node::{self, Node, entries, is_any, take, types};
use super::profile::Profile;
use super::words;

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
    keeps_range: bool,
}

pub(super) fn divide(root: &mut Value, keeps_range: bool, profile: &Profile) -> Division {
    let mut division = Division { keeps_range, ..Division::default() };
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
        let has_type = |name| types(&node["type"]).any(|own| own == name);
        let is_integer = has_type("integer");
        let keeps_range = self.keeps_range && is_integer;
        let keeps_enum = profile.enums.iter().copied().any(has_type);
        let (sent, left): (Node, Node) = entries(node)
            .filter(|(keyword, _)| !STRUCTURE.contains(&keyword.as_str()))
            .map(|(keyword, value)| (keyword.clone(), value.clone()))
            .partition(|(keyword, value)| match keyword.as_str() {
                "enum" => keeps_enum,
                "minimum" | "maximum" => {
                    keeps_range && value.as_f64().is_some_and(|bound| bound.abs() <= LARGEST_EXACT)
                }
                _ => false,
            });
        left.keys().for_each(|keyword| _ = take(node, keyword));
        // Under `integer`, a grammar would end 3.5 at its 3.
        let is_widened = is_integer && sent.is_empty();
        if is_widened {
            let is_nullable = node["type"].is_array();
            node["type"] = if is_nullable { json!(["number", "null"]) } else { json!("number") };
        }
        if profile.gbnf
            && let Some(Value::Array(mut items)) = take(node, "prefixItems")
        {
            items.extend(take(node, "items"));
            items.dedup();
            node["items"] = super::merge::any_of(items);
        }
        let [sent, mut left] = [sent, left].map(words::rules);
        left.splice(..0, is_widened.then(|| "a whole number".into()));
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
