use serde_json::json;
use typed_output::provider::{Fault, ProviderError, Request};
use typed_output::testing::{Scripted, Step};
use typed_output::{Budget, ErrorKind, Message, Usage};

use crate::{NORTH, Pick, look, prefix};

const THRESHOLD: u64 = 2000;

/// A tokenizer that needs more tokens than our estimate does.
fn tokens(system: &str, messages: &[Message]) -> u64 {
    (system.len() + json!(messages).to_string().len()) as u64 / 3
}

fn counted(request: &Request<'_>, step: Step) -> Step {
    step.usage(Usage {
        input: tokens(request.system, &Vec::from_iter(request.messages().cloned())),
        output: 20,
        ..Usage::default()
    })
}

fn player(compact: impl Fn() -> Step + Send + 'static) -> Scripted {
    Scripted::from_fn(move |request| {
        let step = match (request.terminal(), request.turn) {
            (Some("compact"), _) => compact(),
            (_, [input]) if input.text() == "Fail." => Step::refused("no"),
            (_, [_]) => Step::call("look", r#"{"room":"hall"}"#),
            _ => Step::call("pick", NORTH),
        };
        counted(request, step)
    })
}

fn summary() -> Step {
    Step::call("compact", json!({ "summary": "We went north." }))
}

#[tokio::test]
async fn two_hundred_turns_stay_under_the_threshold_with_one_prefix() {
    let script = player(summary);
    let mut agent = script
        .model()
        .agent()
        .system("Lead.")
        .tool(look("dusty"))
        .compact_at(THRESHOLD)
        .answer::<Pick>();
    let mut compactions = 0;
    for turn in 0..200 {
        compactions += usize::from(
            agent.send(format!("Turn {turn}.")).await.unwrap().record.compaction.is_some(),
        );
    }
    assert!((10..50).contains(&compactions), "{compactions}");
    let requests = script.requests();
    assert!(requests[0].tools.iter().any(|tool| tool.name == "compact"));
    for request in &requests {
        assert!(tokens(&request.system, &request.messages) < THRESHOLD);
        assert_eq!(prefix(request), prefix(&requests[0]));
        assert!(matches!(request.messages[0], Message::User(_)));
        for pair in request.messages.windows(2) {
            let calls = if let Message::Assistant(turn) = &pair[0] { turn.calls.len() } else { 0 };
            assert_eq!(
                calls,
                if let Message::Results(results) = &pair[1] { results.len() } else { 0 }
            );
        }
    }
    let history = agent.history();
    assert!(
        history[0].text().ends_with("We went north.")
            && history.contains(&Message::user("Turn 199."))
    );
}

#[tokio::test]
async fn a_failed_compaction_loses_nothing_and_runs_no_tool() {
    let bad = [
        Step::refused("no"),
        "A summary in prose.".into(),
        Step::call("look", r#"{"room":"cellar"}"#),
    ];
    for step in bad {
        let script = player(move || step.clone());
        let mut agent =
            script.model().agent().tool(look("dusty")).compact_at(THRESHOLD).terminal::<Pick>();
        let mut failures = 0;
        for turn in 1..=20 {
            let reply = agent.send("Next.").await.unwrap();
            failures +=
                usize::from(reply.record.compaction.is_some_and(|record| record.error.is_some()));
            assert_eq!(agent.history().len(), turn * 5);
        }
        assert!(failures > 0 && !format!("{:?}", script.requests()).contains("cellar: dusty"));
    }
}

#[tokio::test]
async fn a_call_that_fails_after_compacting_leaves_history_as_it_was() {
    let mut agent = player(summary).model().agent().compact_at(THRESHOLD).terminal::<Pick>();
    agent.add_messages(vec![Message::user("An old and wordy note. ".repeat(20)); 20]);
    let error = agent.send("Fail.").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.record().unwrap().compaction.is_some()),
        (ErrorKind::Refused, true)
    );
    assert_eq!(agent.history().len(), 20);
}

#[tokio::test]
async fn calling_compact_unasked_changes_nothing() {
    let script = Scripted::new([summary(), "Yes.".into()]);
    let mut agent = script.model().agent().compact_at(THRESHOLD).prose();
    let reply = agent.send("Tea?").await.unwrap();
    assert_eq!((reply.data.as_str(), reply.record.attempts[0].results[0].failed), ("Yes.", true));
    assert_eq!(agent.history()[0], Message::user("Tea?"));
}

#[tokio::test]
async fn messages_added_during_a_compacting_call_are_kept_beside_its_summary() {
    let roster = std::sync::Arc::new(typed_output::Roster::new());
    let shared = roster.clone();
    let script = player(move || {
        shared.add_messages("guide", [Message::user("A bell rings.")]).map(|()| summary()).unwrap()
    });
    let mut agent = roster
        .create("guide", script.model().agent().compact_at(THRESHOLD).terminal::<Pick>())
        .unwrap();
    agent.add_messages(vec![Message::user("An old and wordy note. ".repeat(20)); 20]);
    agent.send("Go.").await.unwrap();
    let history = agent.history();
    assert!(
        history[0].text().ends_with("We went north.")
            && history.contains(&Message::user("A bell rings."))
    );
}

#[tokio::test]
async fn rejected_attempts_do_not_bring_compaction_forward() {
    let script = Scripted::from_fn(|request| {
        counted(
            request,
            if request.turn.len() < 9 { "no answer ".repeat(300) } else { NORTH.into() }.into(),
        )
    });
    let mut agent = script.model().agent().compact_at(THRESHOLD).answer::<Pick>();
    agent.add_messages(vec![Message::user("An old and wordy note. ".repeat(20)); 4]);
    agent.send("One.").await.unwrap();
    assert_eq!(agent.send("Two.").await.unwrap().record.compaction, None);
}

#[tokio::test]
async fn a_summary_is_free_of_the_agents_token_limit_and_may_not_invent_a_url() {
    let compact = |url| Step::call("compact", json!({ "summary": format!("See {url} for it.") }));
    let script = Scripted::new([
        compact("https://example.org/new"),
        compact("https://example.org/old"),
        "Yes.".into(),
    ]);
    let mut agent = script.model().agent().max_tokens(8).compact_at(THRESHOLD).prose();
    agent.add_messages(vec![Message::user("See https://example.org/old now. ".repeat(20)); 20]);
    let summarized = agent.send("Tea?").await.unwrap().record.compaction.unwrap();

    assert!(summarized.attempts[0].issues.to_string().contains("never shown the URL"));
    assert!(agent.history()[0].text().ends_with("https://example.org/old for it."));
    let limits = script.requests().into_iter().map(|request| request.settings.max_tokens);
    assert_eq!(Vec::from_iter(limits), [None, None, Some(8)]);
}

#[tokio::test]
async fn a_call_that_fails_in_its_compaction_is_recorded() {
    let (recorded, records) = std::sync::mpsc::channel();
    let model = Scripted::new([""; 0])
        .model()
        .on_record(move |record| recorded.send(record.clone()).unwrap());
    let mut agent = model.agent().compact_at(THRESHOLD).prose();
    agent.add_messages(vec![Message::user("An old and wordy note. ".repeat(20)); 20]);
    assert_eq!(agent.send("Tea?").await.unwrap_err().kind(), ErrorKind::Setup);
    let record = records.try_recv().unwrap();
    assert_eq!((record.input.text.as_str(), record.compaction.is_some()), ("Tea?", true));
}

#[tokio::test]
async fn a_history_that_is_past_the_context_is_read_in_pieces_and_replays() {
    let script = Scripted::from_fn(|request| {
        let messages = Vec::from_iter(request.messages().cloned());
        match request.terminal() {
            _ if tokens(request.system, &messages) > THRESHOLD => {
                Step::error(ProviderError::new(Fault::Request, "too long"))
            }
            Some("compact") => {
                let text = json!(messages).to_string();
                let names = ["Ada", "Basil"].into_iter().filter(|name| text.contains(name));
                Step::call(
                    "compact",
                    json!({ "summary": format!("Met {:?}.", Vec::from_iter(names)) }),
                )
            }
            _ => "Yes.".into(),
        }
    });
    let (folder, mut requests) = (tempfile::tempdir().unwrap(), Vec::new());
    for _ in 0..2 {
        let mut agent = script.model().memoized(&folder).agent().compact_at(THRESHOLD).prose();
        agent.add_messages([Message::user(format!("Ada. {} Basil.", "Très long. ".repeat(4000)))]);
        agent.send("Tea?").await.unwrap();
        assert!(agent.history()[0].text().ends_with(r#"Met ["Ada", "Basil"]."#));
        requests.push(script.requests().len());
    }
    assert_eq!(requests[0], requests[1]);
}

#[tokio::test(start_paused = true)]
async fn a_time_budget_covers_compaction() {
    let script = Scripted::new([Step::stalled(""), "Yes.".into()]);
    let budget = Budget::new().time(std::time::Duration::from_secs(10));
    let mut agent = script.model().agent().budget(budget).compact_at(THRESHOLD).prose();
    agent.add_messages(vec![Message::user("An old and wordy note. ".repeat(20)); 20]);
    let summarized = agent.send("Tea?").await.unwrap().record.compaction.unwrap();
    assert_eq!(summarized.error.as_deref(), Some("no result within the budget of 5s"));
}
