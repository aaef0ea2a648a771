//! What a schema asks of a value beyond its type, and the keyword for each such rule.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Number, Value, json};

use crate::shape::Kinds;

#[derive(Clone, PartialEq)]
pub(crate) enum Rule {
    Min(Measure, Number),
    Max(Measure, Number),
    Above(Number),
    Below(Number),
    MultipleOf(Number),
    Pattern(String),
    Format(String),
    Except(Value),
    UniqueItems,
    /// No two pairs have the same key. JSON Schema has no keyword for it, so only a model reads ours.
    UniqueKeys,
    /// The keys by which a `oneOf` tells its options apart. It is never written out.
    Deciding(Arc<IndexSet<String>>),
    /// A keyword that is passed on unread.
    Other(Keyword, Value),
}

/// What a bound is on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Value,
    Characters,
    Items,
    Entries,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Keyword {
    name: &'static str,
    applies_to: Kinds,
    keys: Keys,
}

/// What a keyword can do with an object's keys.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Ignores,
    /// It can depend on whether a key is there.
    Counts,
    /// It also lists the keys that each key needs.
    Lists,
    /// It can also call for any key.
    Adds,
}

const OTHERS: [Keyword; 13] = [
    Keyword::new("not", Kinds::ANY, Keys::Counts),
    Keyword::new("if", Kinds::ANY, Keys::Counts),
    Keyword::new("then", Kinds::ANY, Keys::Adds),
    Keyword::new("else", Kinds::ANY, Keys::Adds),
    Keyword::new("contains", Kinds::LIST, Keys::Ignores),
    Keyword::new("minContains", Kinds::LIST, Keys::Ignores),
    Keyword::new("maxContains", Kinds::LIST, Keys::Ignores),
    Keyword::new("unevaluatedItems", Kinds::LIST, Keys::Ignores),
    Keyword::new("dependencies", Kinds::OBJECT, Keys::Lists),
    Keyword::new("dependentRequired", Kinds::OBJECT, Keys::Lists),
    Keyword::new("dependentSchemas", Kinds::OBJECT, Keys::Adds),
    Keyword::new("unevaluatedProperties", Kinds::OBJECT, Keys::Adds),
    Keyword::new("patternProperties", Kinds::OBJECT, Keys::Ignores),
];

impl Keyword {
    const fn new(name: &'static str, applies_to: Kinds, keys: Keys) -> Self {
        Self { name, applies_to, keys }
    }
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Value, Self::Characters, Self::Items, Self::Entries];

    /// Its two keywords, and the values that it applies to.
    fn keywords(self) -> (&'static str, &'static str, Kinds) {
        match self {
            Self::Value => ("minimum", "maximum", Kinds::NUMBER),
            Self::Characters => ("minLength", "maxLength", Kinds::STRING),
            Self::Items => ("minItems", "maxItems", Kinds::LIST),
            Self::Entries => ("minProperties", "maxProperties", Kinds::OBJECT),
        }
    }

    /// The tightest bounds that `rules` put on it.
    pub fn bounds(self, rules: &[Rule]) -> [Option<&Number>; 2] {
        let [mut min, mut max] = [None::<&Number>; 2];
        for rule in rules {
            match rule {
                Rule::Min(of, bound) if *of == self => {
                    min = min.filter(|min| min.as_f64() > bound.as_f64()).or(Some(bound));
                }
                Rule::Max(of, bound) if *of == self => {
                    max = max.filter(|max| max.as_f64() < bound.as_f64()).or(Some(bound));
                }
                _ => {}
            }
        }
        [min, max]
    }
}

impl Rule {
    /// The rule that one of the keywords of `schema` states, if it states one.
    pub fn parse(schema: &Value, keyword: &str) -> Option<Self> {
        Some(match (keyword, &schema[keyword]) {
            // Draft 4 has a flag beside the bound.
            ("minimum", Value::Number(bound)) if schema["exclusiveMinimum"] == true => {
                Self::Above(bound.clone())
            }
            ("maximum", Value::Number(bound)) if schema["exclusiveMaximum"] == true => {
                Self::Below(bound.clone())
            }
            ("exclusiveMinimum", Value::Number(bound)) => Self::Above(bound.clone()),
            ("exclusiveMaximum", Value::Number(bound)) => Self::Below(bound.clone()),
            ("multipleOf", Value::Number(step)) => Self::MultipleOf(step.clone()),
            ("pattern", Value::String(pattern)) => Self::Pattern(pattern.clone()),
            ("format", Value::String(format)) => Self::Format(format.clone()),
            ("uniqueItems", Value::Bool(true)) => Self::UniqueItems,
            ("not", Value::Object(not)) if not.keys().eq(["const"]) => {
                Self::Except(not["const"].clone())
            }
            (_, value) => match OTHERS.into_iter().find(|other| other.name == keyword) {
                Some(other) => Self::Other(other, value.clone()),
                None => Measure::ALL.into_iter().find_map(|measure| match measure.keywords() {
                    (min, ..) if min == keyword => {
                        Some(Self::Min(measure, value.as_number()?.clone()))
                    }
                    (_, max, _) if max == keyword => {
                        Some(Self::Max(measure, value.as_number()?.clone()))
                    }
                    _ => None,
                })?,
            },
        })
    }

    /// Its keyword, and that keyword's value.
    pub fn write(&self) -> Option<(&'static str, Value)> {
        Some(match self {
            Self::Min(measure, bound) => (measure.keywords().0, bound.clone().into()),
            Self::Max(measure, bound) => (measure.keywords().1, bound.clone().into()),
            Self::Above(bound) => ("exclusiveMinimum", bound.clone().into()),
            Self::Below(bound) => ("exclusiveMaximum", bound.clone().into()),
            Self::MultipleOf(step) => ("multipleOf", step.clone().into()),
            Self::Pattern(pattern) => ("pattern", pattern.clone().into()),
            Self::Format(format) => ("format", format.clone().into()),
            Self::Except(value) => ("not", json!({ "const": value })),
            Self::UniqueItems => ("uniqueItems", true.into()),
            Self::UniqueKeys => ("uniqueKeys", json!(["/key"])),
            Self::Deciding(_) => return None,
            Self::Other(keyword, value) => (keyword.name, value.clone()),
        })
    }

    /// The values that it says something about. All others pass it.
    pub fn applies_to(&self) -> Kinds {
        match self {
            Self::Min(measure, _) | Self::Max(measure, _) => measure.keywords().2,
            Self::Above(_) | Self::Below(_) | Self::MultipleOf(_) => Kinds::NUMBER,
            Self::Pattern(_) | Self::Format(_) => Kinds::STRING,
            Self::UniqueItems | Self::UniqueKeys => Kinds::LIST,
            Self::Deciding(_) => Kinds::OBJECT,
            Self::Except(_) => Kinds::ANY,
            Self::Other(keyword, _) => keyword.applies_to,
        }
    }

    /// Whether it can tell an object in which `key` is null from one that leaves it out.
    pub fn counts(&self, key: &str) -> bool {
        match self {
            Self::Max(Measure::Entries, _) => true,
            Self::Deciding(keys) => keys.contains(key),
            Self::Other(keyword, value) => keyword.keys != Keys::Ignores && *value != false,
            _ => false,
        }
    }

    /// Whether it can call for a key beyond an object's `declared` ones.
    pub fn adds_keys(&self, declared: &IndexSet<&str>) -> bool {
        match self {
            Self::Min(Measure::Entries, min) => min.as_f64() > Some(declared.len() as f64),
            Self::Other(Keyword { keys: Keys::Lists, .. }, Value::Object(needs)) => {
                let is_declared =
                    |key: &Value| key.as_str().is_some_and(|key| declared.contains(key));
                !needs
                    .values()
                    .all(|keys| keys.as_array().is_some_and(|keys| keys.iter().all(is_declared)))
            }
            Self::Other(keyword, value) => keyword.keys == Keys::Adds && *value != false,
            _ => false,
        }
    }
}
