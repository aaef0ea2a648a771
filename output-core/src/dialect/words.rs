//! Rules in plain words.

use serde_json::Value;

use super::form::UNIQUE_KEYS;
use super::node::{Node, list};

/// The ends of the wide integer types, which no sensible answer comes near.
const NATURAL_BOUNDS: [i128; 6] =
    [i32::MIN as _, i32::MAX as _, u32::MAX as _, i64::MIN as _, i64::MAX as _, u64::MAX as _];

/// The two ends of a range, and what it counts.
const RANGES: [(&str, &str, [&str; 2]); 4] = [
    ("minimum", "maximum", ["", ""]),
    ("minLength", "maxLength", [" character", " characters"]),
    ("minItems", "maxItems", [" item", " items"]),
    ("minProperties", "maxProperties", [" entry", " entries"]),
];

/// How a date or a time is written, given its `format` or `pattern`. Left to guess, a model copies
/// the form of its input.
pub(super) fn form(rule: &str) -> Option<&'static str> {
    Some(match rule {
        "date" => "written as YYYY-MM-DD",
        "time" => "written as HH:MM:SS, then Z or an offset as +HH:MM",
        "date-time" => "written as YYYY-MM-DDTHH:MM:SS, then Z or an offset as +HH:MM",
        "duration" => "written as an ISO 8601 duration, PnDTnHnMnS",
        r"^[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$" => "written as HH:MM:SS",
        r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$" => {
            "written as YYYY-MM-DDTHH:MM:SS"
        }
        _ => return None,
    })
}

pub(super) fn rules(mut rules: Node) -> Vec<String> {
    let mut phrases = Vec::new();
    for (min, max, nouns) in RANGES {
        let [min, max] =
            [min, max].map(|end| rules.shift_remove(end).filter(|bound| !is_natural(bound)));
        let counted = |count: &Value| format!("{count}{}", nouns[usize::from(*count != 1)]);
        phrases.push(match (min, max) {
            (Some(min), Some(max)) if min == max => format!("exactly {}", counted(&max)),
            (Some(min), Some(max)) => format!("from {min} to {}", counted(&max)),
            (Some(min), None) => format!("at least {}", counted(&min)),
            (None, Some(max)) => format!("at most {}", counted(&max)),
            (None, None) => continue,
        });
    }
    let mut others = Node::new();
    for (keyword, value) in rules {
        let text = value.as_str().unwrap_or_default();
        phrases.push(match keyword.as_str() {
            "format" | "pattern" if form(text).is_some() => form(text).unwrap_or_default().into(),
            "exclusiveMinimum" => format!("more than {value}"),
            "exclusiveMaximum" => format!("less than {value}"),
            "multipleOf" => format!("a multiple of {value}"),
            "pattern" => format!("matches the pattern `{text}`"),
            "format" => format!("in the format {text}"),
            "enum" => format!("one of {}", listed(&value)),
            "uniqueItems" if value == false => continue,
            "uniqueItems" => "no item twice".into(),
            UNIQUE_KEYS => "no key twice".into(),
            "not" if value.as_object().is_some_and(|not| not.keys().eq(["const"])) => {
                format!("not {}", value["const"])
            }
            "propertyNames" if value["type"] == "string" => {
                let mut names = value.as_object().cloned().unwrap_or_default();
                names.retain(|keyword, _| keyword != "type" && keyword != "description");
                phrases.extend(self::rules(names).iter().map(|rule| format!("each key: {rule}")));
                continue;
            }
            _ => {
                others.insert(keyword, value);
                continue;
            }
        });
    }
    phrases.extend(
        (!others.is_empty()).then(|| format!("fits the JSON Schema {}", Value::from(others))),
    );
    phrases
}

/// What a schema says that is no rule.
pub(super) fn notes(default: Option<Value>, examples: Option<Value>) -> Vec<String> {
    let default =
        default.filter(|value| !value.is_null()).map(|value| format!("the default is {value}"));
    default.into_iter().chain(examples.map(|all| format!("for example {}", listed(&all)))).collect()
}

pub(super) fn sentence(phrase: &str) -> String {
    let mut chars = phrase.chars();
    chars
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(chars)
        .chain(['.'])
        .collect()
}

fn is_natural(bound: &Value) -> bool {
    bound
        .as_number()
        .and_then(|number| number.as_i128())
        .is_some_and(|bound| NATURAL_BOUNDS.contains(&bound))
}

fn listed(values: &Value) -> String {
    list(values).iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}
