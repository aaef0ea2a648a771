//! Settles what the JSON looks like: nulls for absent keys, pairs for maps and numbered keys for
//! tuples. The reader takes each of these back.

use std::mem::take;

use serde_json::Value;

use super::profile::{Optional, Profile};
use crate::schema::{Copies, List, Measure, Node, Object, Others, Rule, Tree, Type, union};
use crate::shape::Kinds;

/// Each listed key repeats the schema of the map's values, and the model may have to read it all.
const LISTED_BYTES: usize = 2048;

/// What is wrong with a node, as the rest of a sentence about it.
type Unfit = &'static str;

pub(super) fn encode(tree: &Tree, profile: &Profile, mut copies: Copies) -> Result<Tree, String> {
    let mut wire = tree.clone();
    if profile.inlines {
        wire.definitions.clear();
    }
    wire.try_each(|node, path| {
        while let (Type::Ref(name), true) = (&node.of, profile.inlines) {
            copies.spend(|| tree.definitions[name].to_json())?;
            *node = tree.definitions[name].clone().described(&node.description);
        }
        Encoder { tree, profile }.node(node).map_err(|what| match path {
            "" => format!("the value {what}"),
            path => format!("`{path}` {what}"),
        })
    })?;
    Ok(wire)
}

struct Encoder<'a> {
    tree: &'a Tree,
    profile: &'a Profile,
}

impl Encoder<'_> {
    fn node(&self, node: &mut Node) -> Result<(), Unfit> {
        let closed = self.profile.closed;
        if node.is_never() {
            return Err("can have no value");
        } else if closed && matches!(node.of, Type::AnyOf(_)) && self.is_map_or_tuple(node) {
            return Err("is a map or a tuple, which would look alike");
        }
        let encoded = match &mut node.of {
            Type::Any if closed => return Err("can be any JSON, which the provider can't express"),
            // An `enum` of lists or objects is sent as it is, so its type must go on matching it.
            _ if node.choices.is_some() && !closed => return Ok(()),
            Type::Object(object) => self.object(take(&mut **object), take(&mut node.rules))?,
            Type::List(list) => self.list(take(&mut **list), take(&mut node.rules))?,
            _ => return Ok(()),
        };
        (node.of, node.rules) = (encoded.of, encoded.rules);
        Ok(())
    }

    fn is_map_or_tuple(&self, union: &Node) -> bool {
        let options = self.tree.options(union);
        options.iter().any(|node| matches!(&node.of, Type::Object(object) if object.is_map))
            && options
                .iter()
                .any(|node| matches!(&node.of, Type::List(list) if !list.prefix.is_empty()))
    }

    fn object(&self, mut object: Object, rules: Vec<Rule>) -> Result<Node, Unfit> {
        let declared = object.properties.keys().map(String::as_str).collect();
        let adds_keys = rules.iter().any(|rule| rule.adds_keys(&declared));
        if object.others == Others::Unstated && adds_keys {
            // llama.cpp closes an object that does not say it is open.
            object.others = Others::Each(Node::default());
        } else if object.others == Others::Unstated && !object.properties.is_empty() {
            // Left open, a model fills it with keys of its own, such as the schema's keywords.
            object.others = Others::Forbidden;
            for key in &object.required {
                object.properties.entry(key.clone()).or_default();
            }
        }
        object.properties.retain(|_, property| !property.is_never());
        let is_open = object.others != Others::Forbidden;
        match (self.profile.closed, is_open) {
            (_, false) => self.require_optionals(&mut object, &rules),
            (true, _) if object.is_map && object.required.is_empty() => {
                return Ok(pairs(object, rules));
            }
            (true, _) => {
                return Err(
                    "is an object that takes undeclared keys, which the provider can't express",
                );
            }
            (false, _) => list_keys(&mut object),
        }
        Ok(Node::from(object).with(rules))
    }

    fn require_optionals(&self, object: &mut Object, rules: &[Rule]) {
        let required = take(&mut object.required);
        for (key, node) in &mut object.properties {
            let absence_matters = || rules.iter().any(|rule| rule.tells_null_from_absent(key));
            let is_nullable = || self.tree.kinds(node).meets(Kinds::NULL);
            let is_forced = !required.contains(key)
                && match self.profile.optional {
                    Optional::Kept => false,
                    Optional::KeptUnlessNullable => is_nullable() && !absence_matters(),
                    Optional::Nullable => !absence_matters(),
                    Optional::AlwaysNullable => true,
                };
            if is_forced && !is_nullable() {
                let description = take(&mut node.description);
                *node = union(vec![take(node), Node::of(Type::Null)]).described(&description);
            }
            object.required.extend((is_forced || required.contains(key)).then(|| key.clone()));
        }
        object.is_map = false;
    }

    fn list(&self, mut list: List, mut rules: Vec<Rule>) -> Result<Node, Unfit> {
        if list.rest.take_if(|rest| rest.is_never()).is_some() {
            rules.push(Rule::Max(Measure::Items, list.prefix.len().into()));
        }
        let [least, most] =
            Measure::Items.bounds(&rules).map(|bound| Some(bound?.as_f64()? as usize));
        let (least, most) = (least.unwrap_or(0), most.unwrap_or(usize::MAX));
        list.prefix.truncate(most);
        let len = list.prefix.len();
        if len == 0 {
            // Providers want `items`, even where there can be none.
            list.rest.get_or_insert(Node::of(if most == 0 { Type::Null } else { Type::Any }));
        } else if self.profile.closed {
            if (list.rest.is_some() || least > len) && most > len {
                return Err("is a tuple with further items, which the provider can't express");
            }
            rules.retain(|rule| !matches!(rule, Rule::Min(..) | Rule::Max(..)));
            let numbered =
                list.prefix.into_iter().enumerate().map(|(at, item)| (at.to_string(), item));
            return Ok(Node::record(numbered).with(rules));
        }
        Ok(Node::list(list.prefix, list.rest).with(rules))
    }
}

fn pairs(map: Object, rules: Vec<Rule>) -> Node {
    let rules = rules.into_iter().map(|rule| match rule {
        Rule::Min(_, count) => Rule::Min(Measure::Items, count),
        Rule::Max(_, count) => Rule::Max(Measure::Items, count),
        rule => rule,
    });
    let key = map.keys.unwrap_or(Node::of(Type::String));
    Node::pairs(key, map.others.node().clone()).with(rules).with([Rule::UniqueKeys])
}

/// No provider enforces `propertyNames`, so a map with a few known keys lists them as properties.
fn list_keys(map: &mut Object) {
    if let Object { is_map: true, keys: Some(keys), others: Others::Each(value), .. } = &*map
        && let Some(keys) = &keys.choices
        && keys.len() * value.to_json().to_string().len() <= LISTED_BYTES
    {
        let keys = keys.iter().filter_map(Value::as_str);
        map.properties = keys.map(|key| (key.into(), value.clone())).collect();
        (map.keys, map.others) = (None, Others::Forbidden);
    }
}
