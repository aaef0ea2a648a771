//! Says whether a schema, as 0.1 sent it to a provider, is the one that the user has now.

use output_core::Schema;
use serde_json::Value;

use crate::stored::Outline;

/// How the lines start that 0.1 added to a description, for the rules that it left off the wire.
const ADDED_LINES: [&str; 17] = [
    "Exactly ",
    "From ",
    "At least ",
    "At most ",
    "More than ",
    "Less than ",
    "A multiple of ",
    "Matches the pattern ",
    "In the format ",
    "One of ",
    "No item twice",
    "No key twice",
    "Not ",
    "Each key: ",
    "Fits the JSON Schema ",
    "The default is ",
    "For example ",
];

/// 0.1 told no bound this far from zero, as those of the wide integer types are.
const UNTOLD_BOUND: f64 = i32::MAX as f64;

/// `None` if it is another schema. Otherwise, how many rules differ between the two forms.
pub(super) fn distance(wire: &Value, given: &Schema) -> Option<usize> {
    // The wire has these names for a map's entries, a tuple's items and a wrapped value.
    let is_wire_name =
        |name: &str| matches!(name, "key" | "value") || name.parse::<usize>().is_ok();
    let given = Outline::of(given.as_value(), |name| !is_wire_name(name));
    let sent = Outline::of(wire, |name| !is_wire_name(name) && given.fields.contains(name));
    let added = Vec::from_iter(sent.lines.difference(&given.lines));
    let has = |outline: &Outline<'_>, name: &str| {
        outline.fields.contains(name) || outline.words.contains(name)
    };

    let is_word_told = |word: &&str| {
        has(&sent, word)
            || added.iter().any(|(_, line)| line.contains(&Value::from(*word).to_string()))
    };
    let is_rule_told = |(field, keyword, json): &(&str, &str, String)| {
        let is_in = |line: &str| {
            line.split([' ', ',', ':', '}']).any(|word| word.trim_end_matches('.') == json)
        };
        let is_bound = keyword.starts_with('m')
            && json.parse().is_ok_and(|bound: f64| bound.abs() < UNTOLD_BOUND);
        let mut told = added.iter().filter(|(own, _)| own == field).map(|(_, line)| line);
        // A `maxLength` that was also told in words had a margin. A map's bounds were those of its entries.
        let has_margin =
            *keyword == "maxLength" && told.clone().any(|line| line.contains(" character"));
        let is_sent =
            sent.rules.contains(&(field, &keyword.replace("Properties", "Items"), json.clone()));
        !is_bound || (is_sent && !has_margin) || told.any(|line| is_in(line))
    };
    let is_same = given.fields.is_subset(&sent.fields)
        && given.lines.is_subset(&sent.lines)
        && given.words.iter().all(is_word_told)
        && given.rules.iter().all(is_rule_told)
        && sent.fields.union(&sent.words).all(|name| is_wire_name(name) || has(&given, name))
        && added.iter().all(|(_, line)| {
            line.is_empty() || ADDED_LINES.iter().any(|start| line.starts_with(start))
        });
    is_same.then(|| sent.rules.symmetric_difference(&given.rules).count())
}
