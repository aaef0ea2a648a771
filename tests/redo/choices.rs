//! A turn's options.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use typed_output::provider::Capabilities;
use typed_output::testing::{Scripted, Step};
use typed_output::{Dialect, ErrorKind, Format, Memo, Output, PoolItem, RepairKind, Wait};

#[derive(Debug, PartialEq, Output)]
enum Action {
    Wait,
    #[serde(alias = "Walk")]
    Go {
        exit: String,
    },
    Twice(Box<Action>),
    Öffne {
        exit: String,
    },
    Flee {
        exit: Option<String>,
        speed: u8,
    },
}

#[derive(Debug, PartialEq, Output)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Give { item: String },
    Drop { item: String },
}

#[derive(Debug, PartialEq, Output)]
enum Mood {
    Calm,
    Wild,
}

#[derive(Debug, Default, PartialEq, Output)]
#[serde(default, rename_all = "camelCase")]
struct Turn {
    action: Option<Action>,
    hand: Option<Adjacent>,
    #[serde(alias = "who")]
    looks_at: String,
    friends: Vec<String>,
    pair: Option<(String, String)>,
    posts: BTreeMap<String, String>,
    mood: Option<Mood>,
    next: Option<Box<Turn>>,
}

const EXITS: [&str; 2] = ["north", "north gate"];

fn is_taken(dialect: Dialect, path: &str, reply: &Value) -> bool {
    let script = Scripted::new([reply.clone()])
        .with_capabilities(Capabilities { dialect, ..Default::default() });
    match script.model().agent().retries(0).answer::<Turn>().ask("Go.").choices(path, EXITS).wait()
    {
        Ok(_) => true,
        Err(error) => {
            assert!(
                error.issues().is_some_and(|issues| issues.iter().all(|it| it.options() == EXITS)),
                "{path}: {error}"
            );
            false
        }
    }
}

#[test]
fn a_string_is_limited_wherever_it_is_and_however_it_is_written() {
    type Written = fn(&str) -> Value;
    let places: [(&str, Written); 22] = [
        ("action.exit", |it| json!({ "action": { "Go": { "exit": it } } })),
        ("action.exit", |it| json!({ "action": { "flee": { "exit": it, "speed": 1 } } })),
        ("action.Go.exit", |it| json!({ "action": json!({ "Go": { "exit": it } }) })),
        ("action.exit", |it| json!({ "action": { "Walk": { "exit": it } } })),
        ("action.exit", |it| json!({ "action": { "öffne": { "exit": it } } })),
        (
            "action.exit",
            |it| json!({ "action": { "Twice": { "Twice": { "Go": { "exit": it } } } } }),
        ),
        ("hand.Drop.item", |it| json!({ "hand": { "t": "drop", "c": { "item": it } } })),
        ("posts.key", |it| json!({ "posts": { it: "anything" } })),
        ("posts.key", |it| json!({ "posts": [{ "key": it, "value": "anything" }] })),
        ("looks_at", |it| if it == "up" { json!({}) } else { json!({ "looksAt": it }) }),
        ("hand.item", |it| json!({ "hand": { "t": "Drop", "c": { "item": it } } })),
        ("looks_at", |it| json!({ "looksAt": it })),
        ("looksAt", |it| json!({ "who": it })),
        ("friends", |it| json!({ "friends": ["north", it] })),
        ("friends[]", |it| json!({ "friends": json!([it]).to_string() })),
        ("friends[1]", |it| json!({ "friends": ["anyone", it] })),
        ("pair[1]", |it| json!({ "pair": ["anything", it] })),
        ("pair.1", |it| json!({ "pair": { "0": "anything", "1": it } })),
        ("posts", |it| json!({ "posts": { "Ada": it } })),
        ("posts.*", |it| json!({ "posts": [{ "key": "Ada", "value": it }] })),
        ("next.looks_at", |it| json!({ "looksAt": "anyone", "next": { "looksAt": it } })),
        ("next.next.friends", |it| json!({ "next": { "next": { "friends": [it] } } })),
    ];
    for dialect in [Dialect::Standard, Dialect::OpenAi, Dialect::Llguidance, Dialect::Prompt] {
        for (path, reply) in places {
            let taken = ["north gate", "up"].map(|exit| is_taken(dialect, path, &reply(exit)));
            assert_eq!(taken, [true, false], "{dialect:?} {path} {}", reply("up"));
        }
        assert!(is_taken(
            dialect,
            "hand.Drop.item",
            &json!({ "hand": { "t": "Give", "c": { "item": "up" } } })
        ));
        for other in [json!("Wait"), json!({ "Flee": { "exit": null, "speed": 1 } })] {
            assert!(is_taken(dialect, "action.exit", &json!({ "action": other })));
        }
    }
}

#[test]
fn the_model_is_told_after_the_input_and_history_and_the_prefix_stay_as_they_are() {
    let script = Scripted::new(["up", "north", "up"].map(|exit| json!({ "looksAt": exit })));
    let mut npc = script.model().agent().answer::<Turn>();
    let reply = npc.send("Run!").choices("looks_at", EXITS).wait().unwrap();
    npc.send("Again!").wait().unwrap();
    let requests = script.requests();
    assert_eq!(
        requests[0].messages[0].text(),
        "Run!\n\nThe options for `looks_at` are now: [\"north\",\"north gate\"]"
    );
    assert!(requests[1].messages[2].text().contains(r#"expected one of "north", "north gate""#));
    assert_eq!(requests[2].messages[0].text(), "Run!");
    let prefix =
        |at: usize| (&requests[at].system, requests[at].format.as_ref().unwrap().schema.get());
    assert_eq!(prefix(0), prefix(2));
    assert_eq!(reply.record.choices[0].options, EXITS);
}

#[test]
fn an_option_in_other_letter_case_is_repaired_in_the_value_and_its_text() {
    let model = Scripted::new([json!({ "looksAt": "North Gate" })]).model();
    let reply =
        model.agent().answer::<Turn>().ask("Go.").choices("looks_at", EXITS).wait().unwrap();
    assert_eq!(
        (&*reply.data.looks_at, &*reply.text),
        ("north gate", r#"{"looksAt":"north gate"}"#)
    );
    assert_eq!(reply.record.attempts[0].repairs[0].kind, RepairKind::LetterCase);
    let mut npc = Scripted::new([Step::call("turn", json!({ "looksAt": " NORTH" }))])
        .model()
        .agent()
        .terminal::<Turn>();
    npc.send("Go.").choices("looks_at", EXITS).wait().unwrap();
    assert!(!format!("{:?}", npc.history()).contains("NORTH"));
}

#[test]
fn a_whole_answer_an_enum_and_a_run_time_schema_can_be_limited() {
    let wrapping = Capabilities { dialect: Dialect::OpenAi, ..Default::default() };
    let model = Scripted::new([json!("up"), json!({ "value": "up" }), json!({ "value": "north" })])
        .with_capabilities(wrapping)
        .model();
    let reply = model.agent().answer::<String>().ask("Go.").choices("", EXITS).wait().unwrap();
    assert_eq!((&*reply.data, reply.record.attempts.len()), ("north", 3));

    let model = Scripted::new(["Wild", "Calm"].map(|mood| json!({ "mood": mood }))).model();
    let reply = model.agent().answer::<Turn>().ask("Go.").choices("mood", ["Calm"]).wait();
    assert_eq!(reply.unwrap().data.mood, Some(Mood::Calm));

    let format =
        Format::from_schema(json!({ "properties": { "to": { "type": "string" } } })).unwrap();
    let model = Scripted::new(["up", "north"].map(|to| json!({ "to": to }))).model();
    let reply = model.agent().answer_with(format).ask("Go.").choices("to", EXITS).wait();
    assert_eq!(reply.unwrap().data["to"], "north");
}

#[test]
fn a_mistake_is_a_setup_error_before_any_request() {
    let script = Scripted::new([""; 0]);
    let agent = script.model().agent().answer::<Turn>();
    for (path, options, why) in [
        ("action.door", &EXITS[..], "lead to no string"),
        ("action.speed", &EXITS, "lead to no string"),
        ("exit", &EXITS, "lead to no string"),
        ("next", &EXITS, "lead to no string"),
        ("friends[9999999999]", &EXITS, "lead to no string"),
        ("action.exit", &[], "have no options"),
        ("mood", &["Calm", "Sad"], "have \"Sad\", which that value can't be"),
    ] {
        let error = agent.ask("Go.").choices(path, options).wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Setup);
        assert!(
            error.to_string().starts_with(&format!("the choices for `{path}` {why}")),
            "{error}"
        );
    }
    let prose = script.model().agent().prose().ask("Go.").choices("", EXITS).wait();
    assert_eq!((prose.unwrap_err().kind(), script.requests().len()), (ErrorKind::Setup, 0));
}

#[test]
fn each_item_of_a_pool_has_its_own_options_and_its_own_recording() {
    let folder = tempfile::tempdir().unwrap();
    let script = Scripted::from_fn(
        |request| json!({ "looksAt": request.turn[0].text().rsplit('"').nth(1) }),
    );
    let agent = script.model().memoized(Memo::new(folder.path())).agent().answer::<Turn>();
    let run = |all: [&[&str]; 3]| {
        let outcomes =
            agent.pool(all.map(|exits| PoolItem::from("Go.").choices("looks_at", exits))).wait();
        Vec::from_iter(
            outcomes.iter().map(|it| it.read().map_or("", |turn| &turn.looks_at).to_owned()),
        )
    };
    assert_eq!(run([&[], &["up"], &["down"]]), ["", "up", "down"]);
    assert_eq!(run([&["down"], &["left"], &["up"]]), ["down", "left", "up"]);
    assert_eq!(script.requests().len(), 3);
}
