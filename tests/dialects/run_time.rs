//! Schemas that the derive didn't write.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use typed_output::__private::Placement;
use typed_output::{Dialect, Format, Issues, Output, RepairKind};

use crate::zoo::Sampler;
use crate::{LOWERING, accepts, lower, on_wire, paths, sent};

/// Each is one that OpenAI can express.
pub fn schemas() -> Vec<Value> {
    let (text, whole) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let tagged = |tag: &str, body: Value| json!({ "properties": { "kind": { "const": tag }, "body": body }, "required": ["kind"] });
    vec![
        json!({ "$ref": "#/definitions/a.b", "definitions": { "a.b": { "properties": { "name": text } }, "unused": true } }),
        json!({ "oneOf": [tagged("tally", json!({ "additionalProperties": whole })), tagged("list", json!({ "items": whole }))] }),
        json!({ "allOf": [{ "$ref": "#/$defs/Named" }, { "properties": { "age": whole }, "required": ["age"] }],
                "$defs": { "Named": { "type": "object", "properties": { "name": text } } } }),
        json!({ "properties": { "a": text, "b": whole }, "anyOf": [{ "required": ["a"] }, { "required": ["b"] }] }),
        json!({ "type": ["string", "integer", "array", "null"], "items": text, "title": "Mixed", "x-note": 1 }),
        json!({ "enum": ["a", 2, null] }),
        json!({ "type": "object", "properties": { "next": { "$ref": "#" }, "never": false, "id": { "type": "integer", "format": "uint32", "default": 3 } } }),
        json!({ "type": "array", "items": { "anyOf": [text, { "type": "object", "properties": { "all": { "$ref": "#" } } }] }, "maxItems": 2 }),
        json!({ "$schema": "http://json-schema.org/draft-07/schema#", "type": "array", "items": [text, whole], "additionalItems": false }),
        json!({ "type": "object", "properties": { "one": text, "two": { "$ref": "#/properties/one", "description": "Again." } } }),
    ]
}

#[test]
fn any_spelling_is_lowered_and_lifted() {
    for schema in schemas() {
        let format = Format::from_schema(schema.clone()).unwrap();
        assert_eq!(format.lower(Dialect::OpenAi).fallback(), None, "{schema}");
        for dialect in LOWERING {
            for placement in [Placement::Answer, Placement::Tool] {
                let lowered = lower(format.schema(), dialect, placement);
                if lowered.fallback().is_none() {
                    accepts::check(lowered.schema().as_value(), dialect, placement);
                    let mut sampler = Sampler::new(lowered.schema());
                    let every_rule =
                        jsonschema::validator_for(lowered.for_prompt().as_value()).unwrap();
                    let replies: Vec<_> = (0..20)
                        .map(|_| sampler.valid())
                        .filter(|reply| every_rule.is_valid(reply))
                        .collect();
                    assert!(!replies.is_empty(), "{dialect:?} {schema}");
                    for reply in replies {
                        let issues = format
                            .for_wire(&lowered)
                            .parse(&reply.to_string())
                            .err()
                            .unwrap_or_default();
                        assert!(
                            issues.iter().all(|issue| issue.message().contains("earlier key")),
                            "{dialect:?} {schema}\n{reply}\n{issues}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn a_plain_tool_keeps_its_references_under_the_wrapper() {
    let format = Format::from_schema(json!({ "type": "array", "items": { "$ref": "#" } })).unwrap();
    let lowered = lower(format.schema(), Dialect::Anthropic, Placement::Tool);
    assert!(lowered.fallback().is_some());
    assert!(jsonschema::is_valid(lowered.schema().as_value(), &json!({ "value": [[], [[]]] })));
    assert_eq!(format.for_wire(&lowered).parse(r#"{"value":[[]]}"#), Ok(json!([[]])));
}

#[test]
fn what_cannot_be_expressed_is_a_fallback_with_its_reason() {
    let whole = json!({ "type": "integer" });
    for (schema, reason) in [
        (json!(true), "the value can be any JSON"),
        (json!(false), "no value fits"),
        (
            json!({ "properties": { "extra": { "type": "object" } } }),
            "`extra[].value` can be any JSON",
        ),
        (json!({ "properties": { "a": whole }, "additionalProperties": whole }), "undeclared keys"),
        (
            json!({ "properties": { "a": whole }, "if": {}, "then": { "required": ["b"] } }),
            "undeclared keys",
        ),
        (json!({ "prefixItems": [whole], "items": whole }), "further items"),
        (
            json!({ "anyOf": [{ "prefixItems": [whole] }, { "additionalProperties": whole }] }),
            "look alike",
        ),
    ] {
        let lowered = Format::from_schema(schema).unwrap().lower(Dialect::OpenAi);
        assert!(lowered.fallback().is_some_and(|given| given.contains(reason)), "{lowered}");
    }
}

#[test]
fn a_schema_that_would_explode_is_refused() {
    let twice = |at: usize| {
        let next = json!({ "$ref": format!("#/$defs/T{}", at + 1) });
        (format!("T{at}"), json!({ "properties": { "left": next, "right": next } }))
    };
    let definitions: Value =
        (0..40).map(twice).chain([("T40".into(), json!({ "type": "null" }))]).collect();
    let doubling = json!({ "$ref": "#/$defs/T0", "$defs": definitions }).try_into().unwrap();
    assert_eq!(
        lower(&doubling, Dialect::Anthropic, Placement::Answer)
            .schema()
            .get("$defs")
            .unwrap()
            .as_object()
            .unwrap()
            .len(),
        41
    );
    assert_eq!(lower(&doubling, Dialect::Gemini, Placement::Answer).fallback(), None);
    let choice = |at| json!({ "anyOf": [{ "required": [format!("a{at}")] }, { "required": [format!("b{at}")] }] });
    let product = json!({ "allOf": (0..40).map(choice).collect::<Value>() }).try_into().unwrap();
    let endless = json!({ "allOf": [{ "$ref": "#" }, { "type": "string" }] }).try_into().unwrap();
    for (schema, reason) in
        [(doubling, "too large"), (product, "too large"), (endless, "levels deep")]
    {
        let lowered = lower(&schema, Dialect::Ollama, Placement::Tool);
        assert!(
            lowered.fallback().is_some_and(|given| given.contains(reason)),
            "{:?}",
            lowered.fallback()
        );
    }
}

fn sheet() -> Format<Value> {
    let small = json!({ "type": "integer", "maximum": 9 });
    let properties = json!({
        "note": { "type": "string" },
        "owner": { "type": ["string", "null"] },
        "loot": { "type": "object", "additionalProperties": small },
        "at": { "type": "array", "prefixItems": [small, small] },
        "mood": { "enum": ["calm", "Ab", "aB"] },
    });
    Format::from_schema(json!({ "type": "object", "properties": properties })).unwrap()
}

#[test]
fn a_lift_records_each_repair() {
    let reply = r#"{"note":null,"owner":null,"loot":[{"key":"gold","value":3}],"at":{"1":2,"0":1},"mood":"Calm"}"#;
    let reading = sheet().read(reply, &|_| Issues::new());
    assert_eq!(
        reading.value,
        Ok(json!({ "owner": null, "loot": { "gold": 3 }, "at": [1, 2], "mood": "calm" }))
    );
    let repairs = reading.repairs.iter().map(|repair| (repair.path.to_string(), repair.kind));
    let expected = [
        ("note", RepairKind::NullForDefault),
        ("loot", RepairKind::Pairs),
        ("at", RepairKind::NumberedKeys),
        ("mood", RepairKind::LetterCase),
    ];
    assert_eq!(Vec::from_iter(repairs), expected.map(|(path, kind)| (path.to_owned(), kind)));
}

#[test]
fn a_lift_never_guesses_and_reports_paths_as_written() {
    for (reply, path) in [
        (r#"{"loot":[{"key":"a","value":1},{"key":"a","value":2}]}"#, "loot[1]"),
        (r#"{"loot":[{"key":"a","value":1},{"key":"b","value":10}]}"#, "loot[1].value"),
        (r#"{"loot":[{"key":"a","value":1,"more":2}]}"#, "loot"),
        (r#"{"at":{"0":1,"1":10}}"#, "at.1"),
        (r#"{"at":{"0":1,"2":1}}"#, "at"),
        (r#"{"mood":"ab"}"#, "mood"),
    ] {
        assert_eq!(paths(sheet().parse(reply)), [path], "{reply}");
    }
}

#[test]
fn a_schemars_field_is_lowered_and_lifted() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Chest {
        #[serde(default)]
        locks: u32,
        loot: BTreeMap<u8, (String, bool)>,
    }
    #[derive(Debug, Output)]
    struct Room {
        #[output(schemars)]
        chest: Chest,
    }
    for dialect in LOWERING {
        accepts::check(&sent::<Room>(dialect), dialect, Placement::Answer);
    }
    let reply = r#"{"chest":{"locks":null,"loot":[{"key":"7","value":{"0":"gem","1":true}}]}}"#;
    assert!(jsonschema::is_valid(
        &sent::<Room>(Dialect::OpenAi),
        &serde_json::from_str(reply).unwrap()
    ));
    let chest = on_wire::<Room>(Dialect::OpenAi).parse(reply).unwrap().chest;
    assert_eq!(chest, Chest { locks: 0, loot: [(7, ("gem".into(), true))].into() });
}

/// Reads `reply` if the dialect's provider can write it.
fn through(
    format: &Format<Value>,
    dialect: Dialect,
    reply: &Value,
) -> Option<Result<Value, Issues>> {
    let lowered = format.lower(dialect);
    assert_eq!(lowered.fallback(), None, "{dialect:?}");
    let forms = [reply.clone(), json!({ "value": reply })];
    let reply =
        forms.iter().find(|reply| jsonschema::is_valid(lowered.schema().as_value(), reply))?;
    Some(format.for_wire(&lowered).parse(&reply.to_string()))
}

#[test]
fn a_schema_with_no_type_never_gives_the_wires_form() {
    let text = json!({ "type": "string", "maxLength": 1 });
    let (map, pair) =
        (json!({ "additionalProperties": text }), json!({ "key": "a", "value": "b" }));
    for (schema, reply, value) in [
        (map.clone(), json!([pair]), json!({ "a": "b" })),
        (map.clone(), json!([]), json!({})),
        (json!({ "patternProperties": { "^a": text } }), json!([pair]), json!({ "a": "b" })),
        (json!({ "items": map }), json!([[pair]]), json!([{ "a": "b" }])),
        (json!({ "prefixItems": [text] }), json!({ "0": "a" }), json!(["a"])),
        (
            json!({ "properties": { "a": map }, "required": ["a"] }),
            json!({ "a": [] }),
            json!({ "a": {} }),
        ),
    ] {
        let format = Format::from_schema(schema).unwrap();
        for dialect in [Dialect::OpenAi, Dialect::Azure, Dialect::Anthropic] {
            assert_eq!(through(&format, dialect, &reply), Some(Ok(value.clone())), "{dialect:?}");
        }
    }
    let optional = Format::from_schema(json!({ "properties": { "a": map } })).unwrap();
    assert_eq!(through(&optional, Dialect::Llguidance, &json!({ "a": null })), Some(Ok(json!({}))));
    let long = json!([{ "key": "a", "value": "bc" }]);
    let read = through(&Format::from_schema(map).unwrap(), Dialect::OpenAi, &long).unwrap();
    assert_eq!(paths(read), ["value[0].value"]);
}

#[test]
fn an_object_is_closed_unless_its_schema_wants_more_keys() {
    let takes_more = |dialect, rules: Value| {
        let mut schema = json!({ "type": "object", "properties": { "a": { "type": "string" } } });
        schema.as_object_mut().unwrap().extend(rules.as_object().unwrap().clone());
        let format = Format::from_schema(json!({ "type": "array", "items": schema })).unwrap();
        through(&format, dialect, &json!([{ "a": "x", "b": "y" }])).is_some_and(|read| read.is_ok())
    };
    for dialect in LOWERING {
        assert!(!takes_more(dialect, json!({})), "{dialect:?}");
    }
    for rules in [
        json!({ "additionalProperties": true }),
        json!({ "patternProperties": { "^b": { "type": "string" } } }),
        json!({ "required": ["b"] }),
        json!({ "minProperties": 2 }),
        json!({ "dependentRequired": { "a": ["b"] } }),
    ] {
        assert!(takes_more(Dialect::Llguidance, rules.clone()), "{rules}");
    }
}

#[test]
fn a_key_that_a_rule_wants_left_out_can_be() {
    let (email, phone) = (json!({ "required": ["email"] }), json!({ "required": ["phone"] }));
    for rules in [
        json!({ "oneOf": [email, phone] }),
        json!({ "allOf": [{ "oneOf": [phone, email] }] }),
        json!({ "maxProperties": 1 }),
        json!({ "not": { "required": ["email", "phone"] } }),
    ] {
        let text = json!({ "type": ["string", "null"] });
        let mut schema =
            json!({ "type": "object", "properties": { "email": text, "phone": text } });
        schema.as_object_mut().unwrap().extend(rules.as_object().unwrap().clone());
        let format = Format::from_schema(schema).unwrap();
        for dialect in LOWERING {
            for (given, other) in [("email", "phone"), ("phone", "email")] {
                let (alone, with_null) =
                    (json!({ given: "a" }), json!({ given: "a", other: null }));
                let must_have_both = matches!(dialect, Dialect::OpenAi | Dialect::Azure);
                let reply = if must_have_both { &with_null } else { &alone };
                assert_eq!(
                    through(&format, dialect, reply),
                    Some(Ok(alone.clone())),
                    "{dialect:?} {rules}"
                );
            }
            let both = through(&format, dialect, &json!({ "email": "a", "phone": "b" }));
            assert!(both.unwrap().is_err());
        }
    }
}

#[test]
fn a_tool_that_falls_back_is_sent_no_rule_that_could_bend_a_value() {
    let format = Format::from_schema(json!({
        "type": "object",
        "properties": { "total": { "$ref": "#total" }, "day": { "type": "string", "format": "date" } },
        "$defs": { "total": { "$anchor": "total", "type": "integer", "maximum": 10_000 } },
    }))
    .unwrap();
    for dialect in LOWERING.into_iter().chain([Dialect::Prompt]) {
        let lowered = format.lower_as_tool(dialect);
        let sent = lowered.schema().as_value();
        assert!(lowered.fallback().is_some());
        assert!(jsonschema::is_valid(sent, &json!({ "total": 48_000.5 })));
        assert_eq!(sent["$defs"]["total"]["description"], "A whole number. At most 10000.");
        assert_eq!(
            sent["properties"]["day"],
            json!({ "description": "Written as YYYY-MM-DD.", "type": "string" })
        );
    }
}
