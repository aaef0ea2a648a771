//! Makes one node of two that must both hold, since providers take no `allOf`.

use std::collections::HashSet;
use std::mem::take;

use serde_json::Value;

use super::tree::{List, Node, Object, Others, Type};

/// Merges nodes, given the schema that they are parts of.
pub(super) trait Merge {
    /// What `node` refers to, or `node` if it is no reference.
    fn resolved(&mut self, node: Node, depth: usize) -> Node;

    /// A copy of `node`, unless too much has been copied.
    fn copy(&mut self, node: &Node) -> Option<Node>;

    /// Takes any value if the result would need too many copies. The methods below then give `None`.
    fn merge(&mut self, first: Node, second: Node, depth: usize) -> Node {
        let takes_all = |node: &Node| node.of == Type::Any && node.rules.is_empty();
        if takes_all(&first) {
            return second.described(&first.description);
        } else if takes_all(&second) {
            return first.described(&second.description);
        }
        let (mut first, mut second) = (self.resolved(first, depth), self.resolved(second, depth));
        let outer = take(&mut first.description);
        let inner = Some(take(&mut second.description)).filter(|inner| *inner != outer);
        let merged = if is_union(&first) || is_union(&second) {
            let (ours, theirs) = (alternatives(first), alternatives(second));
            let pairs = ours.iter().flat_map(|one| theirs.iter().map(move |other| (one, other)));
            let merged = pairs.map(|(one, other)| self.merge_copies(one, other, depth + 1));
            merged.collect::<Option<_>>().map(union)
        } else {
            self.merge_plain(first, second, depth + 1)
        };
        merged.unwrap_or_default().described(&inner.unwrap_or_default()).described(&outer)
    }

    fn merge_plain(&mut self, first: Node, second: Node, depth: usize) -> Option<Node> {
        let of = match (first.of, second.of) {
            (Type::Any, of) | (of, Type::Any) => of,
            (Type::Integer, Type::Number) | (Type::Number, Type::Integer) => Type::Integer,
            (Type::List(one), Type::List(other)) => self.merge_lists(&one, &other, depth)?.of,
            (Type::Object(one), Type::Object(other)) => self.merge_objects(&one, &other, depth)?.of,
            // Keywords with no `type` beside them say nothing of a value of another type.
            (one, other) if one == other || second.implied => one,
            (_, other) if first.implied => other,
            _ => return Some(Node::never()),
        };
        let choices = match (first.choices, second.choices) {
            (Some(ours), Some(theirs)) => {
                let theirs: HashSet<_> = theirs.into_iter().collect();
                Some(ours.into_iter().filter(|value| theirs.contains(value)).collect())
            }
            (ours, theirs) => ours.or(theirs),
        };
        let added =
            Vec::from_iter(second.rules.into_iter().filter(|rule| !first.rules.contains(rule)));
        let (implied, rules) = (first.implied && second.implied, first.rules);
        Some(settled(Node { implied, choices, rules, ..Node::of(of) }.with(added)))
    }

    fn merge_copies(&mut self, one: &Node, other: &Node, depth: usize) -> Option<Node> {
        let (one, other) = (self.copy(one)?, self.copy(other)?);
        Some(self.merge(one, other, depth))
    }

    fn merge_lists(&mut self, one: &List, other: &List, depth: usize) -> Option<Node> {
        let len = one.prefix.len().max(other.prefix.len());
        let mut item = |at| self.merge_copies(one.at(at), other.at(at), depth);
        let prefix = (0..len).map(&mut item).collect::<Option<_>>()?;
        let rest = if one.rest.is_some() || other.rest.is_some() { Some(item(len)?) } else { None };
        Some(Node::list(prefix, rest))
    }

    fn merge_objects(&mut self, one: &Object, other: &Object, depth: usize) -> Option<Node> {
        let mut merged = Object {
            is_map: one.is_map && other.is_map,
            required: &one.required | &other.required,
            keys: match (&one.keys, &other.keys) {
                (Some(ours), Some(theirs)) => Some(self.merge_copies(ours, theirs, depth)?),
                (Some(keys), None) | (None, Some(keys)) => Some(self.copy(keys)?),
                (None, None) => None,
            },
            ..Object::default()
        };
        let added = other.properties.keys().filter(|key| !one.properties.contains_key(*key));
        for key in one.properties.keys().chain(added) {
            let property = self.merge_copies(one.at(key), other.at(key), depth)?;
            merged.properties.insert(key.clone(), property);
        }
        if (&one.others, &other.others) != (&Others::Unstated, &Others::Unstated) {
            merged.others =
                self.merge_copies(one.others.node(), other.others.node(), depth)?.into();
        }
        Some(merged.into())
    }
}

fn is_union(node: &Node) -> bool {
    node.nullable || matches!(node.of, Type::AnyOf(_))
}

fn alternatives(node: Node) -> Vec<Node> {
    match node.of {
        Type::AnyOf(options) => options,
        _ if node.nullable => vec![Node { nullable: false, ..node }, Node::of(Type::Null)],
        _ => vec![node],
    }
}

/// Any of `options`, in the fewest nodes.
pub(crate) fn union(options: Vec<Node>) -> Node {
    let flat = options.into_iter().filter(|option| !option.is_never()).flat_map(|option| {
        if option.description.is_empty() { alternatives(option) } else { vec![option] }
    });
    let (nulls, mut others): (Vec<_>, Vec<_>) =
        flat.partition(|node| *node == Node::of(Type::Null));
    if others.len() == 1 && !nulls.is_empty() {
        return others.remove(0).or_null();
    }
    others.extend(nulls.into_iter().next());
    Node::any_of(others)
}

/// `node` without the rules and choices that its type rules out.
pub(super) fn settled(mut node: Node) -> Node {
    node.rules.retain(|rule| node.of != Type::Null && rule.applies_to().meets(node.of.kinds()));
    if let (Type::Integer, Some(choices)) = (&node.of, &mut node.choices) {
        choices.retain(is_whole);
    }
    match &node.of {
        _ if node.choices.as_ref().is_some_and(Vec::is_empty) => Node::never(),
        Type::Object(object) if object.required.iter().any(|key| object.at(key).is_never()) => {
            Node::never()
        }
        Type::Null => Node::of(Type::Null),
        _ => node,
    }
}

pub(super) fn is_whole(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}
