//! Logs from the real loop, on scripted replies.

use std::fs;

use serde_json::json;
use typed_output::provider::Stop;
use typed_output::testing::{Scripted, Step};
use typed_output::{Issue, Issues, Model, Output, Path, Record, Review, Segment, Tool, Usage};

use crate::Folder;

#[derive(Output)]
struct Roll {
    #[output(range = 1..=6)]
    pips: u8,
}

#[derive(Output)]
struct Look {
    room: String,
}

#[tokio::main(flavor = "current_thread")]
async fn logged(steps: Vec<Step>, play: impl AsyncFnOnce(Model, &Folder)) -> String {
    let usage = Usage { input: 100, cached: 75, cache_writes: 0, output: 10, thinking: 0 };
    let script = Scripted::new(steps.into_iter().map(|step| step.usage(usage)));
    let folder = Folder::with_log("");
    play(script.model().logged(folder.path("game.jsonl")).unwrap(), &folder).await;
    fs::read_to_string(folder.path("game.jsonl")).unwrap()
}

pub fn records(log: &str) -> Vec<Record> {
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Nine calls: corrected and repaired, with a tool, reviewed, with a new prefix, cut off,
/// recorded, replayed, long, and compacted.
pub fn game() -> String {
    let steps = vec![
        Step::text(r#"{"pips":9}"#),
        Step::text("```json\n{\"pips\":4}\n```"),
        Step::call("look", r#"{"room":"hall"}"#),
        Step::call("roll", r#"{"pips":2}"#),
        Step::text("Dawn."),
        Step::text(r#"{"approved":false,"objection":"It is night."}"#),
        Step::text("Owls."),
        Step::text(r#"{"objection":"","approved":true}"#),
        Step::text(r#"{"pips":1}"#),
        Step::cut_off(r#"{"pi"#),
        Step::text("Rain."),
        Step::text("Quite. ".repeat(200)),
        Step::call("compact", r#"{"summary":"We agreed."}"#),
        Step::text("Good night."),
    ];
    logged(steps, async |model, folder| {
        let named = |name: &str| model.agent().name(name);
        named("dice").answer::<Roll>().ask("Roll.").key("roll-1").await.unwrap();

        let look = Tool::new("look", "Looks", async |look: Look| {
            Ok::<_, String>(format!("the {} is dusty", look.room))
        });
        named("scout").tool(look).terminal::<Roll>().ask("Scout.").await.unwrap();

        let checker = named("checker").answer::<Review>();
        model.agent().prose().ask("The garden?").review(&checker).await.unwrap();

        let loaded = named("dice").system("Be kind.").answer::<Roll>();
        assert_eq!(loaded.ask("Roll.").key("roll-2").await.unwrap().data.pips, 1);
        assert!(loaded.ask("Roll.").key("roll-3").await.is_err());

        let weather = model.memoized(folder.path("memo")).agent().system("Forecast.").prose();
        weather.ask("The sky?").await.unwrap();
        weather.ask("The sky?").await.unwrap();

        let mut butler = named("butler").compact_at(500).prose();
        butler.send("Talk.").await.unwrap();
        butler.send("Enough.").await.unwrap();
    })
}

/// One failed call, with `text` wherever a user, a model or a tool can put it.
pub fn saying(text: &str) -> String {
    let steps = vec![
        Step::call("look", json!({ "room": text })).and_call(text, text),
        Step::text(text),
        Step::refused(text),
    ];
    logged(steps, async |model, _| {
        let look = Tool::new("look", "Looks", async |look: Look| Err::<(), _>(look.room));
        let agent = model.agent().name(text).tool(look).prose();
        agent.ask(text).key(text).refine(|_| Err(text.to_owned())).await.unwrap_err();
    })
}

/// One call. Its first attempt is stopped early, and its second has four redos of three values.
/// `text` is a key, a rejected value and an issue of the last.
pub fn redoing(text: &str) -> String {
    let redo = |path: Path, rejected: &str, issue: &str, silent: bool| {
        let issues = Issues::from(Issue::new(issue).at(path.clone()));
        json!({ "path": path, "rejected": rejected, "issues": issues, "silent": silent })
    };
    let mut record = json!(records(&game())[0]);
    record["attempts"][0]["stop"] = json!(Stop::Abandoned("too long".into()));
    record["attempts"][1]["redos"] = json!([
        redo("pips".into(), "9", "expected an integer from 1 to 6, got 9", false),
        redo("cheers[0]".into(), r#""Hurrah, hurrah, hur"#, "expected at most 12 characters", true),
        redo("cheers[0]".into(), r#""""#, "expected at least 1 character", true),
        redo(Segment::Key(text.into()).into(), text, text, false),
    ]);
    record.to_string()
}

#[derive(Output)]
struct Bill {
    vendor: String,
    town: String,
    total: f64,
}

/// One extraction from `input`, of two strings that overlap and a number.
pub fn extracting(input: &str) -> String {
    let reply = json!({ "vendor": "Café <b>Köln", "town": "Köln", "total": 1234.5 });
    logged(vec![reply.into()], async |model, _| {
        let bill = model.agent().extract::<Bill>().ask(input).await.unwrap().data;
        assert_eq!((&*bill.vendor, &*bill.town, bill.total), ("Café <b>Köln", "Köln", 1234.5));
    })
}
