//! Rewrites any JSON Schema so that the later passes meet one spelling of each thing.
//!
//! A normal node is `false`, a `$ref` into `$defs`, an `anyOf`, or a plain node with at most one type
//! besides null. The first has no other keyword, and the next two only a description.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Fitted;
use super::merge::{any_of, settle};
use super::node::{Node, entries, list, target, weight};

/// How deep a schema may be, counting references that are followed. Each level takes stack.
pub(super) const DEEPEST: usize = 100;
pub(super) const TOO_DEEP: &str = "the schema is nested more than 100 levels deep";

/// Keywords that pass through as they are. Any that is not named in this file has no effect.
const KEPT: &str = "description type enum required format pattern minLength maxLength minimum \
    maximum multipleOf minItems maxItems uniqueItems minProperties maxProperties default examples \
    not if then else contains minContains maxContains dependencies dependentRequired \
    dependentSchemas unevaluatedItems unevaluatedProperties";

/// Keeps the copying of schemas linear in the size of the original.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new(schema: &Value) -> Self {
        Self(100_000 + 16 * weight(schema))
    }

    pub fn spend(&mut self, on: &Value) -> Fitted<()> {
        self.0 =
            self.0.checked_sub(weight(on)).ok_or("the schema is too large once written out")?;
        Ok(())
    }
}

pub(super) struct Normalizer<'s> {
    root: &'s Value,
    /// The name that each `$ref` was given, and the schema behind each name.
    names: HashMap<&'s str, String>,
    sources: HashMap<String, &'s Value>,
    pub budget: Budget,
}

pub(super) fn normalize(root: &Value) -> Fitted<Value> {
    let (names, sources) = Default::default();
    let mut normalizer = Normalizer { root, names, sources, budget: Budget::new(root) };
    let normal = normalizer.node(root, 0)?;
    let mut normal = normalizer.resolved(normal, 0)?;
    if !normal.is_object() {
        return Err("no value fits the schema".into());
    }
    let (mut wanted, mut seen, mut definitions) = (Vec::new(), HashSet::new(), Node::new());
    references(&normal, &mut wanted);
    while let Some(name) = wanted.pop() {
        if seen.insert(name.clone()) {
            let definition = normalizer.definition(&name, 0)?;
            references(&definition, &mut wanted);
            definitions.insert(name, definition);
        }
    }
    if !definitions.is_empty() {
        definitions.sort_keys();
        normal["$defs"] = definitions.into();
    }
    Ok(normal)
}

fn references(node: &Value, found: &mut Vec<String>) {
    found.extend(target(node).map(String::from));
    super::node::children(node)
        .chain(node.get("propertyNames"))
        .for_each(|child| references(child, found));
}

impl<'s> Normalizer<'s> {
    fn node(&mut self, source: &'s Value, depth: usize) -> Fitted<Value> {
        if depth > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        if *source == false || source["not"] == json!({}) || source["not"] == true {
            return Ok(false.into());
        }
        let mut node = self.own_keywords(source, depth + 1)?;
        let mut parts = Vec::new();
        for (keyword, value) in entries(source) {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(pointer)) => parts.push(self.reference(pointer)?),
                ("const", _) => parts.push(json!({ "enum": [value] })),
                ("allOf", _) => parts.extend(self.nodes(list(value), depth + 1)?),
                ("anyOf" | "oneOf", _) => parts.push(any_of(self.nodes(list(value), depth + 1)?)),
                _ => {}
            }
        }
        node = settle(node);
        for part in parts {
            node = self.merge(node, settle(part), depth + 1)?;
        }
        Ok(node)
    }

    fn nodes(
        &mut self,
        sources: impl IntoIterator<Item = &'s Value>,
        depth: usize,
    ) -> Fitted<Vec<Value>> {
        sources.into_iter().map(|source| self.node(source, depth)).collect()
    }

    fn own_keywords(&mut self, source: &'s Value, depth: usize) -> Fitted<Value> {
        let mut node = Node::new();
        for (keyword, value) in entries(source) {
            let (keyword, value) = match (keyword.as_str(), value) {
                ("$id", _) if std::ptr::eq(source, self.root) => continue,
                ("$id" | "$dynamicRef" | "$recursiveRef", _) => {
                    return Err(format!("the schema uses `{keyword}` inside it"));
                }
                ("title", _) if source.get("description").is_none() => {
                    ("description", value.clone())
                }
                ("properties", _) => {
                    let all = self.nodes(entries(value).map(|(_, schema)| schema), depth)?;
                    ("properties", entries(value).map(|(key, _)| key).zip(all).collect())
                }
                ("items" | "prefixItems", Value::Array(all)) => {
                    ("prefixItems", self.nodes(all, depth)?.into())
                }
                ("additionalItems", _) if source["items"].is_array() => {
                    ("items", self.node(value, depth)?)
                }
                (keyword @ ("items" | "additionalProperties"), _) => {
                    (keyword, self.node(value, depth)?)
                }
                ("propertyNames", _) => {
                    let names = self.node(value, depth)?;
                    ("propertyNames", self.merge(json!({ "type": "string" }), names, depth)?)
                }
                // Draft 4 has a flag beside the bound.
                ("minimum", _) if source["exclusiveMinimum"] == true => {
                    ("exclusiveMinimum", value.clone())
                }
                ("maximum", _) if source["exclusiveMaximum"] == true => {
                    ("exclusiveMaximum", value.clone())
                }
                (keyword @ ("exclusiveMinimum" | "exclusiveMaximum"), Value::Number(_)) => {
                    (keyword, value.clone())
                }
                (keyword, _) if KEPT.split(' ').any(|kept| kept == keyword) => {
                    (keyword, value.clone())
                }
                _ => continue,
            };
            node.insert(keyword.into(), value);
        }
        self.other_keys(source, &mut node, depth)?;
        Ok(node.into())
    }

    /// Makes `additionalProperties` say all that undeclared keys can hold, so that no dialect closes
    /// an object that needs them.
    fn other_keys(&mut self, source: &'s Value, node: &mut Node, depth: usize) -> Fitted<()> {
        let patterns: Vec<_> = entries(&source["patternProperties"]).collect();
        if !patterns.is_empty() {
            let mut values = self.nodes(patterns.iter().map(|(_, schema)| *schema), depth)?;
            values.extend(node.shift_remove("additionalProperties").filter(Value::is_object));
            let is_whole_rule = values.len() == 1
                && !node.contains_key("properties")
                && !node.contains_key("propertyNames");
            node.insert("additionalProperties".into(), any_of(values));
            match is_whole_rule {
                true => node.insert(
                    "propertyNames".into(),
                    json!({ "type": "string", "pattern": patterns[0].0 }),
                ),
                false => {
                    node.insert("patternProperties".into(), source["patternProperties"].clone())
                }
            };
        }
        let may_add_keys = ["then", "else", "dependencies", "dependentSchemas"]
            .iter()
            .any(|keyword| node.contains_key(*keyword))
            || source["unevaluatedProperties"].is_object();
        if may_add_keys && node.contains_key("properties") {
            node.entry("additionalProperties").or_insert(json!({}));
        }
        Ok(())
    }

    fn reference(&mut self, pointer: &'s str) -> Fitted<Value> {
        if !self.names.contains_key(pointer) {
            let source = pointer.strip_prefix('#').and_then(|path| self.root.pointer(path));
            let source = source
                .ok_or_else(|| format!("the reference {pointer:?} is not a plain pointer"))?;
            let base = pointer.rsplit_once('/').map_or("Root", |(_, last)| last);
            let mut name = base.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            while name.is_empty() || self.sources.contains_key(&name) {
                name += &format!("_{}", self.sources.len());
            }
            self.sources.insert(name.clone(), source);
            self.names.insert(pointer, name);
        }
        Ok(json!({ "$ref": format!("#/$defs/{}", self.names[pointer]) }))
    }

    fn definition(&mut self, name: &str, depth: usize) -> Fitted<Value> {
        let source = self.sources.get(name).copied().unwrap_or(&Value::Bool(false));
        self.budget.spend(source)?;
        self.node(source, depth)
    }

    /// What `node` refers to, or `node` if it is no reference.
    pub fn resolved(&mut self, node: Value, depth: usize) -> Fitted<Value> {
        let Some(name) = target(&node) else { return Ok(node) };
        let definition = self.definition(name, depth + 1)?;
        let definition = self.resolved(definition, depth + 1)?;
        Ok(super::merge::described(definition, &node))
    }
}
