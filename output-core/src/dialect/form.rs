//! Settles what the JSON looks like: nulls for absent keys, pairs for maps, numbered keys for
//! tuples and an object around the root. The reader takes each of these back.

use std::collections::HashSet;

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use super::merge::{any_of, described};
use super::node::{self, Node, entries, is, is_any, is_map, is_tuple, list, take, target, types};
use super::normal::Budget;
use super::profile::{Optional, Profile, References};
use super::{Fitted, WRAPPER};

/// Says that no two pairs have the same key. It is in the prompt only, and never on the wire.
pub(super) const UNIQUE_KEYS: &str = "uniqueKeys";

/// Each listed key repeats the schema of the map's values, and the model may have to read it all.
const LISTED_BYTES: usize = 2048;

struct Encoder<'a> {
    definitions: &'a Value,
    profile: &'a Profile,
    budget: Budget,
}

pub(super) fn encode(normal: &Value, profile: &Profile) -> Fitted<Value> {
    let mut encoder =
        Encoder { definitions: &normal["$defs"], profile, budget: Budget::new(normal) };
    let mut root = normal.clone();
    let definitions = take(&mut root, "$defs").filter(|_| profile.references == References::Kept);
    encoder.node(&mut root, "")?;
    if let Some(Value::Object(mut definitions)) = definitions {
        for (name, definition) in &mut definitions {
            encoder.node(definition, name)?;
        }
        root["$defs"] = definitions.into();
    }
    Ok(root)
}

impl Encoder<'_> {
    fn node(&mut self, node: &mut Value, path: &str) -> Fitted<()> {
        let unfit = |what: &str| match path.trim_start_matches('.') {
            "" => format!("the value {what}"),
            path => format!("`{path}` {what}"),
        };
        while let Some(name) =
            target(node).filter(|_| self.profile.references == References::Inlined)
        {
            self.budget.spend(&self.definitions[name])?;
            *node = described(self.definitions[name].clone(), node);
        }
        if *node == false {
            return Err(unfit("can have no value"));
        } else if is(node, "object") {
            self.object(node).map_err(unfit)?;
            self.list_keys(node);
        } else if is(node, "array") {
            self.array(node).map_err(unfit)?;
        } else if self.profile.closed && is_any(node) {
            return Err(unfit("can be any JSON, which the provider can't express"));
        } else if self.profile.closed && self.offers(node, is_map) && self.offers(node, is_tuple) {
            return Err(unfit("is a map or a tuple, which would look alike"));
        }
        for (step, child) in node::children_mut(node) {
            self.node(child, &format!("{path}{step}"))?;
        }
        Ok(())
    }

    fn offers(&self, union: &Value, test: fn(&Value) -> bool) -> bool {
        let mut options = list(&union["anyOf"]).iter();
        options.any(|option| test(target(option).map_or(option, |name| &self.definitions[name])))
    }

    fn object(&self, node: &mut Value) -> Result<(), &'static str> {
        if let Some(Value::Object(properties)) = node.get_mut("properties") {
            properties.retain(|_, property| *property != false);
        }
        if !self.profile.closed {
            if !node["additionalProperties"].is_object() {
                self.require_optionals(node);
            }
            return Ok(());
        }
        let rest = &node["additionalProperties"];
        if is_map(node) && *rest != false {
            *node = pairs(node.take());
            return Ok(());
        } else if rest.is_object() || (rest.is_null() && entries(&node["properties"]).count() == 0)
        {
            return Err(
                "is an object that takes undeclared keys, which the provider can't express",
            );
        }
        self.require_optionals(node);
        let (properties, required) = (take_properties(node), node::required(node));
        let required =
            properties.keys().filter(|key| required.contains(key.as_str())).cloned().collect();
        close(node, properties, required);
        Ok(())
    }

    /// No provider enforces `propertyNames`, so a map with a few known keys lists them as properties.
    fn list_keys(&self, map: &mut Value) {
        let names = &map["propertyNames"];
        let keys = list(&target(names).map_or(names, |name| &self.definitions[name])["enum"]);
        let value = &map["additionalProperties"];
        if !is_map(map)
            || !value.is_object()
            || keys.is_empty()
            || keys.len() * value.to_string().len() > LISTED_BYTES
        {
            return;
        }
        let properties: Node =
            keys.iter().filter_map(|key| Some((key.as_str()?.into(), value.clone()))).collect();
        take(map, "propertyNames");
        map["properties"] = properties.into();
        map["additionalProperties"] = false.into();
    }

    fn require_optionals(&self, node: &mut Value) {
        let declared: HashSet<String> = node::required(node).into_iter().map(Into::into).collect();
        let Some(Value::Object(properties)) = node.get_mut("properties") else { return };
        let mut required = Vec::new();
        for (key, property) in &mut *properties {
            let is_required = declared.contains(key)
                || match self.profile.optional {
                    Optional::Kept => false,
                    Optional::KeptUnlessNullable => is_nullable(property),
                    Optional::Nullable => {
                        make_nullable(property);
                        true
                    }
                };
            required.extend(is_required.then(|| key.clone()));
        }
        // An object may require a key that it does not describe.
        if required.len() > declared.len()
            && declared.iter().all(|key| properties.contains_key(key))
        {
            node["required"] = required.into();
        }
    }

    fn array(&self, node: &mut Value) -> Result<(), &'static str> {
        let len = list(&node["prefixItems"]).len();
        let most = node["maxItems"].as_u64().map_or(usize::MAX, |most| most as usize);
        if node["items"] == false {
            take(node, "items");
            node["maxItems"] = most.min(len).into();
        }
        if len == 0 || most == 0 {
            take(node, "prefixItems");
            if node.get("items").is_none() {
                node["items"] =
                    if node["maxItems"] == 0 { json!({ "type": "null" }) } else { json!({}) };
            }
            return Ok(());
        } else if !self.profile.closed {
            return Ok(());
        }
        let goes_on = take(node, "items").is_some() || node["minItems"].as_u64() > Some(len as u64);
        if goes_on && most > len {
            return Err("is a tuple with further items, which the provider can't express");
        }
        node["prefixItems"].as_array_mut().into_iter().for_each(|items| items.truncate(most));
        if self.profile.closed {
            let [items, ..] =
                ["prefixItems", "minItems", "maxItems"].map(|keyword| take(node, keyword));
            let items = list(items.as_ref().unwrap_or_default()).iter().enumerate();
            let properties: Node = items.map(|(at, item)| (at.to_string(), item.clone())).collect();
            let required = properties.keys().cloned().collect();
            close(node, properties, required);
        }
        Ok(())
    }
}

fn take_properties(node: &mut Value) -> Node {
    node["properties"].as_object_mut().map(std::mem::take).unwrap_or_default()
}

fn close(node: &mut Value, properties: Node, required: Vec<String>) {
    node["type"] = "object".into();
    node["properties"] = properties.into();
    node["required"] = required.into();
    node["additionalProperties"] = false.into();
}

fn pairs(mut map: Value) -> Value {
    let key = take(&mut map, "propertyNames").unwrap_or(json!({ "type": "string" }));
    let value = take(&mut map, "additionalProperties").unwrap_or(json!({}));
    take(&mut map, "required");
    map["type"] = "array".into();
    close(
        &mut map["items"],
        Node::from_iter([("key".into(), key), ("value".into(), value)]),
        vec!["key".into(), "value".into()],
    );
    for (from, to) in [("minProperties", "minItems"), ("maxProperties", "maxItems")] {
        if let Some(count) = take(&mut map, from) {
            map[to] = count;
        }
    }
    map[UNIQUE_KEYS] = json!(["/key"]);
    map
}

fn is_nullable(node: &Value) -> bool {
    types(&node["type"]).any(|name| name == "null") || list(&node["anyOf"]).iter().any(is_nullable)
}

fn make_nullable(node: &mut Value) {
    if !is_nullable(node) {
        let note = json!({ "description": take(node, "description") });
        *node = described(any_of(vec![node.take(), json!({ "type": "null" })]), &note);
    }
}

/// Puts any schema under the one key of an object.
pub(super) fn wrap(schema: Value) -> Value {
    let mut schema = Schema::try_from(schema).unwrap_or_default();
    let mut repoint = RecursiveTransform(|node: &mut Schema| {
        if let Some(Value::String(pointer)) = node.get_mut("$ref")
            && (pointer == "#" || pointer.starts_with("#/"))
            && !pointer.starts_with("#/$defs/")
            && !pointer.starts_with("#/definitions/")
        {
            pointer.insert_str(1, &format!("/properties/{WRAPPER}"));
        }
    });
    repoint.transform(&mut schema);
    let mut inner = schema.to_value();
    let outer = ["$schema", "$id", "$defs", "definitions"]
        .map(|keyword| (keyword, take(&mut inner, keyword)));
    let mut root = json!({});
    close(&mut root, Node::from_iter([(WRAPPER.into(), inner)]), vec![WRAPPER.into()]);
    for (keyword, value) in outer {
        if let Some(value) = value {
            root[keyword] = value;
        }
    }
    root
}
