use std::net::TcpListener;
use std::ops::Bound;

use serde_json::json;
use typed_output::{Format, Limits, Output};

use crate::listed;

#[test]
fn a_range_takes_every_form_of_bound() {
    let topics = Format::range(0..=3_usize);
    assert_eq!(topics.parse("3"), Ok(3));
    assert_eq!(listed(topics.parse("4")), ["expected an integer from 0 to 3, got 4"]);
    assert_eq!(topics.schema().get("maximum"), Some(&json!(3)));
    assert!(Format::range(0..3).parse("3").is_err());
    assert!(Format::range(0.0..1.0).parse("1").is_err());
    let above = Format::range((Bound::Excluded(-1_i8), Bound::Unbounded));
    assert_eq!(
        (above.check(), above.parse("0"), above.parse("-1").is_err()),
        (Ok(()), Ok(0), true)
    );
}

#[test]
fn a_choice_repairs_letter_case_only_where_one_option_matches() {
    let choice = Format::choice(["urgent", "Polish", "polish"]).unwrap();
    assert_eq!(choice.parse(r#""URGENT""#).unwrap(), "urgent");
    assert_eq!(
        listed(choice.parse(r#""POLISH""#)),
        [r#"expected one of "urgent", "Polish", "polish", got "POLISH""#]
    );
}

#[test]
fn a_format_that_nothing_could_pass_is_an_error() {
    assert_eq!(
        Format::choice([""; 0]).unwrap_err().to_string(),
        "a choice needs at least one option"
    );
    assert_eq!(Format::choice(["a", "a"]).unwrap_err().to_string(), r#"the choice has "a" twice"#);
    assert!(Format::range(0..0).check().is_err());
    assert!(Format::range(0.0..f64::NAN).check().is_err());
    assert!(
        Format::of::<bool>()
            .name("yes or no")
            .check()
            .unwrap_err()
            .to_string()
            .contains("not a legal tool name")
    );
}

#[test]
fn a_format_takes_refines_a_name_limits_and_a_capture() {
    #[derive(Debug, Output)]
    struct NPCRoll {
        pips: Vec<u8>,
    }
    let format = Format::of::<NPCRoll>()
        .refine(|roll| if roll.pips.is_empty() { Err("roll at least once") } else { Ok(()) });
    assert_eq!((format.tool_name(), format.clone().name("roll").tool_name()), ("npc_roll", "roll"));
    assert_eq!(listed(format.parse(r#"{"pips":[]}"#)), ["roll at least once"]);
    let shallow = format.clone().limits(Limits { nesting: 1, ..Limits::default() });
    assert_eq!(
        listed(shallow.parse(r#"{"pips":[1]}"#)),
        ["the JSON is nested more than 1 levels deep"]
    );
    let captured = format.capture(|roll| format!("{:?}", roll.pips));
    assert_eq!(captured.result(captured.parse(r#"{"pips":[6]}"#).unwrap()), "[6]");
}

#[test]
fn a_json_schema_reports_every_issue_with_its_path() {
    let format = Format::from_schema(json!({
        "type": "object",
        "properties": { "hp": { "type": "integer" }, "days": { "type": "array", "items": { "$ref": "#/$defs/day" } } },
        "required": ["hp", "name"],
        "$defs": { "day": { "type": "string", "format": "date" } },
    }))
    .unwrap();
    let mut issues = listed(format.parse(r#"{"hp":"lots","days":["1928-04-27","soon"]}"#));
    issues.sort();
    assert_eq!(
        issues,
        [
            r#"days[1]: "soon" is not a "date" written as YYYY-MM-DD"#,
            r#"hp: "lots" is not of type "integer""#,
            "name: is missing"
        ]
    );
    assert_eq!(
        format.parse(r#"As [1] says: {"hp":1,"name":0}"#),
        Ok(json!({ "hp": 1, "name": 0 }))
    );
    assert!(format.parse(r#"{"hp":1,"hp":2,"name":0}"#).is_err());
}

#[test]
fn a_bad_schema_is_an_error_and_no_reference_is_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let remote = json!({ "$ref": format!("http://{}/schema.json", server.local_addr().unwrap()) });
    for schema in [
        json!({ "type": "integre" }),
        json!({ "pattern": "(" }),
        json!({ "$ref": "#/nowhere" }),
        json!(7),
        json!("{"),
        remote,
    ] {
        assert!(
            Format::from_schema(schema.clone())
                .unwrap_err()
                .to_string()
                .starts_with("bad schema: "),
            "{schema}"
        );
    }
    assert!(server.accept().is_err());
}

#[test]
fn a_schema_that_is_only_itself_does_not_overflow() {
    assert_eq!(
        Format::from_schema(r##"{"allOf":[{"$ref":"#"}]}"##).unwrap().parse("1"),
        Ok(json!(1))
    );
}

#[test]
fn an_excluded_start_is_excluded_in_the_numbers_own_precision() {
    let share = Format::range((Bound::Excluded(0.0_f32), Bound::Included(1.0)));
    assert_eq!((share.parse("0").is_err(), share.parse("0.001")), (true, Ok(0.001)));
}

#[test]
fn choices_are_a_list_of_different_options() {
    let tags = Format::choices(["billing", "login", "crash"], 1..3).unwrap();
    assert_eq!(tags.parse(r#"["Login", "crash"]"#).unwrap(), ["login", "crash"]);
    assert_eq!(listed(tags.parse("[]")), ["expected 1 to 2 items, got 0"]);
    assert_eq!(
        listed(tags.parse(r#"["login", "LOGIN"]"#)),
        ["[1]: repeats an earlier item; each must be different"]
    );
    assert!(listed(tags.parse(r#"["fog"]"#))[0].starts_with(r#"[0]: expected one of "billing""#));
    assert_eq!(Format::choices(["a", "b"], ..).unwrap().schema().get("maxItems"), Some(&json!(2)));
    assert!(Format::choices(["a", "b"], 3..).is_err());
}
