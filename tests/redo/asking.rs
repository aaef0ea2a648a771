//! A hosted model is asked for the values alone.

use serde_json::{Value, json};
use typed_output::provider::Capabilities;
use typed_output::testing::{Scripted, Step};
use typed_output::{Dialect, ErrorKind, Format, Issue, Output, Wait};

use crate::{LONG_ROLE, Mystery, assert_is, bad_role, guest, mystery, redone, solve, with};

fn schema(script: &Scripted, request: usize) -> Value {
    serde_json::from_str(script.requests()[request].format.as_ref().unwrap().schema.get()).unwrap()
}

#[test]
fn one_bad_field_is_asked_for_alone_under_its_own_schema() {
    let (reply, script) = solve([bad_role(), json!({ "guests[1].role": "cook" })]);
    let (reply, requests) = (reply.unwrap(), script.requests());
    assert_is(&reply, &mystery());
    let redo = &reply.record.attempts[1].redos[0];
    assert_eq!((&*redo.rejected, redo.silent), (&*json!(LONG_ROLE).to_string(), false));
    assert_eq!(redo.issues, reply.record.attempts[0].issues);

    assert_eq!(requests[0].system, requests[1].system);
    assert_eq!(requests[1].messages[1].text(), bad_role().to_string());
    let correction = requests[1].messages[2].text();
    assert!(correction.contains("- guests[1].role: expected 1 to 20 characters"), "{correction}");
    assert!(correction.ends_with(r#"{"guests[1].role": <new value>}"#), "{correction}");
    assert_eq!(schema(&script, 1)["properties"]["guests[1].role"]["maxLength"], 20);
}

#[test]
fn the_value_is_read_however_a_model_gives_it() {
    for written in [
        r#""cook""#,
        r#"{"role": "cook"}"#,
        r#"{"value": "cook"}"#,
        r#"{"name": "Bo", "role": "cook", "secret": ""}"#,
        r#"{"guests": [{"role": "cook"}]}"#,
        "Here it is:\n```json\n{'guests[1].role': 'cook',}\n```",
    ] {
        assert_is(&solve([bad_role().to_string(), written.into()]).0.unwrap(), &mystery());
    }
}

#[test]
fn a_whole_reply_stands_as_it_is() {
    let reply = solve([bad_role(), with("/title", "Rain")]).0.unwrap();
    assert_is(&reply, &with("/title", "Rain"));
    assert_eq!(redone(&reply.record), ["", ""]);
}

#[test]
fn a_reply_that_could_be_read_two_ways_is_not_read() {
    for unclear in [
        json!({ "guests[1].role": "<new value>" }),
        json!({ "name": "Cy", "role": "cook" }),
        json!({ "guests": [guest("Ada")] }),
        with("/guests", json!([guest("Di")])),
        json!({ "title": "Rain" }),
    ] {
        let reply = solve([bad_role(), unclear.clone(), mystery()]).0.unwrap();
        assert_eq!(redone(&reply.record), ["", "", ""], "{unclear}");
    }

    #[derive(Debug, Output)]
    struct Scene {
        text: String,
        next: Option<Box<Scene>>,
    }
    let scene = |text: &str, next| json!({ "text": text, "next": next });
    let (long, last) = ("x".repeat(300), scene("End", Value::Null));
    let script = Scripted::new([scene(&long, json!(1)), last.clone(), scene(&long, last)]);
    let Scene { text, next } =
        script.model().agent().answer::<Scene>().ask("Go.").wait().unwrap().data;
    assert_eq!((text, &*next.unwrap().text), (long, "End"));
}

#[test]
fn a_reply_without_the_value_leads_to_the_whole() {
    let (reply, script) =
        solve([bad_role().to_string(), "Sorry, cook.".into(), mystery().to_string()]);
    assert_is(&reply.unwrap(), &mystery());
    let correction = script.requests()[2].messages[4].text().to_owned();
    assert!(
        correction.contains("guests[1].role") && correction.contains("whole reply"),
        "{correction}"
    );
    assert_eq!(schema(&script, 2), schema(&script, 0));
}

#[test]
fn missing_keys_and_items_are_added_beside_other_redos() {
    let mut first = with("/guests", json!([guest("Ada"), bad_role()["guests"][1]]));
    first.as_object_mut().unwrap().shift_remove("title");
    let values = json!({ "guests[1].role": "cook", "guests[2]": guest("Cy"), "title": "Fog" });
    let reply = solve([first, values]).0.unwrap();
    assert_is(&reply, &mystery());
    assert_eq!(redone(&reply.record)[1], "guests[1].role guests[2] title");
}

#[test]
fn of_a_list_that_is_too_long_only_the_end_is_redone() {
    let five = with("/guests", json!(["Ada", "Bo", "X", "Y", "Z"].map(guest)));
    assert_is(&solve([five, json!({ "guests[2]": guest("Cy") })]).0.unwrap(), &mystery());
}

#[test]
fn a_value_that_keeps_failing_widens_to_the_whole_reply() {
    let (role, all) = (json!({ "guests[1].role": LONG_ROLE }), bad_role()["guests"].clone());
    let steps =
        [bad_role(), role.clone(), role, json!({ "guests[1]": all[1] }), bad_role(), bad_role()];
    let (error, script) = solve(steps);
    let error = error.unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Invalid, 6));
    let paths = ["", "guests[1].role", "guests[1].role", "guests[1]", "", ""];
    assert_eq!(redone(error.record().unwrap()), paths);
    assert_eq!(schema(&script, 5), schema(&script, 0));
}

#[test]
fn a_new_value_faces_every_check_again() {
    let script =
        Scripted::new([mystery(), json!({ "guests[1].name": "Di" }), json!({ "culprit": "Di" })]);
    let no_bo = |m: &Mystery| {
        (m.guests[1].name != "Bo").then_some(()).ok_or(Issue::new("is taken").at("guests[1].name"))
    };
    let reply =
        script.model().agent().answer::<Mystery>().ask("Write one.").refine(no_bo).wait().unwrap();
    assert_eq!((&*reply.data.guests[1].name, &*reply.data.culprit), ("Di", "Di"));
    assert_eq!(schema(&script, 2)["properties"]["culprit"]["enum"], json!(["Ada", "Di", "Cy"]));
}

#[test]
fn a_short_reply_a_malformed_one_and_an_issue_with_no_path_are_written_again() {
    let is_whole =
        |script: Scripted| script.requests()[1].messages[2].text().contains("whole reply");
    let script = Scripted::new([json!([1, 300]), json!([1, 3])]);
    script.model().agent().answer::<Vec<u8>>().ask("Two.").wait().unwrap();
    assert!(is_whole(script));
    assert!(is_whole(solve([bad_role().to_string().replace("}]", "}"), mystery().to_string()]).1));
    let script = Scripted::new([mystery(), with("/title", "Rain")]);
    let not_fog = |m: &Mystery| (m.title != "Fog").then_some(()).ok_or("is dull");
    script.model().agent().answer::<Mystery>().ask("Write one.").refine(not_fog).wait().unwrap();
    assert!(is_whole(script));
}

#[test]
fn no_retries_and_a_fatal_issue_both_mean_one_request() {
    let script = Scripted::new([bad_role(), mystery()]);
    let once = script.model().agent().retries(0).answer::<Mystery>().ask("Write one.").wait();
    assert_eq!((once.unwrap_err().kind(), script.requests().len()), (ErrorKind::Invalid, 1));
    let fatal = |_: &Mystery| Err(Issue::new("does not add up").at("title").fatal());
    let error = script
        .model()
        .agent()
        .answer::<Mystery>()
        .ask("Write one.")
        .refine(fatal)
        .wait()
        .unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Invalid, 2));
    assert!(error.to_string().contains("title: does not add up"), "{error}");
}

#[test]
fn a_schema_in_the_cached_prefix_stays_and_the_blanks_around_the_value_are_ignored() {
    let blanked =
        r#"{"title":"","guests":[{"name":"","role":<new value>,"secret":""}],"culprit":""}"#;
    let cloud = Capabilities { dialect: Dialect::OpenAi, shows_schema: true, ..Default::default() };
    for values in [blanked.replace("<new value>", r#""cook""#), mystery().to_string()] {
        let script = Scripted::new([bad_role().to_string(), values]).with_capabilities(cloud);
        let reply = script.model().agent().answer::<Mystery>().ask("Write one.").wait().unwrap();
        assert_is(&reply, &mystery());
        assert_eq!(schema(&script, 1), schema(&script, 0));
        assert!(script.requests()[1].messages[2].text().ends_with(blanked));
    }
}

#[test]
fn a_variant_keeps_its_tag_and_a_wrong_tag_takes_its_fields_with_it() {
    #[derive(Debug, PartialEq, Output)]
    #[serde(tag = "type")]
    enum Act {
        Hit { force: u8 },
        Say { force: String },
    }
    let pad = json!({ "type": "Say", "force": "x".repeat(300) });
    for (bad, path, good) in [
        (json!({ "type": "Hit", "force": 300 }), "[1].force", json!(3)),
        (json!({ "type": "Kick", "force": 3 }), "[1]", json!({ "type": "Hit", "force": 3 })),
    ] {
        let script = Scripted::new([json!([pad, bad]), json!({ path: good })]);
        let reply = script.model().agent().answer::<Vec<Act>>().ask("Act.").wait().unwrap();
        assert_eq!((&reply.data[1], &*redone(&reply.record)[1]), (&Act::Hit { force: 3 }, path));
        assert_eq!(schema(&script, 1)["properties"][path]["type"] == "integer", path != "[1]");
    }
}

#[test]
fn a_run_time_schema_is_redone_too_and_its_numbers_keep_their_digits() {
    let format =
        Format::from_schema(json!({ "type": "object", "properties": { "n": { "maximum": 9 } } }))
            .unwrap();
    let first = format!(r#"{{"price": 1.10, "note": "{}", "n": 10}}"#, "x".repeat(300));
    let script = Scripted::new([Step::text(&first), Step::text("9")]);
    let reply = script.model().agent().answer_with(format).ask("Count.").wait();
    assert_eq!(reply.unwrap().text, first.replace("10}", "9}"));
}
