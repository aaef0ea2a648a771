//! Changes to a schema that stays as its author wrote it.

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::Value;

use super::words;
use crate::schema::{Node, Rule, Type};
use crate::shape::{WRAPPER, written};

fn each_node(mut schema: Schema, change: impl FnMut(&mut Schema) + Clone) -> Schema {
    RecursiveTransform(change).transform(&mut schema);
    schema
}

fn add_line(node: &mut Schema, line: &str) {
    match node.get_mut("description") {
        Some(Value::String(text)) => text.extend(["\n", line]),
        _ => _ = node.ensure_object().shift_insert(0, "description".into(), line.into()),
    }
}

/// Says how each date and time is written. Left to guess, a model copies the form of its input.
pub(super) fn for_prompt(mut schema: Schema) -> Schema {
    schema.ensure_object().shift_remove("$schema");
    each_node(schema, |node| {
        let form = |keyword: &str| written::form(node.get(keyword)?.as_str()?);
        if let Some(form) = form("format").or_else(|| form("pattern")) {
            add_line(node, &words::sentences(&[form.into()]));
        }
    })
}

/// Moves every rule into its node's description.
pub(super) fn rules_in_words(schema: Schema) -> Schema {
    each_node(schema, |node| {
        let keywords = node.as_object().into_iter().flat_map(|keywords| keywords.keys());
        // Without `patternProperties`, an object could be left with no key that it takes.
        let (keywords, rules): (Vec<_>, Vec<_>) = (keywords
            .filter(|key| *key != "patternProperties"))
        .filter_map(|key| Some((key.clone(), Rule::parse(node.as_value(), key)?)))
        .unzip();
        keywords.iter().for_each(|keyword| _ = node.ensure_object().shift_remove(keyword));
        let mut phrases = words::rules(&rules);
        let types = match node.get_mut("type") {
            Some(Value::Array(names)) => names,
            name => name.map(std::slice::from_mut).unwrap_or_default(),
        };
        if !types.contains(&"number".into())
            && let Some(name) = types.iter_mut().find(|name| *name == "integer")
        {
            *name = "number".into();
            phrases.insert(0, words::WHOLE.into());
        }
        if !phrases.is_empty() {
            add_line(node, &words::sentences(&phrases));
        }
    })
}

/// The schema, under the one key of an object if it is to be `wrapped`.
pub(super) fn wrapped_if(wrapped: bool, schema: &Schema) -> Schema {
    if !wrapped {
        return schema.clone();
    }
    let mut inner = each_node(schema.clone(), |node| {
        if let Some(Value::String(pointer)) = node.get_mut("$ref")
            && (pointer == "#" || pointer.starts_with("#/"))
            && !pointer.starts_with("#/$defs/")
            && !pointer.starts_with("#/definitions/")
        {
            pointer.insert_str(1, &format!("/properties/{WRAPPER}"));
        }
    });
    let mut inner = std::mem::take(inner.ensure_object());
    let outer = ["$schema", "$id", "$defs", "definitions"].map(|key| inner.shift_remove_entry(key));
    let root = Node::record([(WRAPPER, Node::of(Type::Verbatim(inner.into())))]).to_json();
    let mut root = Schema::try_from(root).unwrap_or_default();
    root.ensure_object().extend(outer.into_iter().flatten());
    root
}
