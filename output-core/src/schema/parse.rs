//! Reads any JSON Schema into a tree, which has one spelling of each thing.
//!
//! In the result, a reference or a union has no rules of its own. A keyword that is not named here
//! or by a [`Rule`] has no effect.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::limits::{Copies, DEEPEST, TOO_DEEP};
use super::merge::{Merge, is_whole, settled, union};
use super::rule::Rule;
use super::tree::{Node, Object, Others, Tree, Type};

const OBJECT_KEYWORDS: [&str; 4] =
    ["properties", "additionalProperties", "patternProperties", "required"];
const LIST_KEYWORDS: [&str; 2] = ["items", "prefixItems"];

pub(crate) struct Parsed {
    pub tree: Tree,
    /// Why a part of the schema could not be read. In the tree, that part takes any value.
    pub gap: Option<String>,
}

struct Parser<'s> {
    root: &'s Value,
    /// The name that each `$ref` was given, and the schema behind each name.
    names: HashMap<&'s str, String>,
    sources: HashMap<String, &'s Value>,
    copies: Copies,
    gap: Option<String>,
}

pub(crate) fn parse(schema: &Value) -> Parsed {
    let (names, sources) = Default::default();
    let mut parser = Parser { root: schema, names, sources, copies: Copies::of(schema), gap: None };
    let root = parser.node(schema, 0);
    let root = parser.resolved(root, 0);
    let (mut wanted, mut definitions) = (references(&root), IndexMap::new());
    while let Some(name) = wanted.pop() {
        if !definitions.contains_key(&name) {
            let definition = parser.definition(&name, 0);
            wanted.extend(references(&definition));
            definitions.insert(name, definition);
        }
    }
    definitions.sort_keys();
    Parsed { tree: Tree { root, definitions }, gap: parser.gap }
}

fn references(node: &Node) -> Vec<String> {
    match &node.of {
        Type::Ref(name) => vec![name.clone()],
        _ => node.children().into_iter().flat_map(references).collect(),
    }
}

impl<'s> Parser<'s> {
    fn skip(&mut self, why: impl Into<String>) -> Node {
        self.gap.get_or_insert_with(|| why.into());
        Node::default()
    }

    fn node(&mut self, source: &'s Value, depth: usize) -> Node {
        if depth > DEEPEST {
            return self.skip(TOO_DEEP);
        } else if *source == false || source["not"] == json!({}) || source["not"] == true {
            return Node::never();
        }
        let mut node = self.own_keywords(source, depth + 1);
        for (keyword, value) in entries(source) {
            let parts = match (keyword.as_str(), value) {
                ("$id", _) if std::ptr::eq(source, self.root) => continue,
                ("$id" | "$dynamicRef" | "$recursiveRef", _) => {
                    return self.skip(format!("the schema uses `{keyword}` inside it"));
                }
                ("$ref", Value::String(pointer)) => vec![self.reference(pointer)],
                ("const", _) => vec![choice(std::slice::from_ref(value))],
                ("enum", _) => vec![choice(items(value))],
                ("allOf", _) => self.nodes(items(value), depth + 1),
                ("anyOf", _) => vec![union(self.nodes(items(value), depth + 1))],
                ("oneOf", _) => vec![self.one_of(items(value), depth + 1)],
                _ => continue,
            };
            node = parts.into_iter().fold(node, |node, part| self.merge(node, part, depth + 1));
        }
        node.described(&description(source))
    }

    fn nodes(&mut self, sources: impl IntoIterator<Item = &'s Value>, depth: usize) -> Vec<Node> {
        sources.into_iter().map(|source| self.node(source, depth)).collect()
    }

    /// One option for each type that `source` names, or for the one that its keywords imply.
    fn own_keywords(&mut self, source: &'s Value, depth: usize) -> Node {
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| source.get(keyword).is_some());
        let names = items(&source["type"]).iter().chain([&source["type"]]);
        let mut names: IndexSet<_> = names.filter_map(Value::as_str).collect();
        let implied = names.is_empty();
        names.extend(implied.then(|| match (has(&OBJECT_KEYWORDS), has(&LIST_KEYWORDS)) {
            (true, _) => "object",
            (_, true) => "array",
            _ => "any",
        }));
        let options = names.into_iter().map(|name| {
            let node = match name {
                "null" => Node::of(Type::Null),
                "boolean" => Node::of(Type::Boolean),
                "integer" => Node::of(Type::Integer),
                "number" => Node::of(Type::Number),
                "string" => Node::of(Type::String),
                "array" => self.list(source, depth),
                "object" => self.object(source, depth),
                _ => Node::default(),
            };
            let rules = entries(source).filter_map(|(keyword, _)| Rule::parse(source, keyword));
            settled(Node { implied, ..node.with(rules) })
        });
        union(options.collect())
    }

    fn list(&mut self, source: &'s Value, depth: usize) -> Node {
        // Before 2020-12, a tuple's items were under `items`.
        let (prefix, rest) = match &source["items"] {
            Value::Array(prefix) => (&prefix[..], source.get("additionalItems")),
            _ => (items(&source["prefixItems"]), source.get("items")),
        };
        Node::list(self.nodes(prefix, depth), rest.map(|rest| self.node(rest, depth)))
    }

    fn object(&mut self, source: &'s Value, depth: usize) -> Node {
        let mut object = Object {
            is_map: source.get("properties").is_none(),
            required: required(source).collect(),
            ..Object::default()
        };
        for (key, property) in entries(&source["properties"]) {
            object.properties.insert(key.clone(), self.node(property, depth));
        }
        if let Some(names) = source.get("propertyNames") {
            let names = self.node(names, depth);
            object.keys = Some(self.merge(Node::of(Type::String), names, depth));
        }
        // A key that matches a pattern is undeclared too, so a dialect must not close the object to it.
        let others = entries(&source["patternProperties"]).map(|(_, schema)| schema);
        let others = self.nodes(others.chain(source.get("additionalProperties")), depth);
        object.others = if others.is_empty() { Others::Unstated } else { union(others).into() };
        object.into()
    }

    /// No provider has `oneOf`, so it becomes a union. Each option notes the keys that any of them
    /// requires, since a dialect that forced those keys would make several options fit.
    fn one_of(&mut self, sources: &'s [Value], depth: usize) -> Node {
        let deciding = Rule::Deciding(Arc::new(sources.iter().flat_map(required).collect()));
        let mut options = self.nodes(sources, depth);
        for option in options.iter_mut().filter(|option| matches!(option.of, Type::Object(_))) {
            option.rules.push(deciding.clone());
        }
        union(options)
    }

    fn reference(&mut self, pointer: &'s str) -> Node {
        if !self.names.contains_key(pointer) {
            let Some(source) = pointer.strip_prefix('#').and_then(|path| self.root.pointer(path))
            else {
                return self.skip(format!("the reference {pointer:?} is not a plain pointer"));
            };
            let base = pointer.rsplit_once('/').map_or("Root", |(_, last)| last);
            let mut name = base.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            while name.is_empty() || self.sources.contains_key(&name) {
                name += &format!("_{}", self.sources.len());
            }
            self.sources.insert(name.clone(), source);
            self.names.insert(pointer, name);
        }
        Node::of(Type::Ref(self.names[pointer].clone()))
    }

    fn definition(&mut self, name: &str, depth: usize) -> Node {
        let source = self.sources[name];
        match self.copies.spend(|| source) {
            Ok(()) => self.node(source, depth),
            Err(why) => self.skip(why),
        }
    }
}

impl Merge for Parser<'_> {
    fn resolved(&mut self, node: Node, depth: usize) -> Node {
        let Type::Ref(name) = &node.of else { return node };
        let definition = self.definition(name, depth + 1);
        self.resolved(definition, depth + 1).described(&node.description)
    }

    fn copy(&mut self, node: &Node) -> Option<Node> {
        self.copies.spend(|| node.to_json()).map_err(|why| self.skip(why)).ok()?;
        Some(node.clone())
    }
}

/// One option for each type among `values`.
fn choice(values: &[Value]) -> Node {
    let is_integer = values.iter().filter(|value| value.is_number()).all(is_whole);
    let mut options: Vec<Node> = Vec::new();
    for value in values {
        let of = match value {
            Value::Null => Type::Null,
            Value::Bool(_) => Type::Boolean,
            Value::Number(_) if is_integer => Type::Integer,
            Value::Number(_) => Type::Number,
            Value::String(_) => Type::String,
            Value::Array(_) => Type::List(Box::default()),
            Value::Object(_) => Type::Object(Box::default()),
        };
        match options.iter_mut().find(|option| option.of == of) {
            Some(option) => option.choices.get_or_insert_default().push(value.clone()),
            None => options.push(Node::one_of(of, [value.clone()])),
        }
    }
    union(options.into_iter().map(settled).collect())
}

/// A schema's description or title, then its default and its examples.
fn description(source: &Value) -> String {
    let own = source["description"].as_str().or(source["title"].as_str()).map(String::from);
    let default = source.get("default").filter(|value| !value.is_null());
    let examples = Vec::from_iter(items(&source["examples"]).iter().map(Value::to_string));
    let lines = [
        own,
        default.map(|value| format!("The default is {value}.")),
        (!examples.is_empty()).then(|| format!("For example {}.", examples.join(", "))),
    ];
    Vec::from_iter(lines.into_iter().flatten()).join("\n")
}

fn required(source: &Value) -> impl Iterator<Item = String> {
    items(&source["required"]).iter().filter_map(Value::as_str).map(String::from)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
