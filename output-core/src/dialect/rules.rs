//! Moves rules into descriptions. A grammar that enforced one would cut or pad the model's value to fit.

use std::convert::Infallible;
use std::mem::take;

use serde_json::Map;

use super::profile::Profile;
use super::words;
use crate::schema::{Measure, Node, Rule, Tree, Type, union};

/// Past this, a provider that reads numbers as doubles would move a bound. llguidance overflows on
/// `i64::MIN`.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

/// Each rule in words, under who enforces it.
#[derive(Clone, Debug, Default)]
pub(super) struct Division {
    pub provider: Vec<String>,
    pub reader: Vec<String>,
}

pub(super) fn divide(tree: &mut Tree, keeps_range: bool, profile: &Profile) -> Division {
    let mut division = Division::default();
    let Ok(()) = tree.try_each(|node, path| {
        let left = take_rules(node, keeps_range, profile);
        let place = if path.is_empty() { "the value" } else { path };
        let placed = |rule| format!("{place}: {rule}");
        node.add_line(&words::sentences(&left));
        division.provider.extend(words::node(node).into_iter().map(placed));
        division.reader.extend(left.into_iter().map(placed));
        respell(node, profile);
        Ok::<_, Infallible>(())
    });
    division
}

/// Takes out all that the provider must not enforce, and returns it in words.
fn take_rules(node: &mut Node, keeps_range: bool, profile: &Profile) -> Vec<String> {
    let is_sent = |rule: &Rule| {
        matches!(rule, Rule::Min(Measure::Value, bound) | Rule::Max(Measure::Value, bound)
            if keeps_range
                && node.of == Type::Integer
                && bound.as_f64().is_some_and(|bound| bound.abs() <= LARGEST_EXACT))
    };
    let mut left = Node::default();
    (node.rules, left.rules) = take(&mut node.rules).into_iter().partition(is_sent);
    left.choices = node.choices.take_if(|_| !profile.enums.contains(&node.of.kinds()));
    let mut phrases = words::node(&left);
    match &mut node.of {
        // Under `integer`, a grammar would end 3.5 at its 3.
        Type::Integer if node.rules.is_empty() && node.choices.is_none() => {
            node.of = Type::Number;
            phrases.insert(0, words::WHOLE.into());
        }
        Type::Object(object) => phrases.extend(object.keys.take().iter().flat_map(words::keys)),
        _ => {}
    }
    phrases
}

/// Rewrites what the provider would refuse or misread.
fn respell(node: &mut Node, profile: &Profile) {
    match &mut node.of {
        Type::List(list) if profile.gbnf && !list.prefix.is_empty() => {
            let mut items = take(&mut list.prefix);
            items.extend(list.rest.take());
            items.dedup();
            list.rest = Some(union(items));
        }
        Type::Any if profile.gbnf => {
            let types = ["string", "number", "boolean", "null", "array", "object"];
            node.of = Type::Verbatim(Map::from_iter([("type".into(), types.into())]).into());
        }
        Type::Ref(_) if profile.bare_references && !node.description.is_empty() => {
            node.of = Type::AnyOf(vec![Node::of(take(&mut node.of))]);
        }
        _ => {}
    }
}
