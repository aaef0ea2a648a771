//! What each provider accepts, from its documentation and apart from the library's own table.

use serde_json::Value;
use typed_output::__private::Placement;
use typed_output::Dialect;

const EVERYWHERE: &str =
    "type description properties required additionalProperties items anyOf enum";

/// Panics if the provider would refuse `root`, ignore a part of it, or bend a value to fit it.
pub fn check(root: &Value, dialect: Dialect, placement: Placement) {
    use Dialect::*;
    let is_ollama_tool = (dialect, placement) == (Ollama, Placement::Tool);
    let is_strict = matches!(dialect, OpenAi | Azure | Anthropic);
    let is_llama_cpp = matches!(dialect, LlamaCpp | Ollama) && !is_ollama_tool;
    let keywords = match dialect {
        _ if is_ollama_tool => "",
        Gemini | Llguidance => "$ref $defs prefixItems",
        _ => "$ref $defs",
    };
    let nodes = nodes(root);
    let expect =
        |holds: bool, what: &str| assert!(holds, "{dialect:?} {placement:?}: {what} in {root}");
    expect(
        root["type"] == "object" || !(is_strict || placement == Placement::Tool),
        "no object root",
    );
    for node in &nodes {
        let has = |keyword| node.get(keyword).is_some();
        expect(node.is_object(), "a boolean schema");
        for keyword in keys(node) {
            expect(
                EVERYWHERE.split(' ').chain(keywords.split(' ')).any(|known| known == keyword),
                keyword,
            );
        }
        if let Some(pointer) = node["$ref"].as_str() {
            expect(pointer.starts_with("#/") && root.pointer(&pointer[1..]).is_some(), pointer);
            let most = if matches!(dialect, OpenAi | Azure | Gemini) {
                1
            } else {
                1 + usize::from(has("description"))
            };
            expect(keys(node).len() == most, "a keyword beside $ref");
        }
        expect(!has("anyOf") || !(has("type") || has("properties")), "a type beside anyOf");
        expect(
            has("type") || has("anyOf") || has("$ref") || !(is_strict || is_llama_cpp),
            "no type",
        );
        if is_strict {
            expect(
                node["type"] != "object"
                    || (node["additionalProperties"] == false && has("properties")),
                "an open object",
            );
            expect(node["type"] != "array" || has("items"), "a list without items");
        }
        expect(optionals(node) == 0 || !matches!(dialect, OpenAi | Azure), "an optional property");
        expect(has("enum") || !node["type"].to_string().contains("integer"), "an integer");
    }
    if dialect == Anthropic {
        let is_union = |node: &&&Value| node.get("anyOf").is_some() || node["type"].is_array();
        expect(nodes.iter().filter(is_union).count() <= 16, "too many unions");
        expect(nodes.iter().map(|node| optionals(node)).sum::<usize>() <= 24, "too many optionals");
    }
    match dialect {
        Anthropic => expect(!recurs(root, root, &[], false), "recursion"),
        Gemini => expect(!recurs(root, root, &[], true), "required recursion"),
        _ => {}
    }
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().into_iter().flat_map(|object| object.keys()).map(String::as_str).collect()
}

fn is_required(node: &Value, key: &str) -> bool {
    node["required"].as_array().is_some_and(|keys| keys.contains(&key.into()))
}

fn optionals(node: &Value) -> usize {
    keys(&node["properties"]).into_iter().filter(|key| !is_required(node, key)).count()
}

fn children(node: &Value, only_required: bool) -> Vec<&Value> {
    let properties = keys(&node["properties"])
        .into_iter()
        .filter(|key| !only_required || is_required(node, key));
    properties
        .map(|key| &node["properties"][key])
        .chain(["anyOf", "prefixItems"].iter().filter_map(|key| node[key].as_array()).flatten())
        .chain(node.get("items"))
        .chain(node.get("additionalProperties").filter(|rest| rest.is_object() && !only_required))
        .collect()
}

fn nodes(node: &Value) -> Vec<&Value> {
    let definitions = keys(&node["$defs"]).into_iter().map(|name| &node["$defs"][name]);
    definitions.chain(children(node, false)).flat_map(nodes).chain([node]).collect()
}

fn recurs(root: &Value, node: &Value, open: &[&str], only_required: bool) -> bool {
    let Some(pointer) = node["$ref"].as_str() else {
        return children(node, only_required)
            .iter()
            .any(|child| recurs(root, child, open, only_required));
    };
    let target = root.pointer(&pointer[1..]).unwrap();
    open.contains(&pointer) || recurs(root, target, &[open, &[pointer]].concat(), only_required)
}
