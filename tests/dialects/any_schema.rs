//! Random schemas and values, judged by jsonschema and by each provider's rules.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use typed_output::__private::Placement;
use typed_output::{Dialect, Format, Issues};

use crate::zoo::Sampler;
use crate::{LOWERING, accepts, lower};

const KEYS: [&str; 3] = ["a", "b", "7"];

fn value() -> impl Strategy<Value = Value> {
    let scalars = json!([null, true, 0, 7, 2.5, "", "a", "A", "[7]", "{}"]);
    select(scalars.as_array().unwrap().clone()).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(select(&KEYS), inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn schema() -> impl Strategy<Value = Value> {
    let leaves = json!([
        {}, { "type": "null" }, { "type": "integer" }, { "type": "number", "maximum": 3 },
        { "type": "string" }, { "type": ["string", "null"], "minLength": 1 }, { "const": "a" },
        { "enum": ["a", 7, null] }, { "type": "object" }, { "type": "array", "minItems": 1 },
        { "maxProperties": 1 }, { "minProperties": 1 }, { "items": { "$ref": "#" } },
    ]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(3, 16, 3, |inner| {
        let one = select(&["items", "additionalProperties", "not", "contains"]);
        let several = select(&["anyOf", "oneOf", "allOf", "prefixItems"]);
        let properties = btree_map(select(&KEYS), inner.clone(), 1..3);
        let keyword = prop_oneof![
            (one, inner.clone()),
            (several, vec(inner, 1..3).prop_map(Value::from)),
            (Just("properties"), properties.prop_map(Value::from_iter)),
            (Just("required"), subsequence(&KEYS, 1..3).prop_map(Value::from)),
            (Just("type"), select(&["object", "array"]).prop_map(Value::from)),
            (Just("additionalProperties"), Just(json!(false))),
        ];
        vec(keyword, 1..4).prop_map(Value::from_iter)
    })
}

#[test]
fn a_valid_value_passes_and_any_other_is_repaired_or_explained() {
    let mut sampler = Sampler::new(&true.into());
    for _ in 0..400 {
        let schema = sampler.draw(schema());
        let judge = jsonschema::validator_for(&schema).unwrap();
        let format = Format::from_schema(schema.clone()).unwrap();
        for value in sampler.draw(vec(value(), 30)) {
            let reading = format.read(&value.to_string(), &|_| Issues::new());
            match reading.value {
                Ok(read) => {
                    assert!(judge.is_valid(&read), "{schema} {value}");
                    assert_eq!(read == value, reading.repairs.is_empty(), "{schema} {value}");
                }
                Err(issues) => {
                    assert!(!judge.is_valid(&value), "{schema} {value} {issues}");
                    assert_ne!(issues.to_string(), "- does not fit the schema", "{schema} {value}");
                }
            }
        }
    }
}

#[test]
fn each_provider_accepts_what_it_is_sent_of_any_schema() {
    let llguidance = crate::grammar::Compiler::new();
    let mut sampler = Sampler::new(&true.into());
    for _ in 0..400 {
        let schema = sampler.draw(schema()).try_into().unwrap();
        if lower(&schema, Dialect::Llguidance, Placement::Answer).fallback().is_none() {
            llguidance.compile(&schema);
        }
        for dialect in LOWERING {
            for placement in [Placement::Answer, Placement::Tool] {
                let lowered = lower(&schema, dialect, placement);
                if lowered.fallback().is_none() {
                    accepts::check(lowered.schema().as_value(), dialect, placement);
                }
            }
        }
    }
}
