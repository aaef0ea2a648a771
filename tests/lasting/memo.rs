use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use typed_output::provider::Capabilities;
use typed_output::testing::{Scripted, Step};
use typed_output::{Error, ErrorKind, Memo, Message, Model};

use crate::{NORTH, Pick, explorer, look};

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

async fn pick(model: &Model, system: &str, input: &str, key: &str) -> Result<String, Error> {
    Ok(model.agent().system(system).answer::<Pick>().ask(input).key(key).await?.data.exit)
}

#[tokio::test]
async fn a_call_is_replayed_unless_its_request_or_key_differs() {
    let (folder, script) = (tempfile::tempdir().unwrap(), explorer());
    let model = script.model().memoized(&folder);
    let mut asked = Vec::new();
    for (system, input, key) in [
        ("A", "Go.", "k"),
        ("A", "Go.", "k"),
        ("B", "Go.", "k"),
        ("A", "Go!", "k"),
        ("A", "Go.", "../K"),
    ] {
        assert_eq!(pick(&model, system, input, key).await.unwrap(), "north");
        asked.push(script.requests().len());
    }
    assert_eq!(asked, [2, 2, 4, 6, 8]);
    assert_eq!(files(&folder.path().join("calls")).len(), 4);
}

#[tokio::test]
async fn a_failure_is_not_stored() {
    let folder = tempfile::tempdir().unwrap();
    for failing in [Step::text("{}"), Step::cut_off("{"), Step::refused("no")] {
        let model = Scripted::from_fn(move |_| failing.clone()).model().memoized(&folder);
        pick(&model, "", "Go.", "k").await.unwrap_err();
    }
    assert!(files(folder.path()).is_empty());
}

#[tokio::test]
async fn a_tool_can_run_again_and_another_result_is_asked_about() {
    let (folder, script) = (tempfile::tempdir().unwrap(), explorer());
    let explore = async |model: Model, seen| {
        model.agent().tool(look(seen).rerun_on_replay()).terminal::<Pick>().ask("Go.").await
    };
    let first = explore(script.model().memoized(&folder), "dusty").await.unwrap();
    let again = explore(Memo::new(folder.path()).model().unwrap(), "dusty").await.unwrap();
    assert_eq!(
        (&again.record.attempts[0].results, again.record.attempts[1].replayed),
        (&first.record.attempts[0].results, true)
    );
    let miss =
        explore(Memo::new(folder.path()).model().unwrap(), "clean").await.unwrap_err().to_string();
    assert!(miss.contains(r#"content: was "hall: dusty", is now "hall: clean""#), "{miss}");
    explore(script.model().memoized(&folder), "clean").await.unwrap();
    assert_eq!(script.requests().len(), 3);
}

#[tokio::test]
async fn replay_alone_says_what_differs_from_the_nearest_recording() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(Memo::new(folder.path()).model().unwrap_err().kind(), ErrorKind::Setup);
    let model = explorer().model().memoized(&folder);
    for key in ["first", "second"] {
        pick(&model, "You lead the party.", "Go.", key).await.unwrap();
    }
    let replay = Memo::new(folder.path()).model_named("scripted").unwrap();
    assert_eq!(pick(&replay, "You lead the party.", "Go.", "second").await.unwrap(), "north");
    let miss = pick(&replay, "You lead the army.", "Go.", "second").await.unwrap_err().to_string();
    assert!(
        miss.contains("second-")
            && miss.contains(r#"- system: was "You lead the party."#)
            && miss.lines().count() == 2,
        "{miss}"
    );
}

#[tokio::test]
async fn a_damaged_file_is_named_and_line_ends_do_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    let model = explorer().model().memoized(&folder);
    pick(&model, "", "Go.", "k").await.unwrap();
    let [path] = files(&folder.path().join("calls")).try_into().unwrap();
    let good = fs::read_to_string(&path).unwrap();
    for damaged in [
        good.replace("north", "south"),
        good[..good.len() / 2].into(),
        String::new(),
        good.replace("\"version\": 2", "\"version\": 3"),
    ] {
        fs::write(&path, damaged).unwrap();
        let error = pick(&model, "", "Go.", "k").await.unwrap_err().to_string();
        assert!(error.starts_with(path.to_str().unwrap()), "{error}");
    }
    fs::write(&path, format!("\u{feff}{}", good.replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        pick(&Memo::new(folder.path()).model().unwrap(), "", "Go.", "k").await.unwrap(),
        "north"
    );
}

#[tokio::test]
async fn any_keyed_step_is_memoized_but_not_its_errors() {
    let (folder, runs) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
    let paint = async |memo: Memo, who: &str| {
        let work = async {
            let run = runs.fetch_add(1, Ordering::Relaxed);
            if run == 0 {
                Err::<_, Box<dyn std::error::Error>>("out of paint".into())
            } else {
                Ok(vec![run as f64 / 3.0])
            }
        };
        memo.step("portrait", who, work).await.map_err(|error| error.to_string())
    };
    assert_eq!(paint(Memo::new(folder.path()), "Ada").await.unwrap_err(), "out of paint");
    assert_eq!(paint(Memo::new(folder.path()), "Ada").await, Ok(vec![1.0 / 3.0]));
    assert_eq!(paint(Memo::replay_only(folder.path()), "Ada").await, Ok(vec![1.0 / 3.0]));
    assert!(
        paint(Memo::replay_only(folder.path()), "Bo")
            .await
            .unwrap_err()
            .ends_with(r#"- input: was "Ada", is now "Bo""#)
    );
    assert_eq!(runs.into_inner(), 2);
}

/// Runs a pool of 1,000 equal items, and returns how many requests it made. Dies at request `fatal`.
async fn run_pool(folder: &Path, fatal: usize) -> usize {
    let mut requests = 0;
    let script = Scripted::from_fn(move |_| {
        requests += 1;
        if requests == fatal { std::process::abort() } else { NORTH }
    });
    let outcomes =
        script.model().memoized(folder).agent().answer::<Pick>().pool(["Go."; 1000]).await;
    assert!(outcomes.iter().all(|outcome| outcome.read().is_some()), "{:?}", outcomes.stopped());
    script.requests().len()
}

/// The test runs itself in child processes, which get the folder and the fatal request.
#[tokio::test]
async fn a_killed_pool_asks_only_for_the_rest_and_two_processes_share_a_folder() {
    if let (Some(folder), Ok(fatal)) =
        (std::env::var_os("POOL_FOLDER"), std::env::var("POOL_FATAL"))
    {
        run_pool(folder.as_ref(), fatal.parse().unwrap()).await;
        return;
    }
    let child = |folder: &Path, fatal: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .arg("a_killed_pool")
            .env("POOL_FOLDER", folder)
            .env("POOL_FATAL", fatal)
            .current_dir(folder);
        command.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    let killed = tempfile::tempdir().unwrap();
    assert!(!child(killed.path(), "501").wait().unwrap().success());
    assert_eq!(run_pool(killed.path(), 0).await, 500);

    let shared = tempfile::tempdir().unwrap();
    for mut child in [child(shared.path(), "0"), child(shared.path(), "0")] {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(
        (run_pool(shared.path(), 0).await, files(&shared.path().join("calls")).len()),
        (0, 1000)
    );
}

#[tokio::test]
async fn a_conversation_stores_each_message_once_and_a_miss_still_names_the_one_that_differs() {
    let folder = tempfile::tempdir().unwrap();
    let talk = async |model: Model, twelfth: &str| {
        let mut agent = model.agent().prose();
        for turn in 0..20 {
            agent.add_messages([Message::user(if turn == 12 { twelfth } else { "A note." })]);
            agent.send(format!("Turn {turn}.")).await?;
        }
        Ok::<_, Error>(())
    };
    talk(Scripted::from_fn(|_| "Yes.").model().memoized(&folder), "A bell.").await.unwrap();
    let spines: String =
        files(&folder.path().join("spines")).iter().flat_map(fs::read_to_string).collect();
    assert_eq!((spines.matches("Turn 0.").count(), spines.matches("A bell.").count()), (1, 1));

    let replay = Memo::new(folder.path()).model().unwrap();
    talk(replay.clone(), "A bell.").await.unwrap();
    let miss = talk(replay, "A gong.").await.unwrap_err().to_string();
    assert!(
        miss.ends_with(r#"- history[36].user.text: was "A bell.", is now "A gong.""#),
        "{miss}"
    );
}

#[tokio::test]
async fn a_recorded_model_follows_a_change_in_its_capabilities() {
    let folder = tempfile::tempdir().unwrap();
    for shows_schema in [false, true] {
        let script =
            explorer().with_capabilities(Capabilities { shows_schema, ..Default::default() });
        let key = shows_schema.to_string();
        pick(&script.model().memoized(&folder), "", "Go.", &key).await.unwrap();
        pick(&Memo::new(folder.path()).model().unwrap(), "", "Go.", &key).await.unwrap();
    }
}
