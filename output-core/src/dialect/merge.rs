//! Makes one normal node of two that must both hold, since providers take no `allOf`.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Fitted;
use super::node::{self, entries, is, is_within, list, take, type_of, types};
use super::normal::{DEEPEST, Normalizer, TOO_DEEP};

/// The keywords that apply to one type only.
const BY_TYPE: [(&str, &str); 4] = [
    ("string", "minLength maxLength pattern format"),
    ("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
    ("array", "items prefixItems minItems maxItems uniqueItems contains minContains maxContains"),
    (
        "object",
        "properties required additionalProperties propertyNames patternProperties minProperties maxProperties",
    ),
];

impl Normalizer<'_> {
    pub fn merge(&mut self, first: Value, second: Value, depth: usize) -> Fitted<Value> {
        let only_annotates = |node: &Value| {
            entries(node)
                .all(|(keyword, _)| ["description", "default", "examples"].contains(&&**keyword))
        };
        if first == false || second == false {
            return Ok(false.into());
        } else if only_annotates(&first) {
            return Ok(described(second, &first));
        } else if only_annotates(&second) {
            return Ok(described(first, &second));
        } else if depth > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        let (mut first, mut second) = (self.resolved(first, depth)?, self.resolved(second, depth)?);
        if first.get("anyOf").is_none() && second.get("anyOf").is_none() {
            return self.merge_plain(first, second, depth + 1).map(settle);
        }
        let notes = [&mut second, &mut first]
            .map(|node| json!({ "description": take(node, "description") }));
        let mut merged = Vec::new();
        for one in options(&first) {
            for other in options(&second) {
                self.budget.spend(one)?;
                self.budget.spend(other)?;
                merged.push(self.merge(one.clone(), other.clone(), depth + 1)?);
            }
        }
        Ok(notes.iter().fold(any_of(merged), described))
    }

    fn merge_plain(&mut self, mut first: Value, mut second: Value, depth: usize) -> Fitted<Value> {
        self.budget.spend(&first)?;
        if !first.is_object() || !second.is_object() {
            return Ok(false.into());
        }
        if first.get("properties").or(second.get("properties")).is_some() {
            first["properties"] = self.merge_properties(&first, &second, depth)?;
            take(&mut second, "properties");
        }
        for (keyword, theirs) in second.as_object_mut().map(std::mem::take).unwrap_or_default() {
            let ours = first[&keyword].take();
            let is_greater = theirs.as_f64() > ours.as_f64();
            first[&keyword] = match keyword.as_str() {
                _ if ours.is_null() || ours == theirs => theirs,
                "description" => [ours, theirs]
                    .iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join("\n")
                    .into(),
                "type" => common_types(&ours, &theirs),
                "required" => distinct([list(&ours), list(&theirs)].concat()).into(),
                "enum" => {
                    let allowed: HashSet<_> = list(&theirs).iter().collect();
                    list(&ours).iter().filter(|value| allowed.contains(value)).cloned().collect()
                }
                "items" | "additionalProperties" | "propertyNames" => {
                    self.merge(ours, theirs, depth)?
                }
                "default" | "examples" => ours,
                name if name.starts_with("min") || name == "exclusiveMinimum" => {
                    if is_greater {
                        theirs
                    } else {
                        ours
                    }
                }
                name if name.starts_with("max") || name == "exclusiveMaximum" => {
                    if is_greater {
                        ours
                    } else {
                        theirs
                    }
                }
                // Two patterns, say. The second is left to the reader.
                _ => {
                    let rest = [list(&first["allOf"]), &[json!({ &keyword: theirs })]].concat();
                    first["allOf"] = rest.into();
                    ours
                }
            };
        }
        Ok(first)
    }

    fn merge_properties(&mut self, first: &Value, second: &Value, depth: usize) -> Fitted<Value> {
        let mut merged = node::Node::new();
        for (key, _) in entries(&first["properties"]).chain(entries(&second["properties"])) {
            if !merged.contains_key(key) {
                let [one, other] = [first, second].map(|node| {
                    let own = node["properties"].get(key).or(node.get("additionalProperties"));
                    own.cloned().unwrap_or(json!({}))
                });
                self.budget.spend(&other)?;
                merged.insert(key.clone(), self.merge(one, other, depth)?);
            }
        }
        Ok(merged.into())
    }
}

fn options(node: &Value) -> &[Value] {
    node.get("anyOf").map_or(std::slice::from_ref(node), list)
}

fn common_types(ours: &Value, theirs: &Value) -> Value {
    let within = |a, b| types(a).filter(move |name| types(b).any(|wider| is_within(name, wider)));
    distinct(within(ours, theirs).chain(within(theirs, ours)).map(Value::from).collect()).into()
}

fn distinct(mut values: Vec<Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.clone()));
    values
}

/// `node`, with the description of `outer` before its own.
pub(super) fn described(mut node: Value, outer: &Value) -> Value {
    if let Some(text) = outer["description"].as_str() {
        let own = take(&mut node, "description").unwrap_or_default();
        node::describe(&mut node, text);
        node::describe(&mut node, own.as_str().unwrap_or_default());
    }
    node
}

pub(super) fn any_of(options: Vec<Value>) -> Value {
    let (mut flat, mut has_null) = (Vec::new(), false);
    for mut option in options {
        match entries(&option).count() == 1 && option.get("anyOf").is_some() {
            true => flat.append(option["anyOf"].as_array_mut().unwrap_or(&mut Vec::new())),
            false => flat.push(option),
        }
    }
    let null = json!({ "type": "null" });
    flat.retain(|option| {
        *option != false && (*option != null || !std::mem::replace(&mut has_null, true))
    });
    match flat.len() {
        0 => false.into(),
        1 => flat.remove(0),
        _ => Value::from_iter([("anyOf", flat)]),
    }
}

/// Gives a plain node the type that its keywords imply, and splits one that has several.
pub(super) fn settle(mut node: Value) -> Value {
    let has = |keywords: &[&str]| keywords.iter().any(|keyword| node.get(keyword).is_some());
    let names: Vec<&str> = match node.get("enum").map(list) {
        _ if has(&["type"]) => types(&node["type"]).collect(),
        Some(values) => values.iter().map(type_of).collect(),
        None if has(&["properties", "additionalProperties"]) => vec!["object"],
        None if has(&["items", "prefixItems"]) => vec!["array"],
        None => return node,
    };
    let names = distinct(names.into_iter().map(Value::from).collect());
    let is_nullable_scalar = matches!(&names[..], [name, null] | [null, name]
        if null == "null" && name != "object" && name != "array" && !has(&["enum"]));
    if names.len() == 1 || is_nullable_scalar {
        return narrowed(node, &names);
    }
    let note = json!({ "description": take(&mut node, "description") });
    described(any_of(names.chunks(1).map(|name| narrowed(node.clone(), name)).collect()), &note)
}

/// The node for values of these types only.
fn narrowed(mut node: Value, names: &[Value]) -> Value {
    node["type"] = if let [name] = names { name.clone() } else { names.into() };
    let names = || names.iter().filter_map(Value::as_str);
    for (owner, keywords) in BY_TYPE {
        if !names().any(|name| is_within(name, owner)) {
            keywords.split(' ').for_each(|keyword| _ = take(&mut node, keyword));
        }
    }
    if let Some(Value::Array(values)) = node.get_mut("enum") {
        values.retain(|value| names().any(|name| is_within(type_of(value), name)));
        if values.is_empty() {
            return false.into();
        } else if is(&node, "null") {
            take(&mut node, "enum");
        }
    }
    if is(&node, "object") {
        for key in list(&node["required"]).to_vec().iter().filter_map(Value::as_str) {
            if node["properties"].get(key).is_none() {
                node["properties"][key] =
                    node.get("additionalProperties").cloned().unwrap_or(json!({}));
            }
            if node["properties"][key] == false {
                return false.into();
            }
        }
    }
    node
}
