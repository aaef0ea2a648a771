use typed_output::testing::{Scripted, Step};
use typed_output::{ErrorKind, Format, Message, Output};

use crate::{GOOD, Mystery, NO_SUCH_GUEST, results, search};

/// The ruling on a claim.
#[derive(Debug, Output)]
#[capture(|verdict| format!("{}: {}", verdict.approve, verdict.reason))]
struct Verdict {
    approve: bool,
    reason: String,
}

const VERDICT: &str = r#"{"approve":true,"reason":"fair"}"#;
const FIND: &str = r#"{"text":"a"}"#;

/// Each message of a history, in a few words.
fn outline(history: &[Message]) -> Vec<String> {
    let line = |message: &Message| match message {
        Message::Assistant(turn) => {
            turn.calls.iter().map(|call| format!("{}()", call.name)).collect()
        }
        Message::Results(results) => {
            results.iter().map(|result| result.content.to_string()).collect()
        }
        Message::User(turn) => turn.text.clone(),
    };
    history.iter().map(line).collect()
}

#[tokio::test]
async fn a_refused_call_names_its_field_and_stays_out_of_history() {
    let script = Scripted::new([
        Step::call("mystery", NO_SUCH_GUEST).and_call("search", FIND),
        Step::call("mystery", GOOD),
    ]);
    let mut agent = script.model().agent().tool(search()).terminal::<Mystery>();
    let reply = agent.send("Go.").await.unwrap();
    assert_eq!((reply.data.culprit_name.as_str(), reply.text.as_str()), ("Ada", GOOD));

    let [refusal, found] = results(&script, 1).try_into().unwrap();
    assert!(
        refusal.failed && refusal.content.contains("culprit_name: must be the exact name"),
        "{refusal:?}"
    );
    assert_eq!(found.content, "found a");
    assert_eq!(outline(&agent.history()), ["Go.", "search()", "found a", "mystery()", "Accepted."]);
}

#[tokio::test]
async fn the_terminal_is_the_tool_that_the_derive_generated() {
    let script = Scripted::new([Step::call("verdict", VERDICT)]);
    let text: String = script.model().agent().terminal::<Verdict>().ask("Go.").await.unwrap().data;
    assert_eq!(text, "true: fair");
    assert_eq!(Verdict::parse(VERDICT).unwrap().capture(), text);
    let tool = &script.requests()[0].tools[0];
    assert_eq!(
        (tool.name.as_str(), tool.description.as_str()),
        ("verdict", "The ruling on a claim.")
    );
}

#[tokio::test]
async fn a_format_made_at_run_time_can_be_a_captured_terminal() {
    let script = Scripted::new([Step::call("stars", r#"{"value":3}"#)]);
    let stars = Format::range(1..=5).name("stars").capture(|count| "*".repeat(count));
    assert_eq!(script.model().agent().terminal_with(stars).ask("Rate.").await.unwrap().data, "***");
}

#[tokio::test]
async fn ending_in_prose_is_corrected_unless_free_text_is_accepted() {
    let script =
        Scripted::new(["It is fair.".into(), Step::call("verdict", VERDICT), "It is fair.".into()]);
    let agent = script.model().agent().terminal::<Verdict>();
    let reply = agent.ask("Go.").await.unwrap();
    assert!(!reply.free_text && script.requests()[1].messages[2].text().contains("Call `verdict`"));
    let reply = agent.accept_free_text().ask("Go.").await.unwrap();
    assert_eq!((reply.data.as_str(), reply.free_text), ("It is fair.", true));
}

#[tokio::test]
async fn a_failure_beside_the_terminal_is_not_a_success() {
    let failing = Step::call("search", r#"{"text":"nothing"}"#).and_call("verdict", VERDICT);
    let script = Scripted::from_fn(move |_| failing.clone());
    let error = script
        .model()
        .agent()
        .tool(search())
        .retries(1)
        .terminal::<Verdict>()
        .ask("Go.")
        .await
        .unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Invalid, 2));
    let [failure, refusal] = results(&script, 1).try_into().unwrap();
    assert!(failure.failed && refusal.failed && refusal.content.contains("failed"), "{refusal:?}");
}

#[tokio::test]
async fn two_different_results_in_one_turn_are_both_refused() {
    let both = Step::call("verdict", VERDICT).and_call("verdict", VERDICT.replace("true", "false"));
    let script = Scripted::new([both, Step::call("verdict", VERDICT)]);
    script.model().agent().terminal::<Verdict>().ask("Go.").await.unwrap();
    assert_eq!(
        Vec::from_iter(results(&script, 1).iter().map(|result| result.failed)),
        [true, true]
    );
}
