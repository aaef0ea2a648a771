//! What a user put in a schema, whatever its layout. It tells whether a stored schema still applies.

use std::collections::BTreeSet;

use serde_json::Value;

/// The keywords whose value is a rule.
const RULES: [&str; 9] = [
    "type",
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
];

#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// The names of fields and of options.
    pub words: BTreeSet<&'a str>,
    /// The lines of all descriptions.
    pub lines: BTreeSet<&'a str>,
    /// Each rule's keyword, with its value as JSON.
    pub rules: BTreeSet<(&'a str, String)>,
}

impl<'a> Outline<'a> {
    pub fn of(schema: &'a Value) -> Self {
        let (mut outline, mut nodes) = (Self::default(), vec![schema]);
        while let Some(node) = nodes.pop() {
            for (keyword, value) in node.as_object().into_iter().flatten() {
                let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                let entries = value.as_object().into_iter().flatten();
                match keyword.as_str() {
                    "description" => {
                        outline.lines.extend(value.as_str().unwrap_or_default().lines())
                    }
                    "enum" | "const" | "required" => {
                        outline.words.extend(items.iter().filter_map(Value::as_str))
                    }
                    "properties" => entries.for_each(|(name, field)| {
                        outline.words.insert(name);
                        nodes.push(field);
                    }),
                    "$defs" | "definitions" => {
                        nodes.extend(entries.map(|(_, definition)| definition))
                    }
                    "items"
                    | "prefixItems"
                    | "additionalProperties"
                    | "propertyNames"
                    | "anyOf"
                    | "oneOf"
                    | "allOf" => nodes.extend(items),
                    rule if RULES.contains(&rule) => {
                        outline.rules.extend(items.iter().map(|item| (rule, item.to_string())))
                    }
                    _ => {}
                }
            }
        }
        outline
    }
}

/// Whether `now` is the type that `before` was, give or take descriptions, optional fields and options.
pub(crate) fn has_only_grown(before: &Value, now: &Value) -> bool {
    let required = |schema: &Value| schema["required"].as_array().cloned().unwrap_or_default();
    let (was, is, was_required) = (Outline::of(before), Outline::of(now), required(before));
    was.words.is_subset(&is.words)
        && was.rules.is_subset(&is.rules)
        && before.get("type").zip(now.get("type")).is_none_or(|(was, is)| was == is)
        && required(now).iter().all(|field| was_required.contains(field))
}
