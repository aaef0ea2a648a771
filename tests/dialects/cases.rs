use std::collections::BTreeMap;

use serde_json::{Value, json};
use typed_output::__private::{Allowance, Placement};
use typed_output::Dialect::*;
use typed_output::{Format, Issue, Output};

use crate::zoo::types::{Color, Hero, Scene};
use crate::{LOWERING, on_wire, paths, sent};

#[derive(Debug, PartialEq, Output)]
struct Party {
    why: String,
    #[output(len = 4)]
    guests: Vec<String>,
    count: Option<u32>,
    loot: BTreeMap<String, u32>,
    answer: bool,
}

fn party(guests: usize, count: Value, loot: Value) -> String {
    json!({ "why": "", "guests": vec!["Ann"; guests], "count": count, "loot": loot, "answer": true }).to_string()
}

#[test]
fn a_description_beside_a_reference_arrives() {
    #[derive(Output)]
    struct Fight {
        /// The one to beat.
        boss: Hero,
        minion: Hero,
    }
    let expected =
        json!({ "description": "The one to beat.", "anyOf": [{ "$ref": "#/$defs/Hero" }] });
    for dialect in [OpenAi, Azure, Gemini] {
        assert_eq!(sent::<Fight>(dialect)["properties"]["boss"], expected);
    }
    let tool = crate::lower(&Fight::schema(), Ollama, Placement::Tool);
    let boss = &tool.schema().as_value()["properties"]["boss"];
    assert_eq!(boss["description"], "The one to beat.\nSomeone on a quest.");
    assert_eq!(boss["properties"]["name"]["type"], "string");
}

#[test]
fn items_carry_their_whole_schema() {
    for dialect in LOWERING {
        let list = sent::<Vec<Hero>>(dialect);
        assert_eq!(
            list["properties"].get("value").unwrap_or(&list)["items"],
            sent::<Hero>(dialect)
        );
    }
}

#[test]
fn an_option_is_required_and_nullable_in_a_strict_dialect() {
    for dialect in [OpenAi, Azure, Anthropic] {
        let hero = sent::<Hero>(dialect);
        assert_eq!(hero["required"], json!(["name", "level", "title"]));
        assert_eq!(hero["properties"]["title"]["type"], json!(["string", "null"]));
        let read = |reply| on_wire::<Hero>(dialect).parse(reply).unwrap();
        assert_eq!(
            read(r#"{"name":"A","level":1,"title":null}"#),
            read(r#"{"name":"A","level":1}"#)
        );
    }
}

#[test]
fn variants_are_any_of_with_the_tag_first() {
    #[derive(Output)]
    #[serde(tag = "act")]
    enum Act {
        Move { to: String },
        Wait { turns: u8 },
    }
    let schema = sent::<Act>(OpenAi);
    for (at, name) in ["Move", "Wait"].into_iter().enumerate() {
        let properties =
            schema["properties"]["value"]["anyOf"][at]["properties"].as_object().unwrap();
        assert_eq!(
            properties.iter().next(),
            Some((&"act".into(), &json!({ "type": "string", "enum": [name] })))
        );
    }
}

#[test]
fn a_root_that_is_no_object_is_wrapped_and_unwrapped() {
    assert_eq!(sent::<Vec<u8>>(OpenAi)["required"], json!(["value"]));
    assert_eq!(sent::<Vec<u8>>(Gemini)["type"], "array");
    let list = on_wire::<Vec<u8>>(OpenAi);
    for reply in [r#"{"value":[7]}"#, "[7]", "Here: [7].", "```json\n{\"value\": [7]}\n```"] {
        assert_eq!(list.parse(reply), Ok(vec![7]), "{reply}");
    }
    assert_eq!(on_wire::<Color>(Anthropic).parse(r#"{"value":"RED"}"#), Ok(Color::Red));
    assert_eq!(on_wire::<u8>(OpenAi).parse("7"), Ok(7));
    for reply in [
        r#"{"value":[7],"value":[8]}"#,
        r#"[7] or {"value":[8]}"#,
        r#"{"list":[7]}"#,
        r#"{"value":[7]"#,
    ] {
        assert!(list.parse(reply).is_err(), "{reply}");
    }
    let map = on_wire::<BTreeMap<String, Value>>(Standard);
    assert_eq!(map.parse(r#"{"value":1}"#).unwrap()["value"], 1);
    let map = on_wire::<BTreeMap<String, u8>>(OpenAi);
    assert_eq!(map.parse(r#"{"gold":1}"#).unwrap()["gold"], 1);
    assert_eq!(paths(map.parse(r#"{"gold":1,"value":[]}"#)), ["gold"]);
}

#[test]
fn paths_have_the_wrapper_only_if_the_reply_had() {
    let list = on_wire::<Vec<u8>>(OpenAi).refine(|_| Err::<(), _>(Issue::new("is unlucky").at(0)));
    assert_eq!(paths(list.parse(r#"{"value":[300]}"#)), ["value[0]"]);
    assert_eq!(paths(list.parse(r#"{"value":[13]}"#)), ["value[0]"]);
    assert_eq!(paths(list.parse("[13]")), ["[0]"]);
}

#[test]
fn unit_variants_are_one_enum_with_their_meanings() {
    let expected = json!({ "description": "red: Like blood.", "type": "string", "enum": ["red", "green", "deep_blue"] });
    assert_eq!(sent::<Color>(Anthropic)["properties"]["value"], expected);
}

#[test]
fn a_map_goes_as_pairs_where_objects_are_closed() {
    let gold = json!({ "key": "gold", "value": 3 });
    for dialect in [OpenAi, Anthropic] {
        assert_eq!(
            sent::<Party>(dialect)["properties"]["loot"]["items"]["required"],
            json!(["key", "value"])
        );
        let read = |loot| on_wire::<Party>(dialect).parse(&party(4, Value::Null, loot));
        assert_eq!(read(json!([gold])).unwrap().loot["gold"], 3);
        assert_eq!(paths(read(json!([gold, gold]))), ["loot[1]"]);
    }
    assert_eq!(sent::<Party>(Gemini)["properties"]["loot"]["type"], "object");
}

#[test]
fn recursion_is_references_or_a_fallback() {
    for dialect in [OpenAi, Gemini, LlamaCpp] {
        assert!(sent::<Scene>(dialect).to_string().contains("#/$defs/Scene"));
    }
    let lowered = Format::of::<Scene>().lower(Anthropic);
    assert!(lowered.fallback().unwrap().contains("is recursive"));
    assert_eq!(lowered.schema(), &Scene::schema());
}

#[test]
fn a_bound_that_is_not_sent_is_described_and_enforced() {
    let properties = &sent::<Party>(Anthropic)["properties"];
    assert_eq!(
        properties["guests"],
        json!({ "description": "Exactly 4 items.", "type": "array", "items": { "type": "string" } })
    );
    assert_eq!(
        properties["count"],
        json!({ "description": "A whole number. At least 0.", "type": ["number", "null"] })
    );
    let reply = party(3, json!(5_000_000_000_u64), json!([]));
    assert_eq!(paths(on_wire::<Party>(Anthropic).parse(&reply)), ["guests", "count"]);
}

#[test]
fn the_listing_says_who_enforces_each_rule() {
    for dialect in [OpenAi, Anthropic] {
        let listing = Format::of::<Party>().lower(dialect).to_string();
        let (provider, reader) = listing.split_once("Only the reader enforces:").unwrap();
        let rule = "- guests: exactly 4 items";
        assert!(!provider.contains(rule) && reader.contains(rule));
        assert!(reader.contains("- loot: no key twice"));
    }
}

fn object_of(count: usize, property: Value) -> Format<Value> {
    let properties: Value = (0..count).map(|at| (format!("field{at}"), property.clone())).collect();
    Format::from_schema(json!({ "type": "object", "properties": properties })).unwrap()
}

#[test]
fn size_limits_are_seen_before_sending() {
    let (text, nullable) = (json!({ "type": "string" }), json!({ "type": ["string", "null"] }));
    for (dialect, property, most) in [
        (Anthropic, &text, 24),
        (Anthropic, &nullable, 16),
        (Azure, &text, 100),
        (OpenAi, &text, 5000),
        (OpenAi, &json!({ "enum": [1, 2] }), 500),
    ] {
        assert_eq!(object_of(most, property.clone()).lower(dialect).fallback(), None);
        assert!(object_of(most + 1, property.clone()).lower(dialect).fallback().is_some());
    }
    let nested = |levels| {
        (0..levels).fold(text.clone(), |inner, _| json!({ "properties": { "in": inner } }))
    };
    assert_eq!(Format::from_schema(nested(10)).unwrap().lower(OpenAi).fallback(), None);
    assert!(
        Format::from_schema(nested(11))
            .unwrap()
            .lower(OpenAi)
            .fallback()
            .unwrap()
            .contains("11 levels")
    );
}

#[test]
fn anthropics_limits_are_summed_over_a_request() {
    let mut allowance = Allowance::default();
    let mut fits = |optionals| {
        let format = object_of(optionals, json!({ "type": "string" }));
        Anthropic.lower(format.schema(), Placement::Tool, &mut allowance).fallback().is_none()
    };
    assert_eq!([20, 5, 4, 1].map(&mut fits), [true, false, true, false]);
    let mut allowance = Allowance::default();
    let tools = (0..30).map(|_| Anthropic.lower(&bool::schema(), Placement::Tool, &mut allowance));
    assert_eq!(tools.filter(|tool| tool.fallback().is_none()).count(), 20);
}

#[test]
fn the_prompt_has_the_true_rules() {
    let format = Format::from_schema(
        json!({ "description": "A title.", "type": "string", "maxLength": 80 }),
    )
    .unwrap();
    assert_eq!(format.lower(LlamaCpp).for_prompt(), format.schema());
}

#[test]
fn fields_keep_their_order() {
    for dialect in LOWERING {
        let schema = sent::<Party>(dialect);
        assert!(
            schema["properties"]
                .as_object()
                .unwrap()
                .keys()
                .eq(["why", "guests", "count", "loot", "answer"])
        );
    }
}

#[test]
fn a_grammar_has_the_model_write_every_key() {
    #[derive(Debug, PartialEq, Output)]
    struct Bill {
        due: Option<String>,
        #[output(default = 1)]
        copies: u8,
        total: u32,
    }
    for dialect in [LlamaCpp, Llguidance] {
        assert_eq!(sent::<Bill>(dialect)["required"], json!(["due", "copies", "total"]));
        let read = on_wire::<Bill>(dialect).parse(r#"{"due":null,"copies":null,"total":5}"#);
        assert_eq!(read, Ok(Bill { due: None, copies: 1, total: 5 }));
    }
}

#[test]
fn a_grammar_knows_a_maps_keys_and_a_newtypes_own_type() {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Output)]
    enum Faction {
        Guard,
        Temple,
    }
    #[derive(Output)]
    struct Id(String);
    #[derive(Output)]
    struct Quest {
        giver: Id,
        enemy: Faction,
        contacts: std::collections::BTreeMap<Faction, Id>,
    }
    let id = json!({ "type": "string" });
    let contacts = json!({ "type": "object", "additionalProperties": false, "properties": { "Guard": id, "Temple": id } });
    for dialect in [LlamaCpp, Llguidance] {
        assert_eq!(sent::<Quest>(dialect)["properties"]["contacts"], contacts);
    }
}
