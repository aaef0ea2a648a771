//! What a user put in a schema, whatever its layout. It tells whether a stored schema still applies.

use std::collections::BTreeSet;

use serde_json::Value;

const SUBSCHEMAS: [&str; 7] =
    ["items", "prefixItems", "additionalProperties", "propertyNames", "anyOf", "oneOf", "allOf"];

/// Each line and rule comes after the name of the nearest field that holds it.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub fields: BTreeSet<&'a str>,
    /// The other names in it: options, and required keys.
    pub words: BTreeSet<&'a str>,
    /// The lines of its descriptions.
    pub lines: BTreeSet<(&'a str, &'a str)>,
    /// Its types, formats, patterns and bounds, each as a keyword and its JSON.
    pub rules: BTreeSet<(&'a str, &'a str, String)>,
}

impl<'a> Outline<'a> {
    /// What stands under a name that is not `is_field` counts as its parent's.
    pub fn of(schema: &'a Value, is_field: impl Fn(&str) -> bool) -> Self {
        let (mut outline, mut nodes, mut followed) =
            (Self::default(), vec![("", schema)], BTreeSet::new());
        while let Some((field, node)) = nodes.pop() {
            for (keyword, value) in node.as_object().into_iter().flatten() {
                let items =
                    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
                let text = value.as_str().unwrap_or_default();
                match keyword.as_str() {
                    "title" if node.get("description").is_some() => {}
                    // A tuple's length is no rule of the user's.
                    "minItems" | "maxItems" if node.get("prefixItems").is_some() => {}
                    "description" | "title" => {
                        outline.lines.extend(text.lines().map(|line| (field, line)))
                    }
                    "enum" | "const" | "required" => {
                        outline.words.extend(items.filter_map(Value::as_str))
                    }
                    "properties" => {
                        value.as_object().into_iter().flatten().for_each(|(name, inner)| {
                            outline.fields.insert(name);
                            nodes.push((if is_field(name) { name } else { field }, inner));
                        })
                    }
                    "$ref" if followed.insert((field, text)) => nodes.extend(
                        schema.pointer(text.trim_start_matches('#')).map(|target| (field, target)),
                    ),
                    inner if SUBSCHEMAS.contains(&inner) => {
                        nodes.extend(items.map(|item| (field, item)))
                    }
                    rule if matches!(rule, "type" | "format" | "pattern")
                        || (value.is_number() && rule != "default") =>
                    {
                        outline.rules.extend(items.map(|item| (field, rule, item.to_string())))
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
    let ([was, is], was_required) =
        ([before, now].map(|schema| Outline::of(schema, |_| true)), required(before));
    was.words.union(&was.fields).all(|name| is.words.contains(name) || is.fields.contains(name))
        && was.rules.is_subset(&is.rules)
        && before.get("type").zip(now.get("type")).is_none_or(|(was, is)| was == is)
        && required(now).iter().all(|field| was_required.contains(field))
}
