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
    /// No two pairs have the same key. It is written as `uniqueKeys`, a made-up keyword for the prompt.
    UniqueKeys,
    /// The keys by which a `oneOf` tells its options apart. It is never written out.
    Deciding(Arc<IndexSet<String>>),
    /// A keyword that is passed on unread, with the values that it applies to.
    Other(&'static str, Kinds, Value),
}

/// What a bound is on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Value,
    Characters,
    Items,
    Entries,
}

const OTHERS: [(&str, Kinds); 13] = [
    ("not", Kinds::ANY),
    ("if", Kinds::ANY),
    ("then", Kinds::ANY),
    ("else", Kinds::ANY),
    ("contains", Kinds::LIST),
    ("minContains", Kinds::LIST),
    ("maxContains", Kinds::LIST),
    ("unevaluatedItems", Kinds::LIST),
    ("dependencies", Kinds::OBJECT),
    ("dependentRequired", Kinds::OBJECT),
    ("dependentSchemas", Kinds::OBJECT),
    ("unevaluatedProperties", Kinds::OBJECT),
    ("patternProperties", Kinds::OBJECT),
];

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
            (_, value) if let Some(&(name, kinds)) = OTHERS.iter().find(|it| it.0 == keyword) => {
                Self::Other(name, kinds, value.clone())
            }
            (_, Value::Number(bound)) => {
                Measure::ALL.into_iter().find_map(|measure| match measure.keywords() {
                    (min, ..) if min == keyword => Some(Self::Min(measure, bound.clone())),
                    (_, max, _) if max == keyword => Some(Self::Max(measure, bound.clone())),
                    _ => None,
                })?
            }
            _ => return None,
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
            Self::Other(keyword, _, value) => (keyword, value.clone()),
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
            Self::Other(_, kinds, _) => *kinds,
        }
    }

    /// Whether it can tell an object in which `key` is null from one that leaves it out.
    pub fn tells_null_from_absent(&self, key: &str) -> bool {
        match self {
            Self::Max(Measure::Entries, _) => true,
            Self::Deciding(keys) => keys.contains(key),
            Self::Other("patternProperties", ..) => false,
            Self::Other(_, kinds, value) => kinds.meets(Kinds::OBJECT) && *value != false,
            _ => false,
        }
    }

    /// Whether it can call for a key beyond an object's `declared` ones.
    pub fn adds_keys(&self, declared: &IndexSet<&str>) -> bool {
        match self {
            Self::Min(Measure::Entries, min) => min.as_f64() > Some(declared.len() as f64),
            Self::Other("dependencies" | "dependentRequired", _, Value::Object(needs)) => {
                let is_declared =
                    |key: &Value| key.as_str().is_some_and(|key| declared.contains(key));
                !needs
                    .values()
                    .all(|keys| keys.as_array().is_some_and(|keys| keys.iter().all(is_declared)))
            }
            Self::Other(
                "then" | "else" | "dependentSchemas" | "unevaluatedProperties",
                _,
                value,
            ) => *value != false,
            _ => false,
        }
    }
}
