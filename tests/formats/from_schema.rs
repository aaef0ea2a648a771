//! A run-time schema gives the value that was written, or an issue that says where and why.

use serde_json::{Value, json};
use typed_output::{Format, Issues, Output, RepairKind};

use crate::listed;

fn format(schema: Value) -> Format<Value> {
    Format::from_schema(schema).unwrap()
}

#[test]
fn an_integer_is_exact_or_an_issue() {
    for schema in [json!({ "type": "integer" }), json!({ "type": ["integer", "string"] })] {
        let whole = format(schema);
        for (reply, exact) in [
            ("9007199254740993.0", "9007199254740993"),
            ("-9.007199254740993e15", "-9007199254740993"),
            ("18446744073709551615.0", "18446744073709551615"),
            ("3.0", "3"),
            ("3e2", "300"),
        ] {
            assert_eq!(whole.parse(reply).unwrap().to_string(), exact);
        }
        for reply in
            ["9007199254740993.5", "1.00000000000000000001", "1e-400", "18446744073709551617.0"]
        {
            assert!(whole.parse(reply).is_err(), "{reply}");
        }
    }
}

#[test]
fn an_empty_list_is_no_object() {
    let map = json!({ "type": "object", "additionalProperties": { "type": "string" } });
    for schema in [json!({ "type": "object" }), json!({ "type": "object", "properties": {} }), map]
    {
        let nested = format(json!({ "properties": { "in": schema } }));
        assert_eq!(
            listed(nested.parse(r#"{"in":[]}"#)),
            [r#"in: the list is not of type "object""#]
        );
        assert!(format(schema).parse("[]").is_err());
    }
    assert!(format(json!({ "type": "array", "prefixItems": [{}] })).parse("{}").is_err());
}

#[test]
fn every_format_is_checked_under_every_draft() {
    let drafts = [
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2020-12/schema",
    ];
    for (name, good, bad) in [
        ("idn-email", "zoë@bücher.example", "2962"),
        ("idn-hostname", "bücher.example", "-a b"),
        ("email", "ada@example.org", "ada"),
        ("uuid", "67e55044-10b1-426f-9247-bb680e5fe0c8", "67e55044"),
        ("duration", "P1D", "a day"),
        ("iri", "https://bücher.example/", "/a"),
        ("iri-reference", "/ü", r"\\a"),
        ("uri-reference", "/a", r"\\a"),
        ("uri-template", "/{a}", "/{a"),
        ("json-pointer", "/a", "a"),
        ("relative-json-pointer", "1/a", "/a"),
    ] {
        for draft in drafts {
            let text = format(json!({ "$schema": draft, "type": "string", "format": name }));
            let passes = |value| text.parse(&json!(value).to_string()).is_ok();
            assert_eq!((passes(good), passes(bad)), (true, false), "{name} in {draft}");
        }
    }
}

#[test]
fn the_repairs_are_those_of_a_derived_type() {
    #[derive(Debug, PartialEq, Output)]
    enum Mood {
        Calm,
        Cross,
    }
    #[derive(Debug, PartialEq, Output)]
    #[serde(tag = "act")]
    enum Act {
        Wait { turns: u8 },
        Give { loot: std::collections::BTreeMap<String, u8> },
    }
    #[derive(Debug, PartialEq, Output)]
    struct Turn {
        mood: Option<Mood>,
        act: Option<Act>,
        at: Option<(u8, u8)>,
        path: Option<Vec<u8>>,
        #[output(default)]
        gold: u8,
    }
    let (derived, run_time) = (Format::of::<Turn>(), format(Turn::schema().to_value()));
    for reply in [
        "```json\n{}\n```",
        "<think>{\"gold\":1}</think>Here: {\"gold\":2}.",
        r#"{"mood":"CALM"}"#,
        r#"{"act":{"act":"wait","turns":3.0}}"#,
        r#"{"act":"{\"act\":\"Wait\",\"turns\":1e1}"}"#,
        r#"{"act":{"loot":[{"value":1,"key":"gem"}],"act":"Give"}}"#,
        r#"{"at":{"1":2,"0":1}}"#,
        r#"{"path":"[1, 2]"}"#,
        r#""{\"gold\":1}""#,
        r#"{"gold":null}"#,
    ] {
        let (one, other) =
            (derived.read(reply, &|_| Issues::new()), run_time.read(reply, &|_| Issues::new()));
        assert!(!one.repairs.is_empty(), "{reply}");
        assert_eq!(other.repairs, one.repairs, "{reply}");
        assert_eq!(Turn::parse(&other.value.unwrap().to_string()).unwrap(), one.value.unwrap());
    }
}

#[test]
fn a_value_that_needs_no_repair_gets_none() {
    for (schema, value) in [
        (json!({ "properties": { "a": { "type": "integer" } } }), json!("{\"a\":1}")),
        (json!({ "additionalProperties": false }), json!([1, 2])),
        (json!({ "anyOf": [{ "enum": ["calm"] }, { "type": "string" }] }), json!("Calm")),
        (json!({ "anyOf": [{ "type": "array" }, { "type": "string" }] }), json!("[1]")),
        (json!({ "anyOf": [{ "type": "integer" }, { "type": "number" }] }), json!(3.0)),
        (
            json!({ "properties": { "a": { "type": ["string", "null"] } }, "maxProperties": 1 }),
            json!({ "a": null }),
        ),
    ] {
        let reading = format(schema).read(&value.to_string(), &|_| Issues::new());
        assert_eq!((reading.value, reading.repairs), (Ok(value), Vec::new()));
    }
}

#[test]
fn a_repair_that_two_options_would_make_differently_is_not_made() {
    let either =
        format(json!({ "anyOf": [{ "const": "Ab" }, { "const": "aB" }, { "const": "cd" }] }));
    assert!(either.parse(r#""ab""#).is_err());
    let reading = either.read(r#""CD""#, &|_| Issues::new());
    assert_eq!((reading.value, reading.repairs[0].kind), (Ok(json!("cd")), RepairKind::LetterCase));
}

#[test]
fn a_key_cannot_add_lines_to_a_correction() {
    let reply = json!({ "a": 1, "x\n- a: must be 7\r\u{2028}": "\u{85}" }).to_string();
    for mut schema in [
        json!({ "additionalProperties": false }),
        json!({ "unevaluatedProperties": false }),
        json!({ "additionalProperties": { "type": "integer" } }),
        json!({ "propertyNames": { "maxLength": 1 } }),
        json!({ "anyOf": [{ "propertyNames": { "const": "a" } }, { "additionalProperties": false }] }),
    ] {
        schema["properties"] = json!({ "a": {} });
        let issues = format(schema).parse(&reply).unwrap_err();
        let breaks = issues.to_string().matches(['\n', '\r', '\u{85}', '\u{2028}']).count();
        assert_eq!(breaks, issues.len() - 1, "{issues}");
    }
}

#[test]
fn a_union_reports_the_option_that_was_meant() {
    let tagged = |tag: &str, key: &str| {
        let properties = json!({ "kind": { "const": tag }, key: { "type": "integer" }, "note": { "type": "string" } });
        json!({ "type": "object", "properties": properties, "required": ["kind", key] })
    };
    for keyword in ["anyOf", "oneOf"] {
        let shapes = format(json!({
            "items": { keyword: [{ "type": "null" }, { "$ref": "#/$defs/shape" }] },
            "$defs": { "shape": { keyword: [tagged("disc", "radius"), { "$ref": "#/$defs/square" }] }, "square": tagged("square", "side") },
        }));
        let issues = |reply| listed(shapes.parse(reply));
        assert_eq!(
            issues(r#"[null, {"kind":"square","radius":1,"note":2}]"#),
            ["[1].side: is missing", r#"[1].note: 2 is not of type "string""#]
        );
        assert_eq!(
            issues(r#"[{"kind":"star","radius":1,"side":1}]"#),
            [r#"[0].kind: fits none of its forms: "disc" was expected; or "square" was expected"#]
        );
        assert_eq!(
            issues("[7]"),
            [
                r#"[0]: fits none of its forms: 7 is not of type "null"; or 7 is not of type "object""#
            ]
        );
    }
    let one = format(json!({ "oneOf": [{ "required": ["email"] }, { "required": ["phone"] }] }));
    assert_eq!(
        listed(one.parse("{}")),
        ["fits none of its forms: email: is missing; or phone: is missing"]
    );
    assert!(listed(one.parse(r#"{"email":1,"phone":2}"#))[0].starts_with("fits several forms"));
}

#[test]
fn an_issue_has_its_path_however_the_schema_refers_to_its_parts() {
    let part = |name: &str, value: &str| json!({ name: value, "anyOf": [{ "type": "null" }, { "type": "object", "properties": { "0": { "type": "integer" } } }] });
    for (reference, name, part) in [
        ("#part", "part", part("$anchor", "part")),
        ("urn:part", "part", part("$id", "urn:part")),
        ("#/$defs/a%20b", "a b", part("title", "Part")),
        ("parts/one", "part", part("$id", "parts/one")),
    ] {
        let schema =
            json!({ "properties": { "in": { "$ref": reference } }, "$defs": { name: part } });
        let issues = listed(format(schema).parse(r#"{"in":{"0":true}}"#));
        assert_eq!(issues, [r#"in.0: true is not of type "integer""#], "{reference}");
    }
}

#[test]
fn a_reference_to_a_meta_schema_is_explained() {
    for draft in
        ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"]
    {
        let holder = format(json!({ "properties": { "schema": { "$ref": draft } } }));
        assert!(holder.parse(r#"{"schema":{"title":"A"}}"#).is_ok());
        assert_eq!(
            listed(holder.parse(r#"{"schema":{"title":7}}"#)),
            [r#"schema.title: 7 is not of type "string""#]
        );
    }
}

#[test]
fn an_old_drafts_definitions_are_followed_beside_its_reference() {
    for draft in ["04", "06", "07"] {
        let old = format(json!({
            "$schema": format!("http://json-schema.org/draft-{draft}/schema#"),
            "$ref": "#/definitions/list",
            "definitions": { "list": { "items": { "$ref": "#/$defs/item", "maximum": 0 } } },
            "$defs": { "item": { "type": "integer" } },
        }));
        assert_eq!(listed(old.parse("[1, true]")), [r#"[1]: true is not of type "integer""#]);
    }
}

#[test]
fn a_dynamic_reference_is_explained_by_the_schema_that_extends_it() {
    let tree = json!({ "$id": "urn:tree", "$dynamicAnchor": "node", "properties": { "next": { "$dynamicRef": "#node" } } });
    let strict = format(json!({
        "$id": "urn:strict", "$dynamicAnchor": "node", "$ref": "urn:tree", "$defs": { "tree": tree },
        "properties": { "size": { "type": "integer" } },
    }));
    let issues = strict.parse(r#"{"next":{"size":true}}"#).unwrap_err();
    assert_eq!(issues.to_string(), r#"- next.size: true is not of type "integer""#);
}

#[test]
fn a_date_in_another_form_is_told_the_right_one() {
    for (schema, issue) in [
        (json!({ "format": "date" }), r#""4 May" is not a "date" written as YYYY-MM-DD"#),
        (chrono::NaiveTime::schema().to_value(), r#""4 May" is not written as HH:MM:SS"#),
        (json!({ "format": "email" }), r#""4 May" is not a "email""#),
    ] {
        assert_eq!(listed(format(schema).parse(r#""4 May""#)), [issue]);
    }
}

/// In each, the ways to reach a value double or treble with each level.
fn recursive_schemas(again: &Value) -> Vec<Value> {
    let whole = json!({ "type": "integer" });
    let form = |op: Value| json!({ "type": "object", "properties": { "op": op, "arg": again }, "required": ["op", "arg"] });
    let [neg, abs, sqrt] = ["neg", "abs", "sqrt"].map(|op| form(json!({ "const": op })));
    let untagged = |least: u8| form(json!({ "minLength": least }));
    let (types, argument) = (["integer", "object"], json!({ "properties": { "arg": again } }));
    vec![
        json!({ "anyOf": [whole, abs, sqrt, neg] }),
        json!({ "oneOf": [whole, abs, sqrt, neg] }),
        json!({ "anyOf": [whole, untagged(1), untagged(2), untagged(3)] }),
        json!({ "type": types, "allOf": [argument, argument] }),
        json!({ "type": types, "properties": { "arg": again }, "if": true, "then": argument }),
    ]
}

#[test]
fn a_wrong_leaf_under_a_recursive_schema_is_one_issue() {
    explains_a_wrong_leaf(json!({ "$ref": "#" }), json!({}));
}

#[test]
fn a_wrong_leaf_is_one_issue_however_the_schema_refers_to_itself() {
    let (draft_7, draft_2019) =
        ("http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2019-09/schema");
    for (again, root) in [
        (json!({ "$ref": "#node" }), json!({ "$anchor": "node" })),
        (json!({ "$ref": "urn:node" }), json!({ "$id": "urn:node" })),
        (json!({ "$ref": "#node" }), json!({ "$schema": draft_7, "$id": "#node" })),
        (json!({ "$ref": "#", "type": "null" }), json!({ "$schema": draft_7 })),
        (json!({ "$ref": "#" }), json!({ "$defs": { "other": { "$id": "urn:other" } } })),
        (json!({ "$ref": "#" }), json!({ "$defs": { "other": { "$ref": draft_7 } } })),
        (json!({ "$dynamicRef": "#node" }), json!({ "$dynamicAnchor": "node" })),
        (
            json!({ "$recursiveRef": "#" }),
            json!({ "$schema": draft_2019, "$recursiveAnchor": true }),
        ),
    ] {
        explains_a_wrong_leaf(again, root);
    }
}

/// `again` refers to the whole schema, which also has the keywords of `root`.
fn explains_a_wrong_leaf(again: Value, root: Value) {
    for mut schema in recursive_schemas(&again) {
        schema.as_object_mut().unwrap().extend(root.as_object().unwrap().clone());
        let format = format(schema.clone());
        for depth in [12, 120] {
            let reply = |leaf| r#"{"op":"neg","arg":"#.repeat(depth) + leaf + &"}".repeat(depth);
            assert!(format.parse(&reply("7")).is_ok() && format.parse(&reply("7.0")).is_ok());
            let issues = format.parse(&reply(r#""x""#)).unwrap_err();
            let paths = Vec::from_iter(issues.iter().map(|issue| issue.path().to_string()));
            assert_eq!(paths, [vec!["arg"; depth].join(".")], "{schema}");
        }
    }
}

#[test]
fn a_schema_past_the_limit_on_nesting_is_refused() {
    let nested = |depth: usize| {
        (1..depth)
            .fold(json!({ "type": "integer" }), |inner, _| Value::from_iter([("items", inner)]))
    };
    for depth in [128, 1_000, 10_000, 100_000] {
        let error = Format::from_schema(nested(depth)).unwrap_err();
        assert_eq!(error.to_string(), "bad schema: it is nested more than 127 levels deep");
    }
    let deepest = format(nested(127));
    let reply = |leaf| "[".repeat(126) + leaf + &"]".repeat(126);
    assert!(deepest.parse(&reply("1")).is_ok());
    assert_eq!(
        deepest.parse(&reply("true")).unwrap_err().iter().next().unwrap().path().segments().len(),
        126
    );
    assert!(deepest.lower(typed_output::Dialect::Llguidance).fallback().is_some());
}

#[test]
fn a_chain_of_references_is_followed_up_to_the_limit() {
    let chain = |len: usize| {
        let link = |at: usize| (at.to_string(), json!({ "$ref": format!("#/$defs/{}", at + 1) }));
        let links: Value =
            (1..len).map(link).chain([(len.to_string(), json!({ "type": "integer" }))]).collect();
        Format::from_schema(json!({ "$ref": "#/$defs/1", "$defs": links }))
    };
    assert_eq!(listed(chain(127).unwrap().parse("true")), [r#"true is not of type "integer""#]);
    for len in [128, 10_000] {
        assert!(chain(len).unwrap_err().to_string().contains("more than 127 references"));
    }
}

/// A list of such lists, or an integer. Each item is reached through `len` of what `link` makes.
fn chained_lists(len: usize, link: fn(usize) -> Value) -> Value {
    let last = json!({ "type": ["array", "integer"], "items": { "$ref": "#/$defs/0" } });
    let links = (0..len).map(|at| link(at + 1)).chain([last]).enumerate();
    let named = links.map(|(at, mut link)| {
        link["$anchor"] = format!("link{at}").into();
        (at.to_string(), link)
    });
    json!({ "$ref": "#/$defs/0", "$defs": named.collect::<Value>() })
}

const LINKS: [fn(usize) -> Value; 7] = [
    |to| json!({ "$ref": format!("#/$defs/{to}") }),
    |to| json!({ "$ref": format!("#/%24defs/{to}") }),
    |to| json!({ "$dynamicRef": format!("#link{to}") }),
    |to| json!({ "anyOf": [{ "type": "null" }, { "$ref": format!("#link{to}") }] }),
    |to| json!({ "oneOf": [{ "type": "null" }, { "$ref": format!("#/$defs/{to}") }] }),
    |to| json!({ "allOf": [{ "$ref": format!("#/$defs/{to}") }], "unevaluatedItems": true }),
    |to| json!({ "if": true, "then": { "$ref": format!("#/$defs/{to}") } }),
];

#[test]
fn a_long_chain_at_every_level_lowers_the_limit_on_a_replys_nesting() {
    let reply = |depth, leaf| "[".repeat(depth) + leaf + &"]".repeat(depth);
    for link in LINKS {
        for len in [60, 20] {
            let lists = format(chained_lists(len, link));
            let refusal = lists.parse(&reply(127, "1")).unwrap_err().to_string();
            let limit = refusal.strip_prefix("- the JSON is nested more than ").expect(&refusal);
            let limit: usize = limit.split(' ').next().unwrap().parse().unwrap();
            assert!(limit >= 8 && lists.parse(&reply(limit, "1")).is_ok());
            let issues = lists.parse(&reply(limit, "true")).unwrap_err();
            assert_eq!(issues.iter().next().unwrap().path().segments().len(), limit, "{issues}");
            assert!(lists.parse(&json!(reply(127, "1")).to_string()).is_err());
        }
        assert!(format(chained_lists(3, link)).parse(&reply(127, "1")).is_ok());
    }
}

#[test]
fn a_chain_past_the_limit_is_refused_however_it_is_written() {
    let dependent = |to| json!({ "dependentSchemas": { "a": { "$ref": format!("#link{to}") } } });
    for link in LINKS.into_iter().chain([dependent as _]) {
        let error = Format::from_schema(chained_lists(1_000, link)).unwrap_err();
        assert!(error.to_string().contains("more than 127 references"), "{error}");
    }
}

#[test]
fn circles_of_references_are_refused_only_when_many_cross() {
    let to = |at: usize| json!({ "$ref": format!("#/$defs/{at}") });
    let schema = |part: &dyn Fn(usize) -> Value| {
        let parts: Value = (0..100).map(|at| (at.to_string(), part(at))).collect();
        Format::from_schema(json!({ "$ref": "#/$defs/0", "$defs": parts }))
    };
    let crossing = schema(&|_| json!({ "allOf": (0..40).map(to).collect::<Value>() }));
    assert!(crossing.unwrap_err().to_string().contains("more than 127 references"));
    // As in OpenAPI, a base lists its subtypes and each of them includes the base.
    let subtypes = schema(&|at| match at {
        0 => json!({ "anyOf": (1..100).map(to).collect::<Value>() }),
        _ => json!({ "const": at, "allOf": [to(0)] }),
    });
    assert_eq!(subtypes.unwrap().parse("7"), Ok(json!(7)));
}
