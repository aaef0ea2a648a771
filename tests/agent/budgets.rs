use std::time::Duration;

use typed_output::testing::{Scripted, Step};
use typed_output::{Budget, ErrorKind, Message, Tool, Usage};

use crate::{GOOD, Mystery, Query, search};

fn is_told(messages: &[Message]) -> bool {
    format!("{:?}", messages.last()).contains("This is your last turn. Call `mystery` now")
}

/// Searches for ever, unless it is `obedient` and is told to finish.
fn searcher(obedient: bool) -> Scripted {
    Scripted::from_fn(move |request| match obedient && is_told(request.turn) {
        true => Step::call("mystery", GOOD),
        false => Step::call("search", r#"{"text":"a"}"#).usage(Usage {
            input: 90,
            output: 10,
            ..Usage::default()
        }),
    })
}

#[tokio::test]
async fn the_last_turn_saves_the_work_and_its_notice_stays_out_of_history() {
    for (budget, requests) in [
        (Budget::new(), 32),
        (Budget::new().turns(3), 3),
        (Budget::new().turns(1), 1),
        (Budget::new().tokens(550), 5),
    ] {
        let script = searcher(true);
        let mut agent = script.model().agent().tool(search()).budget(budget).terminal::<Mystery>();
        let reply = agent.send("Go.").await.unwrap();
        assert_eq!(
            (reply.record.attempts.len(), reply.record.attempts[requests - 1].last_turn),
            (requests, true)
        );
        assert!(!format!("{:?}", agent.history()).contains("last turn"));
    }
}

#[tokio::test]
async fn after_the_last_turn_comes_an_error_with_the_record() {
    let mut agent = searcher(false)
        .model()
        .agent()
        .tool(search())
        .budget(Budget::new().turns(3))
        .terminal::<Mystery>();
    let error = agent.send("Go.").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (ErrorKind::OverBudget, "no result within the budget of 3 turns")
    );
    let results: Vec<_> =
        error.record().unwrap().attempts.iter().map(|attempt| attempt.results.len()).collect();
    assert_eq!((results, agent.history().len()), (vec![1, 1, 0], 0));
}

#[tokio::test(start_paused = true)]
async fn a_slow_tool_is_stopped_in_time_for_the_last_turn() {
    let hang = Tool::new("search", "", |_: Query| std::future::pending::<Result<(), String>>());
    let agent = searcher(true)
        .model()
        .agent()
        .tool(hang)
        .budget(Budget::new().time(Duration::from_secs(10)))
        .terminal::<Mystery>();
    let reply = agent.ask("Go.").await.unwrap();
    assert_eq!(
        reply.record.attempts[0].results[0].content,
        "The tool gave no result within 8s, and was stopped."
    );
}

#[tokio::test(start_paused = true)]
async fn a_stalled_model_runs_out_of_time() {
    let agent = Scripted::new([Step::stalled("{")])
        .model()
        .agent()
        .budget(Budget::new().time(Duration::from_secs(10)))
        .answer::<Mystery>();
    assert_eq!(
        agent.ask("Go.").await.unwrap_err().to_string(),
        "no result within the budget of 10s"
    );
}

#[tokio::test]
async fn the_default_budget_leaves_room_for_every_retry() {
    let script = Scripted::from_fn(|_| "{}");
    let error =
        script.model().agent().retries(40).answer::<Mystery>().ask("Go.").await.unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Invalid, 41));
}
