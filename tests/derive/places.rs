//! `#[refine(..., at = "...")]`.

#![expect(clippy::duplicated_attributes, reason = "one function is tried at several places")]

use std::collections::HashMap;

use typed_output::testing::Scripted;
use typed_output::{Format, Issue, Issues, Output, Transcript};

/// The path of every issue in a reply that must fail, for a type that must be usable.
fn paths<T: Output + 'static>(reply: &str) -> Vec<String> {
    assert_eq!(Format::of::<T>().check(), Ok(()));
    let issues = T::parse(reply).err().expect(reply);
    issues.iter().map(|issue| issue.path().to_string()).collect()
}

fn no<T>(_: &T) -> Result<(), &'static str> {
    Err("no")
}

#[derive(Output)]
#[serde(rename_all = "camelCase")]
struct Guest {
    full_name: String,
}

#[derive(Output)]
enum Action {
    Go { exit: String, pace: u8 },
    Flee { exit: String },
}

#[test]
fn a_message_is_put_on_its_field() {
    #[derive(Debug, Output)]
    #[refine(|m| m.guests.contains(&m.culprit), message = "must be a guest", at = "culprit")]
    struct Mystery {
        guests: Vec<String>,
        culprit: String,
    }
    assert!(Mystery::parse(r#"{"guests": ["Ada"], "culprit": "Ada"}"#).is_ok());
    let issues = crate::issues::<Vec<Mystery>>(r#"[{"guests": ["Ada"], "culprit": "Bo"}]"#);
    assert_eq!(issues, ["[0].culprit: must be a guest"]);
}

#[test]
fn a_rust_name_and_a_key_both_do() {
    #[derive(Output)]
    #[serde(rename_all = "camelCase")]
    #[refine(no, at = "hit_points")]
    #[refine(no, at = "hitPoints")]
    #[refine(no, at = "type")]
    #[refine(no, at = "r#type")]
    #[refine(no, at = "a.b")]
    struct Monster {
        hit_points: u8,
        r#type: u8,
        #[serde(rename = "a.b")]
        dotted: u8,
    }
    assert_eq!(
        paths::<Monster>(r#"{"hitPoints": 1, "type": 2, "a.b": 3}"#),
        ["hitPoints", "hitPoints", "type", "type", r#"["a.b"]"#]
    );
}

#[test]
fn it_goes_before_each_path_that_does_not_begin_with_it() {
    fn several(_: &Party) -> Result<(), Issues> {
        let paths = ["", "[0].full_name", "all_guests[0]", "allGuests[0].full_name", "all_guests"];
        Err(paths.map(|path| Issue::new("no").at(path)).into_iter().collect())
    }
    #[derive(Output)]
    #[serde(rename_all = "camelCase")]
    #[refine(several, at = "all_guests")]
    struct Party {
        all_guests: Vec<Guest>,
    }
    let name = "allGuests[0].fullName";
    assert_eq!(
        paths::<Party>(r#"{"allGuests": [{"fullName": "Ada"}]}"#),
        ["allGuests", name, "allGuests[0]", name, "allGuests"]
    );
}

#[test]
fn a_position_is_that_in_the_reply() {
    #[derive(Output)]
    #[refine(no, at = "0")]
    #[refine(no, at = "2.full_name")]
    struct Seat(u8, #[output(skip)] (), Guest);
    #[derive(Output)]
    #[refine(no, at = "0")]
    #[refine(no, at = "0.full_name")]
    #[refine(no, at = "full_name")]
    struct Host(Guest);
    assert_eq!(paths::<Seat>(r#"[1, {"fullName": "Ada"}]"#), ["[0]", "[1].fullName"]);
    assert_eq!(paths::<Host>(r#"{"fullName": "Ada"}"#), ["", "fullName", "fullName"]);
}

#[test]
fn a_variants_field_is_found_in_every_layout() {
    macro_rules! path {
        ($reply:literal $(, $layout:meta)*) => {{
            #[derive(Output)]
            #[serde(rename_all_fields = "camelCase", $($layout),*)]
            #[refine(no, at = "way_out")]
            enum Move {
                Go { way_out: u8, pace: u8 },
                Flee { way_out: u8 },
                Wait { turns: u8 },
            }
            paths::<Move>($reply).concat()
        }};
    }
    assert_eq!(path!(r#"{"Go": {"wayOut": 1, "pace": 1}}"#), "Go.wayOut");
    assert_eq!(path!(r#"{"Flee": {"wayOut": 1}}"#), "Flee.wayOut");
    assert_eq!(path!(r#"{"Wait": {"turns": 1}}"#), "");
    assert_eq!(path!(r#"{"t": "Flee", "wayOut": 1}"#, tag = "t"), "wayOut");
    assert_eq!(path!(r#"{"t": "Flee", "c": {"wayOut": 1}}"#, tag = "t", content = "c"), "c.wayOut");
    assert_eq!(path!(r#"{"wayOut": 1}"#, untagged), "wayOut");
}

#[test]
fn a_path_leads_through_other_types() {
    #[derive(Output)]
    #[refine(no, at = "guests[0].full_name")]
    #[refine(no, at = "rooms.hall.fullName")]
    #[refine(no, at = "action.pace")]
    #[refine(no, at = "action.Go.exit")]
    #[refine(no, at = "full_name")]
    #[refine(no, at = "host.full_name")]
    struct Turn<T> {
        guests: Option<Vec<T>>,
        rooms: HashMap<String, Box<Guest>>,
        action: Action,
        #[serde(flatten)]
        host: Guest,
    }
    let reply = r#"{"guests": [{"fullName": "Ada"}], "rooms": {"hall": {"fullName": "Bo"}},
        "action": {"Go": {"exit": "up", "pace": 1}}, "fullName": "Cy"}"#;
    let expected = "guests[0].fullName rooms.hall.fullName action.Go.pace action.Go.exit";
    assert_eq!(paths::<Turn<Guest>>(reply).join(" "), format!("{expected} fullName fullName"));
}

#[test]
fn on_a_field_it_starts_from_that_field() {
    #[derive(Output)]
    struct Party {
        #[refine(no, at = "full_name")]
        host: Guest,
        #[refine(|_| false, message = "no", at = "[0]")]
        scores: Vec<u8>,
    }
    let reply = r#"{"host": {"fullName": "Ada"}, "scores": [1]}"#;
    assert_eq!(paths::<Party>(reply), ["host.fullName", "scores[0]"]);
}

#[tokio::test]
async fn an_async_refine_takes_it_too() {
    async fn never(_: &Move, _: &Transcript) -> Result<(), Issue> {
        Err(Issue::new("no").one_of(["up"]))
    }
    #[derive(Debug, Output)]
    #[serde(rename_all_fields = "camelCase")]
    #[refine(async never, at = "way_out")]
    enum Move {
        Go { way_out: String },
        Flee { way_out: String },
    }
    let script = Scripted::new([r#"{"Flee": {"wayOut": "down"}}"#]);
    let error = script.model().agent().retries(0).answer::<Move>().ask("Run.").await.unwrap_err();
    assert!(error.to_string().contains(r#"Flee.wayOut: no; expected one of "up""#), "{error}");
}

#[test]
fn a_mistake_inside_another_type_is_a_setup_error() {
    macro_rules! defect {
        ($at:literal) => {{
            #[derive(Output)]
            #[refine(no, at = $at)]
            struct Turn<T> {
                guests: Vec<T>,
                action: Action,
                #[serde(rename = "sort")]
                kind: u8,
                #[serde(rename = "kind")]
                class: u8,
                #[serde(flatten)]
                host: T,
            }
            Format::of::<Vec<Turn<Guest>>>().check().unwrap_err().to_string()
        }};
    }
    assert!(
        defect!("guests[0].name")
            .starts_with(r#"in `Turn`, `at = "guests[0].name"` leads to nothing"#)
    );
    assert!(defect!("name").contains("leads to nothing"));
    assert!(defect!("class[0]").contains("leads to nothing"));
    assert!(defect!("action.exit").contains("fits several variants"));
    assert!(defect!("class").contains("also another field's Rust name"));
}
