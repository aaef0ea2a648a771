//! Work that was paid for is never lost, nor done twice.

use std::fs;
use std::path::Path;
use std::sync::mpsc;

use serde_json::json;
use typed_output::provider::{Events, Fault, ProviderError, Request};
use typed_output::testing::{Scripted, Step};
use typed_output::{ErrorKind, Memo, Model, Provider, StreamEvent, Tool};

use crate::{NORTH, Pick, Place};

/// Gives each request the next number.
fn counter() -> Scripted {
    let mut numbers = 0..;
    Scripted::from_fn(move |_| json!(numbers.next()))
}

async fn numbers(model: &Model, rows: &[&str]) -> Vec<Option<u32>> {
    let outcomes = model.agent().answer::<u32>().pool(rows).await;
    outcomes.iter().map(|outcome| outcome.read().copied()).collect()
}

fn all_text(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| fs::read_to_string(&path).unwrap_or_else(|_| all_text(&path))).collect()
}

#[tokio::test]
async fn a_tool_runs_once_whether_its_call_finished_or_failed() {
    let (folder, (sent, mail)) = (tempfile::tempdir().unwrap(), mpsc::channel());
    let send = Tool::new("send", "Sends mail", async move |place: Place| sent.send(place.room));
    let script = Scripted::new([
        Step::call("send", r#"{"room":"hall"}"#).and_call("send", r#"{"room":"attic"}"#),
        Step::error(ProviderError::new(Fault::Transient, "down")),
        Step::call("pick", NORTH),
    ]);
    let mut successes = Vec::new();
    for _ in 0..3 {
        let agent = script.model().memoized(&folder).agent().tool(send.clone()).terminal::<Pick>();
        successes.push(agent.pool(["Go."]).await[0].read().is_some());
    }
    assert_eq!(
        (successes, mail.try_iter().count(), script.requests().len()),
        (vec![false, true, true], 2, 3)
    );
}

#[tokio::test]
async fn only_a_new_row_is_asked_and_equal_rows_stay_separate_samples() {
    let (folder, script) = (tempfile::tempdir().unwrap(), counter());
    let model = script.model().memoized(&folder);
    assert_eq!(numbers(&model, &["a", "b", "a"]).await, [0, 1, 2].map(Some));
    assert_eq!(numbers(&model, &["new", "a", "b", "a", "a"]).await, [3, 0, 1, 2, 4].map(Some));
}

#[tokio::test]
async fn a_damaged_file_costs_only_its_row() {
    let folder = tempfile::tempdir().unwrap();
    let model = counter().model().memoized(&folder);
    numbers(&model, &["a"]).await;
    fs::write(
        fs::read_dir(folder.path().join("calls")).unwrap().next().unwrap().unwrap().path(),
        "",
    )
    .unwrap();
    assert_eq!(numbers(&model, &["a", "b", "c"]).await, [None, Some(1), Some(2)]);
}

#[tokio::test]
async fn replayed_attempts_use_no_retries() {
    let (folder, script) = (tempfile::tempdir().unwrap(), Scripted::new(["x", "1", "2"]));
    let model = script.model().memoized(&folder);
    model.agent().answer::<u8>().ask("Go.").await.unwrap();
    let (strict, is_even) = (model.agent().retries(0).answer::<u8>(), |n: &u8| {
        if n.is_multiple_of(2) { Ok(()) } else { Err("odd") }
    });
    for _ in 0..2 {
        assert_eq!(
            (strict.ask("Go.").refine(is_even).await.unwrap().data, script.requests().len()),
            (2, 3)
        );
    }
}

#[tokio::test]
async fn calls_that_differ_only_in_a_refine_each_pay_once() {
    let (folder, script) = (tempfile::tempdir().unwrap(), counter());
    let agent = script.model().memoized(&folder).agent().answer::<u8>();
    for wanted in [0, 1, 0, 1] {
        agent
            .ask("Go.")
            .refine(|&n: &u8| if n == wanted { Ok(()) } else { Err("no") })
            .await
            .unwrap();
    }
    assert_eq!(script.requests().len(), 2);
}

#[tokio::test]
async fn a_tool_that_failed_just_before_its_call_did_is_tried_again() {
    let folder = tempfile::tempdir().unwrap();
    for is_up in [false, true] {
        let fetch = Tool::new(
            "fetch",
            "",
            async move |_: Place| if is_up { Ok("a page") } else { Err("no network") },
        );
        let script = Scripted::from_fn(|request| {
            match request.turn.last().unwrap().contents().next().unwrap().text.as_str() {
                "Go." => Step::call("fetch", r#"{"room":"hall"}"#),
                "no network" => Step::error(ProviderError::new(Fault::Transient, "down")),
                page => page.into(),
            }
        });
        let outcome = script.model().memoized(&folder).agent().tool(fetch).prose().ask("Go.").await;
        assert_eq!(outcome.ok().map(|reply| reply.data), is_up.then(|| "a page".into()));
    }
    assert_eq!(all_text(&folder.path().join("results")), "");
}

#[tokio::test]
async fn a_tool_that_finishes_while_no_one_polls_its_call_is_not_run_again() {
    let (folder, (sent, mail)) = (tempfile::tempdir().unwrap(), mpsc::channel());
    let send = Tool::new("send", "Sends mail", async move |place: Place| sent.send(place.room));
    let script = Scripted::new([Step::call("send", r#"{"room":"hall"}"#), "Sent.".into()]);
    let agent = script.model().memoized(&folder).agent().tool(send).prose();
    let mut stream = agent.ask("Go.").stream();
    assert!(matches!(stream.next().await, Some(Ok(StreamEvent::ToolCall(_)))));
    let results = || fs::read_dir(folder.path().join("results")).into_iter().flatten().flatten();
    while !results().any(|file| file.path().extension().unwrap() == "json") {
        tokio::task::yield_now().await;
    }
    drop(stream);
    assert_eq!(
        (agent.ask("Go.").await.unwrap().data.as_str(), mail.try_iter().count()),
        ("Sent.", 1)
    );
}

#[tokio::test]
async fn a_damaged_result_is_an_error_that_names_its_file_and_no_tool_runs() {
    let (folder, (sent, mail)) = (tempfile::tempdir().unwrap(), mpsc::channel());
    let send = Tool::new("send", "Sends mail", async move |place: Place| sent.send(place.room));
    let script = Scripted::new([
        Step::call("send", r#"{"room":"hall"}"#).and_call("send", r#"{"room":"attic"}"#),
        Step::error(ProviderError::new(Fault::Transient, "down")),
    ]);
    let agent = script.model().memoized(&folder).agent().tool(send).prose();
    agent.ask("Go.").await.unwrap_err();
    let files = fs::read_dir(folder.path().join("results")).unwrap();
    let files = Vec::from_iter(files.map(|file| file.unwrap().path()));
    assert_eq!((files.len(), mail.try_iter().count()), (2, 2));
    // The other call has no result, so it would run if its turn went ahead.
    for (damaged, lost) in [(&files[0], &files[1]), (&files[1], &files[0])] {
        fs::write(damaged, "{").unwrap();
        fs::remove_file(lost).unwrap();
        let error = agent.ask("Go.").await.unwrap_err();
        assert_eq!(
            (error.kind(), error.storage().unwrap().path()),
            (ErrorKind::Storage, &**damaged)
        );
        tokio::task::yield_now().await;
        assert_eq!((mail.try_iter().count(), script.requests().len()), (0, 2));
    }
}

#[tokio::test]
async fn a_loop_of_replays_lets_a_timeout_fire() {
    let folder = tempfile::tempdir().unwrap();
    let agent = counter().model().memoized(&folder).agent().prose();
    let endless = async { while agent.ask("Go.").await.is_ok() {} };
    assert!(tokio::time::timeout(std::time::Duration::from_millis(1), endless).await.is_err());
}

struct At(&'static str, Scripted);

impl Provider for At {
    fn name(&self) -> &str {
        "qwen"
    }

    fn server(&self) -> Option<&str> {
        Some(self.0)
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        self.1.generate(request)
    }
}

#[tokio::test]
async fn two_servers_with_one_model_name_share_no_answers() {
    let (folder, script) = (tempfile::tempdir().unwrap(), counter());
    for (server, expected) in [("east", 0), ("west", 1), ("east", 0)] {
        assert_eq!(
            numbers(&Model::new(At(server, script.clone())).memoized(&folder), &["a"]).await,
            [Some(expected)]
        );
    }
    let memo = Memo::new(folder.path());
    assert!(memo.model().unwrap_err().to_string().contains("qwen at west"));
    assert_eq!(numbers(&memo.model_named("qwen at west").unwrap(), &["a"]).await, [Some(1)]);
}

#[tokio::test]
async fn no_credential_in_extra_is_stored_and_a_new_key_loses_no_recording() {
    let (folder, script) = (tempfile::tempdir().unwrap(), counter());
    let model = script.model().memoized(&folder).logged(folder.path().join("log")).unwrap();
    let agent =
        |key, top_k| model.agent().extra(json!({ "api_key": key, "top_k": top_k })).answer::<u8>();
    for (key, top_k, expected) in [("hush-1", 5, 0), ("hush-2", 5, 0), ("hush-2", 6, 1)] {
        assert_eq!(agent(key, top_k).ask("Go.").await.unwrap().data, expected);
    }
    for (field, expected) in [("author", 2), ("title", 3)] {
        let filtered = model.agent().extra(json!({ "filter": { "key": field } })).answer::<u8>();
        assert_eq!(filtered.ask("Go.").await.unwrap().data, expected);
    }
    model.agent().extra(json!({ "oddly_named": "hush-3" })).prose().ask("Go.").await.unwrap();
    let roster = typed_output::Roster::new();
    let kept = roster.create("clerk", agent("hush-4", 5)).unwrap();
    assert!(!format!("{} {} {kept:?}", all_text(folder.path()), json!(roster)).contains("hush"));
}

#[tokio::test]
async fn a_reply_that_cannot_be_stored_is_given_and_stored_later_and_no_other_is_paid_for() {
    let (folder, script) = (tempfile::tempdir().unwrap(), counter());
    let blocker = folder.path().join("calls");
    fs::write(&blocker, "").unwrap();
    let agent = script.model().memoized(&folder).agent().answer::<u8>();
    let reply = agent.ask("One.").await.unwrap();
    assert!(reply.data == 0 && reply.unstored.unwrap().path().starts_with(&blocker));
    assert_eq!(
        (agent.ask("Two.").await.unwrap_err().kind(), script.requests().len()),
        (ErrorKind::Storage, 1)
    );

    fs::remove_file(&blocker).unwrap();
    assert_eq!((agent.ask("One.").await.unwrap().data, script.requests().len()), (0, 1));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_under_a_log_cannot_be_missed() {
    let agent = counter().model().logged("/dev/full").unwrap().agent().answer::<u8>();
    let outcomes = agent.pool(["One."]).await;
    assert_eq!(
        (outcomes[0].read(), outcomes.stopped().unwrap().kind()),
        (Some(&0), ErrorKind::Storage)
    );
    assert!(agent.ask("Two.").await.unwrap_err().storage().unwrap().is_write());
}

#[tokio::test]
async fn a_conversations_files_grow_no_faster_than_it_does() {
    let mut sizes = Vec::new();
    for turns in [100, 1000] {
        let (folder, script) = (tempfile::tempdir().unwrap(), counter());
        for model in [
            script.model().memoized(&folder),
            script.model().memoized(Memo::replay_only(folder.path())),
        ] {
            let mut agent = model.agent().prose();
            for turn in 0..turns {
                assert_eq!(agent.send("Next.").await.unwrap().data, turn.to_string());
            }
        }
        sizes.push(all_text(folder.path()).len());
    }
    assert!(sizes[1] < 11 * sizes[0], "{sizes:?}");
}

#[tokio::test]
async fn a_miss_reads_only_the_likeliest_files() {
    let folder = tempfile::tempdir().unwrap();
    let model = counter().model().memoized(&folder);
    model.agent().system("Count.").prose().ask("Go.").await.unwrap();
    // Reading any of these would be an error.
    for number in 0..100 {
        model
            .agent()
            .system("Count.")
            .prose()
            .ask("Go.")
            .key(format!("a{number:03}"))
            .await
            .unwrap();
    }
    for number in 0..100 {
        fs::write(folder.path().join(format!("calls/zz{number}.v2.json")), "").unwrap();
    }
    let replay = Memo::new(folder.path()).model().unwrap();
    let miss = replay.agent().system("Add.").prose().ask("Go.").await.unwrap_err().to_string();
    assert!(miss.ends_with(r#"- system: was "Count.", is now "Add.""#), "{miss}");
}
