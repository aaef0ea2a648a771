//! Calls that release 0.1 recorded replay with no request, though prompts and schemas have changed.
//!
//! Each folder of `v1-calls/` has a memo for one dialect, and what the program printed. Never regenerate them.

mod program;

use std::fs;
use std::path::{Path, PathBuf};

use typed_output::{Format, Memo};

fn recorded(dialect: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lasting/v1-calls").join(dialect)
}

#[tokio::test]
async fn corrections_tools_pools_reviews_and_compaction_replay_as_they_were() {
    for dialect in ["llguidance", "openai"] {
        let model = Memo::replay_only(recorded(dialect)).model().unwrap();
        assert_eq!(
            program::run(&model).await.unwrap(),
            fs::read_to_string(recorded(dialect).join("printed.txt")).unwrap()
        );
    }
}

/// `v2-calls/` is the same program's memo in format version 2. If this fails, an upgrade would lose recordings.
#[tokio::test]
async fn version_2_replays_too() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lasting/v2-calls");
    let printed = program::run(&Memo::replay_only(&folder).model().unwrap()).await.unwrap();
    assert_eq!(printed, fs::read_to_string(folder.join("printed.txt")).unwrap());
}

#[tokio::test]
async fn what_the_user_changed_is_still_a_miss() {
    let model = Memo::replay_only(recorded("llguidance")).model().unwrap();
    let ask = async |agent: typed_output::AgentBuilder, most| {
        agent
            .answer_with(Format::range(1..=most))
            .ask("Rate.")
            .key("17")
            .await
            .map(drop)
            .map_err(|error| error.to_string())
    };
    ask(model.agent(), 50).await.unwrap();
    assert!(ask(model.agent(), 60).await.unwrap_err().ends_with("schema differ"));
    assert!(ask(model.agent().seed(1), 50).await.is_err());
    assert!(
        ask(model.agent().system("Be kind."), 50)
            .await
            .unwrap_err()
            .ends_with(r#"- system: was "", is now "Be kind.""#)
    );
}

#[cfg(feature = "jsonschema")]
#[tokio::test]
async fn so_is_any_change_to_a_type() {
    let model = Memo::replay_only(recorded("llguidance")).model().unwrap();
    let schema = serde_json::to_string(&Format::of::<program::Parcel>().schema()).unwrap();
    let changes = [
        ("", ""),
        ("Who gets it", "Who sends it"),
        (r#""description":"Who gets it","#, ""),
        (r#""maximum":30"#, r#""maximum":12"#),
        (r#""maxLength":12"#, r#""maxLength":44"#),
        (r#""Slow""#, r#""Slow","Free""#),
        (r#""note":"#, r#""day":{},"note":"#),
    ];
    for (before, now) in changes {
        let format = Format::from_schema(
            serde_json::from_str::<serde_json::Value>(&schema.replacen(before, now, 1)).unwrap(),
        )
        .unwrap();
        let clerk = model
            .agent()
            .system("You pack parcels.")
            .temperature(0.2)
            .answer_with(format.name("parcel"));
        assert_eq!(
            clerk.ask("Too heavy at first.").await.is_ok(),
            before == now,
            "{before} to {now}"
        );
    }
}
