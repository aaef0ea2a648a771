//! The part of JSON Schema that each vendor takes.

use serde_json::Value;

use super::{Verdict, known_fields, list, text};

const FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

fn members<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    schema[keyword].as_object().into_iter().flatten()
}

/// The schemas directly inside one, other than its properties and definitions.
fn parts(schema: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["anyOf", "oneOf", "allOf", "prefixItems"].map(|keyword| list(&schema[keyword]));
    let values = Some(&schema["additionalProperties"]).filter(|values| values.is_object());
    lists.into_iter().flatten().chain(schema.get("items")).chain(values)
}

/// A schema and every schema inside it.
fn nodes(schema: &Value) -> Vec<&Value> {
    let named = members(schema, "properties").chain(members(schema, "$defs"));
    let inside = parts(schema).chain(named.map(|(_, schema)| schema));
    [schema].into_iter().chain(inside.flat_map(nodes)).collect()
}

fn is_required(object: &Value, name: &str) -> bool {
    list(&object["required"]).iter().any(|required| required == name)
}

fn is(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || list(&schema["type"]).iter().any(|one| one == kind)
}

fn target<'a>(root: &'a Value, node: &Value) -> Result<Option<&'a Value>, String> {
    let Some(reference) = node["$ref"].as_str() else { return Ok(None) };
    let found = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer));
    found.map(Some).ok_or(format!("{reference} leads nowhere"))
}

/// Whether references lead in a circle, going through optional properties or not.
fn recurses(root: &Value, node: &Value, through_optional: bool, depth: usize) -> bool {
    let properties = members(node, "properties")
        .filter(|(name, _)| through_optional || is_required(node, name))
        .map(|(_, property)| property);
    let mut inside = parts(node).chain(properties).chain(target(root, node).ok().flatten());
    depth > 100 || inside.any(|next| recurses(root, next, through_optional, depth + 1))
}

fn nesting(schema: &Value) -> usize {
    let inside = parts(schema).chain(members(schema, "properties").map(|(_, schema)| schema));
    usize::from(is(schema, "object")) + inside.map(nesting).max().unwrap_or(0)
}

/// What OpenAI and Anthropic both ask of each part of a strict schema.
fn closed(root: &Value, node: &Value, keywords: &str, formats: &[&str]) -> Verdict {
    let typed = ["type", "anyOf", "allOf", "$ref", "enum", "const"];
    require!(typed.iter().any(|keyword| node.get(keyword).is_some()), "{node} has no type");
    let common = "type title description default properties required additionalProperties items \
                  anyOf enum const $defs $ref pattern format minItems";
    known_fields(node, &format!("{common} {keywords}"))?;
    target(root, node)?;
    require!(!is(node, "object") || node["additionalProperties"] == false, "{node} is open");
    require!(!is(node, "array") || node["items"].is_object(), "{node} has no items");
    let format = node["format"].as_str();
    let known = |format| FORMATS.contains(&format) || formats.contains(&format);
    require!(format.is_none_or(known), "unknown format in {node}");
    Ok(())
}

pub fn openai(root: &Value) -> Verdict {
    require!(root["type"] == "object" && root.get("anyOf").is_none(), "the root must be an object");
    let nodes = nodes(root);
    for node in &nodes {
        let bounds = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength \
                      maxLength maxItems";
        closed(root, node, bounds, &[])?;
        if node.get("$ref").is_some() {
            known_fields(node, "$ref")?;
        }
        for (name, _) in members(node, "properties") {
            require!(is_required(node, name), "{name} must be required");
        }
        require!(nesting(node) <= 10, "more than 10 levels of nesting");
    }
    let properties = nodes.iter().flat_map(|node| members(node, "properties")).count();
    require!(properties <= 5000, "more than 5000 properties");
    let values = nodes.iter().flat_map(|node| list(&node["enum"])).count();
    require!(values <= 1000, "more than 1000 enum values");
    Ok(())
}

/// The limits are on the sum over a request's format and strict tools.
pub fn anthropic(roots: &[&Value]) -> Verdict {
    let (mut optional, mut unions) = (0, 0);
    for root in roots {
        require!(!recurses(root, root, true, 0), "recursive schemas are not supported");
        for node in nodes(root) {
            closed(root, node, "allOf", &["uri"])?;
            require!(node["minItems"].as_u64().unwrap_or(0) <= 1, "minItems must be 0 or 1");
            if node.get("anyOf").is_some() {
                known_fields(node, "anyOf title description default $defs")?;
            }
            let pattern = text(&node["pattern"]);
            let refused = ["(?=", "(?!", "(?<", r"\b", r"\1"];
            require!(!refused.iter().any(|part| pattern.contains(part)), "bad pattern {pattern}");
            for (name, property) in members(node, "properties") {
                optional += usize::from(!is_required(node, name));
                unions += usize::from(property["anyOf"].is_array() || property["type"].is_array());
            }
        }
    }
    require!(optional <= 24, "too many optional parameters");
    require!(unions <= 16, "too many parameters with union types");
    Ok(())
}

pub fn gemini(root: &Value) -> Verdict {
    require!(!recurses(root, root, false, 0), "a cycle must pass through an optional property");
    for node in nodes(root) {
        if target(root, node)?.is_some() {
            known_fields(node, "$ref $defs $id $anchor")?;
        }
        let scalar = |value: &Value| value.is_string() || value.is_number();
        require!(list(&node["enum"]).iter().all(scalar), "enums hold strings or numbers: {node}");
    }
    Ok(())
}

pub fn llama_cpp(root: &Value) -> Verdict {
    for node in nodes(root) {
        require!(node.is_object(), "boolean schemas are not supported");
        require!(node["enum"].as_array().is_none_or(|all| !all.is_empty()), "an enum is empty");
        require!(node["$ref"] != "#", "a reference must start with #/");
        target(root, node)?;
        let anchored = |pattern: &str| pattern.starts_with('^') && pattern.ends_with('$');
        require!(node["pattern"].as_str().is_none_or(anchored), "unanchored pattern in {node}");
    }
    Ok(())
}
