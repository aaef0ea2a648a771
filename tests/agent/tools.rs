use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::{Barrier, mpsc};
use typed_output::provider::Capabilities;
use typed_output::testing::{Scripted, Step};
use typed_output::{ErrorKind, Output, Tool};

use crate::{GOOD, Mystery, Query, results, search};

/// What the model reads after it calls `tool` once.
async fn result_of(tool: Tool, name: &str, arguments: &str) -> (bool, String) {
    let script = Scripted::new([Step::call(name, arguments), "Done.".into()]);
    assert_eq!(script.model().agent().tool(tool).prose().ask("Go.").await.unwrap().data, "Done.");
    let [result] = results(&script, 1).try_into().unwrap();
    (result.failed, result.content.text)
}

const ANY: &str = r#"{"text":"a"}"#;

#[tokio::test]
async fn every_call_gets_its_result_in_order() {
    let calls = Step::call("search", ANY)
        .and_call("search", json!({ "text": "" }))
        .and_call("serch", ANY)
        .and_call("search", json!({ "text": "nothing" }));
    let script = Scripted::new([calls, "Done.".into()]);
    let mut agent = script.model().agent().tool(search()).prose();
    agent.send("Go.").await.unwrap();
    let got: Vec<_> = results(&script, 1)
        .into_iter()
        .map(|result| (result.id, result.failed, result.content.text))
        .collect();
    let bad_arguments = "The tool was not run, because of its arguments:\n\
        - text: expected at least 1 character, got 0\nCall it again with these put right.";
    let expected = [
        ("call_1", false, "found a"),
        ("call_2", true, bad_arguments),
        ("call_3", true, "There is no tool named \"serch\". The tools are `search`."),
        ("call_4", true, "no page matches"),
    ];
    assert_eq!(
        got,
        expected.map(|(id, failed, content)| (id.to_owned(), failed, content.to_owned()))
    );
    assert_eq!(agent.history().len(), 4);
}

#[tokio::test]
async fn a_turns_calls_run_at_once_and_share_state() {
    let barrier = Arc::new(Barrier::new(2));
    let meet = Tool::new("meet", "", async move |_: Query| {
        Ok::<_, Infallible>([barrier.wait().await.is_leader()])
    });
    let script = Scripted::new([Step::call("meet", ANY).and_call("meet", ANY), "Done.".into()]);
    script.model().agent().tool(meet).prose().ask("Go.").await.unwrap();
    let mut contents: Vec<_> =
        results(&script, 1).into_iter().map(|result| result.content.text).collect();
    contents.sort();
    assert_eq!(contents, ["[false]", "[true]"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_panics_or_hangs_fails_only_its_call() {
    let crash = Tool::new("t", "", async |_: Query| -> Result<(), String> { panic!("secret") });
    assert_eq!(result_of(crash, "t", ANY).await, (true, "The tool crashed.".into()));
    let hang = Tool::new("t", "", |_: Query| std::future::pending::<Result<(), String>>());
    assert_eq!(
        result_of(hang.clone(), "t", ANY).await,
        (true, "The tool gave no result within 300s, and was stopped.".into())
    );
    assert!(
        result_of(hang.timeout(Duration::from_secs(2)), "t", ANY).await.1.contains("within 2s")
    );
}

#[tokio::test]
async fn an_oversized_result_is_cut_between_characters_with_a_mark() {
    let long = Tool::new("t", "", async |_: Query| Ok::<_, Infallible>("é".repeat(10)))
        .max_result_bytes(5);
    assert_eq!(
        result_of(long, "t", ANY).await,
        (false, "éé_CUT_HERE\n[16 more bytes were left out.]".into())
    );
}

#[tokio::test]
async fn any_output_type_can_be_the_argument() {
    #[derive(Output)]
    struct Nothing {}
    let sum =
        Tool::new("t", "", async |terms: Vec<u8>| Ok::<_, Infallible>(terms.iter().sum::<u8>()));
    assert_eq!(result_of(sum, "t", r#"{"value":[1,2]}"#).await, (false, "3".into()));
    let clock = Tool::new("t", "", async |_: Nothing| Ok::<_, Infallible>("noon"));
    assert_eq!(result_of(clock, "t", "").await, (false, "noon".into()));
}

#[tokio::test]
async fn dropping_a_call_stops_its_tools() {
    let (alive, mut watcher) = mpsc::channel::<()>(1);
    let hang = Tool::new("t", "", async move |_: Query| {
        alive.send(()).await?;
        std::future::pending::<Result<(), mpsc::error::SendError<()>>>().await
    });
    let agent = Scripted::new([Step::call("t", ANY)]).model().agent().tool(hang).prose();
    tokio::select! {
        outcome = agent.ask("Go.") => panic!("{outcome:?}"),
        _ = watcher.recv() => {}
    }
    drop(agent);
    assert_eq!(watcher.recv().await, None);
}

#[tokio::test]
async fn a_clash_of_names_or_an_illegal_one_is_a_setup_error() {
    let script = Scripted::new(["Done."]);
    let with = |name| {
        script
            .model()
            .agent()
            .tool(search())
            .tool(Tool::new(name, "", async |q: Query| Ok::<_, String>(q.text)))
    };
    let twice = with("search").prose().ask("Go.").await.unwrap_err();
    assert_eq!(
        (twice.kind(), twice.to_string().as_str()),
        (ErrorKind::Setup, "two tools are named `search`: rename one")
    );
    assert_eq!(
        with("mystery").terminal::<Mystery>().ask("Go.").await.unwrap_err().kind(),
        ErrorKind::Setup
    );
    assert_eq!(with("look up").prose().ask("Go.").await.unwrap_err().kind(), ErrorKind::Setup);
    assert!(script.requests().is_empty());
}

#[tokio::test]
async fn tools_work_beside_an_answer() {
    let capable = Capabilities { format_with_tools: true, ..Capabilities::default() };
    let script = Scripted::new([Step::call("search", ANY), GOOD.into()]).with_capabilities(capable);
    let reply = script.model().agent().tool(search()).answer::<Mystery>().ask("Go.").await.unwrap();
    let request = &script.requests()[0];
    assert_eq!(
        (request.format.is_some(), request.tools.len(), reply.record.fallbacks.len()),
        (true, 1, 0)
    );
}

#[tokio::test]
async fn an_answer_becomes_a_terminal_where_a_format_would_disable_tools() {
    for ending in [Step::call("mystery", GOOD), GOOD.into()] {
        let script = Scripted::new([Step::call("search", ANY), ending]);
        let reply =
            script.model().agent().tool(search()).answer::<Mystery>().ask("Go.").await.unwrap();
        let request = &script.requests()[0];
        assert_eq!((request.format.is_none(), request.tools[1].name.as_str()), (true, "mystery"));
        assert!(reply.record.fallbacks[0].contains("terminal tool"));
        assert_eq!(reply.data.culprit_name, "Ada");
    }
}
