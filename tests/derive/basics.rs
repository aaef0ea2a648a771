use serde_json::json;
use typed_output::{Issue, Output};

use crate::issues;

#[derive(Debug, PartialEq, Output)]
enum Mood {
    /// Nothing to fear.
    Calm,
    Angry,
}

/// Someone at the house.
#[derive(Debug, PartialEq, Output)]
struct Guest {
    /// Loses to the attribute.
    #[describe("Full name")]
    #[output(trim, len = 1..=5)]
    #[refine(|name| name != "Bob", message = "anyone but Bob")]
    name: String,
    #[output(range = 0.0..=1.0)]
    guilt: Option<f64>,
    mood: Mood,
}

#[derive(Debug, PartialEq, Output)]
#[refine(someone_is_calm)]
struct Party {
    #[output(len = 1..=2)]
    guests: Vec<Guest>,
    indoors: bool,
}

fn someone_is_calm(party: &Party) -> Result<(), Issue> {
    let calm = party.guests.iter().any(|guest| guest.mood == Mood::Calm);
    if calm { Ok(()) } else { Err(Issue::new("must be calm").at("guests[0].mood")) }
}

#[test]
fn the_schema_has_descriptions_and_rules_in_declaration_order() {
    let guest = json!({
        "description": "Someone at the house.",
        "type": "object",
        "properties": {
            "name": { "description": "Full name", "type": "string", "minLength": 1, "maxLength": 5 },
            "guilt": { "type": ["number", "null"], "minimum": 0.0, "maximum": 1.0 },
            "mood": { "description": "Calm: Nothing to fear.", "type": "string", "enum": ["Calm", "Angry"] },
        },
        "required": ["name", "mood"],
        "additionalProperties": false,
    });
    let party = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {
            "guests": { "type": "array", "items": guest, "minItems": 1, "maxItems": 2 },
            "indoors": { "type": "boolean" },
        },
        "required": ["guests", "indoors"],
        "additionalProperties": false,
    });
    assert_eq!(Party::schema().as_value().to_string(), party.to_string());
}

#[test]
fn a_valid_reply_is_trimmed_and_read_in_any_key_order() {
    let party =
        Party::parse(r#"{"indoors": true, "guests": [{"mood": "Calm", "name": " Zo\u00eb\n"}]}"#)
            .unwrap();
    assert_eq!(
        party,
        Party {
            guests: vec![Guest { name: "Zoë".into(), guilt: None, mood: Mood::Calm }],
            indoors: true
        }
    );
}

#[test]
fn every_issue_is_reported_with_its_path() {
    let reply = r#"{"guests":[{"name":"Bob","guilt":2,"mood":"Sad"},{"name":"Beatrice"},7],"indoors":"yes"}"#;
    assert_eq!(
        issues::<Party>(reply),
        [
            "guests[0].name: anyone but Bob",
            "guests[0].guilt: expected a number from 0 to 1, got 2",
            r#"guests[0].mood: expected one of "Calm", "Angry", got "Sad""#,
            "guests[1].name: expected 1 to 5 characters, got 8",
            "guests[1].mood: is missing; expected a string",
            "guests[2]: expected an object, got 7",
            "guests: expected 1 to 2 items, got 3",
            r#"indoors: expected true or false, got "yes""#,
        ]
    );
}

#[test]
fn a_refine_runs_once_its_own_value_has_passed_whatever_its_siblings_do() {
    let reply = r#"[{"guests":[],"indoors":true},{"guests":[{"name":"Al","mood":"Angry"}],"indoors":true}]"#;
    assert_eq!(
        issues::<Vec<Party>>(reply),
        ["[0].guests: expected 1 to 2 items, got 0", "[1].guests[0].mood: must be calm"]
    );
}
