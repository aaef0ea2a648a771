//! Rules in plain words.

use serde_json::{Number, Value};

use crate::schema::{Measure, Node, Rule, Type};
use crate::shape::written;

pub(super) const WHOLE: &str = "a whole number";

/// The ends of the wide integer types, which no sensible answer comes near.
const NATURAL_BOUNDS: [i128; 6] =
    [i32::MIN as _, i32::MAX as _, u32::MAX as _, i64::MIN as _, i64::MAX as _, u64::MAX as _];

/// A node's choices and rules.
pub(super) fn node(node: &Node) -> Vec<String> {
    let choices = node.choices.iter().map(|choices| {
        format!("one of {}", Vec::from_iter(choices.iter().map(Value::to_string)).join(", "))
    });
    choices.chain(rules(&node.rules)).collect()
}

/// What a map asks of its keys.
pub(super) fn keys(keys: &Node) -> Vec<String> {
    let phrases = if keys.of == Type::String { node(keys) } else { vec![fits(&keys.to_json())] };
    phrases.iter().map(|phrase| format!("each key: {phrase}")).collect()
}

pub(super) fn rules(rules: &[Rule]) -> Vec<String> {
    let ranges = Measure::ALL.into_iter().filter_map(|measure| range(measure, rules));
    let mut phrases = Vec::from_iter(ranges);
    // `if` and `then`, say, mean something only together.
    let mut others = Node::default();
    for rule in rules {
        phrases.push(match rule {
            Rule::Format(text) | Rule::Pattern(text) if let Some(form) = written::form(text) => {
                form.into()
            }
            Rule::Above(bound) => format!("more than {bound}"),
            Rule::Below(bound) => format!("less than {bound}"),
            Rule::MultipleOf(step) => format!("a multiple of {step}"),
            Rule::Pattern(pattern) => format!("matches the pattern `{pattern}`"),
            Rule::Format(format) => format!("in the format {format}"),
            Rule::Except(value) => format!("not {value}"),
            Rule::UniqueItems => "no item twice".into(),
            Rule::UniqueKeys => "no key twice".into(),
            Rule::Min(..) | Rule::Max(..) | Rule::Deciding(_) => continue,
            Rule::Other(..) => {
                others.rules.push(rule.clone());
                continue;
            }
        });
    }
    phrases.extend((!others.rules.is_empty()).then(|| fits(&others.to_json())));
    phrases
}

fn range(measure: Measure, rules: &[Rule]) -> Option<String> {
    let is_natural = |bound: &Number| bound.as_i128().is_some_and(|n| NATURAL_BOUNDS.contains(&n));
    let [one, many] = match measure {
        Measure::Value => ["", ""],
        Measure::Characters => [" character", " characters"],
        Measure::Items => [" item", " items"],
        Measure::Entries => [" entry", " entries"],
    };
    let counted = |n: &Number| format!("{n}{}", if n.as_u64() == Some(1) { one } else { many });
    Some(match measure.bounds(rules).map(|bound| bound.filter(|bound| !is_natural(bound))) {
        [Some(min), Some(max)] if min == max => format!("exactly {}", counted(max)),
        [Some(min), Some(max)] => format!("from {min} to {}", counted(max)),
        [Some(min), None] => format!("at least {}", counted(min)),
        [None, Some(max)] => format!("at most {}", counted(max)),
        [None, None] => return None,
    })
}

fn fits(schema: &Value) -> String {
    format!("fits the JSON Schema {schema}")
}

/// Each phrase as a sentence, on one line.
pub(super) fn sentences(phrases: &[String]) -> String {
    let sentence = |phrase: &String| {
        let mut chars = phrase.chars();
        let first = chars.next().map(|first| first.to_ascii_uppercase());
        first.into_iter().chain(chars).chain(['.']).collect::<String>()
    };
    Vec::from_iter(phrases.iter().map(sentence)).join(" ")
}
