//! What a release stored must load in every later one. Never regenerate `v1/`: add a folder beside it.

use std::fs;
use std::path::{Path, PathBuf};

use typed_output::testing::{Scripted, Step};
use typed_output::{Error, Memo, Record, Roster};

use crate::{Pick, explorer, look};

fn v1(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lasting/v1").join(name)
}

#[tokio::test]
async fn a_roster_and_a_memo_of_version_1_play_on() {
    let roster: Roster =
        serde_json::from_str(&fs::read_to_string(v1("roster.json")).unwrap()).unwrap();
    let memo = Memo::replay_only(v1("memo"));
    roster.attach([&memo.model().unwrap()], [look("dusty")]).unwrap();
    let mut guide = roster.get::<Pick>("guide").unwrap();
    assert_eq!(guide.send("Two.").key("two").await.unwrap().data.exit, "north");
    assert_eq!(guide.history().len(), 10);
    assert_eq!(memo.step("portrait", "Ada", async { Ok::<_, Error>(0) }).await.unwrap(), 7);
}

#[test]
fn records_of_version_1_load_whole() {
    let log = fs::read_to_string(v1("log.jsonl")).unwrap();
    assert_eq!(log.lines().count(), 3);
    for line in log.lines() {
        assert_eq!(
            serde_json::to_string(&serde_json::from_str::<Record>(line).unwrap()).unwrap(),
            line
        );
    }
}

#[test]
fn a_later_version_is_refused_by_name() {
    let later =
        fs::read_to_string(v1("roster.json")).unwrap().replace("\"version\": 1", "\"version\": 2");
    assert!(
        serde_json::from_str::<Roster>(&later)
            .unwrap_err()
            .to_string()
            .contains("format version 2")
    );
}

#[tokio::test]
async fn a_log_has_each_call_with_its_failure_and_its_prefix() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.jsonl");
    let good = explorer().model().logged(&path).unwrap().agent().name("guide").answer::<Pick>();
    let bad = Scripted::new([Step::refused("no")])
        .model()
        .logged(&path)
        .unwrap()
        .agent()
        .system("Other.")
        .answer::<Pick>();
    let (first, second) = (good.ask("One\nline.").await.unwrap(), good.ask("Two.").await.unwrap());
    let error = bad.ask("Three.").await.unwrap_err();

    let log: Vec<Record> = fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(log, [first.record, second.record, error.record().unwrap().clone()]);
    assert_eq!((log[0].prefix == log[1].prefix, log[0].prefix == log[2].prefix), (true, false));
    assert_eq!(log[2].error.as_deref(), Some("the model refused: no"));
    assert!(explorer().model().logged(folder.path()).is_err());
}
