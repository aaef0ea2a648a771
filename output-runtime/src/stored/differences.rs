//! Says how a stored value differs from the one in hand.

use serde_json::Value;

/// How many differences are worth reading.
const LISTED: usize = 5;
/// How much of two texts is shown, and how much of that comes before the place where they part.
const EXCERPT_CHARS: usize = 60;
const LEAD_CHARS: usize = 20;

/// Where `now` differs from `before`, a line each.
pub(crate) fn differences(before: &Value, now: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    compare("", Some(before), Some(now), &mut lines);
    lines
}

/// The first few differences, as a list.
pub(crate) fn listed(differences: &[String]) -> String {
    let more = differences
        .len()
        .checked_sub(LISTED)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more"));
    differences.iter().take(LISTED).chain(&more).flat_map(|line| ["\n- ", line]).collect()
}

fn compare(path: &str, before: Option<&Value>, now: Option<&Value>, lines: &mut Vec<String>) {
    match (before, now) {
        (Some(Value::Object(before)), Some(Value::Object(now))) => {
            for key in before.keys().chain(now.keys().filter(|key| !before.contains_key(*key))) {
                compare(
                    format!("{path}.{key}").trim_start_matches('.'),
                    before.get(key),
                    now.get(key),
                    lines,
                );
            }
            if before == now && !before.keys().eq(now.keys()) {
                lines.push(format!("{path}: the order differs"));
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(now))) => {
            for index in 0..before.len().max(now.len()) {
                compare(&format!("{path}[{index}]"), before.get(index), now.get(index), lines);
            }
        }
        _ if before == now => {}
        _ => {
            let [before, now] =
                [before, now].map(|value| value.map_or("absent".into(), Value::to_string));
            let common = before.chars().zip(now.chars()).take_while(|(a, b)| a == b).count();
            let [before, now] =
                [before, now].map(|text| excerpt(&text, common.saturating_sub(LEAD_CHARS)));
            lines.push(format!("{path}: was {before}, is now {now}"));
        }
    }
}

fn excerpt(text: &str, from: usize) -> String {
    let mut chars = text.chars().skip(from);
    let shown: String = chars.by_ref().take(EXCERPT_CHARS).collect();
    let dots = |cut| if cut { "…" } else { "" };
    format!("{}{shown}{}", dots(from > 0), dots(chars.next().is_some()))
}
