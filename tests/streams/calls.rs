use futures_util::FutureExt;
use typed_output::testing::{Scripted, Step};
use typed_output::{CallStream, ErrorKind, Memo, Output, StreamEvent, Tool};

use crate::{GOOD, Mystery};

/// The events in a few words each, with repeats left out.
async fn outline<T: Output + Send + 'static>(mut stream: CallStream<'_, T>) -> Vec<String> {
    let mut lines = Vec::new();
    while let Some(event) = stream.next().await {
        lines.push(match event {
            Ok(StreamEvent::Partial(_)) => continue,
            Ok(StreamEvent::Item { path, .. }) => path.to_string(),
            Ok(StreamEvent::Text(text)) => text,
            Ok(StreamEvent::ToolCall(call)) => format!("{}()", call.name),
            Ok(StreamEvent::ToolResult(result)) => result.content.text,
            Ok(StreamEvent::Rejected(issues)) => issues.to_string(),
            Ok(StreamEvent::Done(reply)) => format!("done in {}", reply.record.attempts.len()),
            Ok(_) => "other".into(),
            Err(error) => format!("{:?}", error.kind()),
        });
    }
    lines
}

fn slowly(text: &str) -> Step {
    Step::text(text).in_pieces(3)
}

#[tokio::test]
async fn a_culprit_who_is_no_guest_is_rejected_and_partials_start_again() {
    let script = Scripted::new([
        slowly(&GOOD.replace(r#""culprit":"Cy""#, r#""culprit":"Zed""#)),
        slowly(GOOD),
    ]);
    let mut agent = script.model().agent().answer::<Mystery>();
    let (mut stream, mut counts) = (agent.send("Go.").stream(), Vec::new());
    let reply = loop {
        match stream.next().await.unwrap().unwrap() {
            StreamEvent::Partial(partial) | StreamEvent::Item { partial, .. } => {
                counts.push(partial.guests.as_ref().map_or(0, |list| list.done.len()))
            }
            StreamEvent::Rejected(issues) => {
                assert_eq!(issues.to_string(), "- culprit: must be a guest")
            }
            StreamEvent::Done(reply) => break reply,
            other => panic!("{other:?}"),
        }
    };
    counts.dedup();
    assert_eq!((counts, reply.data), (vec![0, 1, 2, 0, 1, 2], Mystery::parse(GOOD).unwrap()));
    assert!(stream.next().await.is_none());
    drop(stream);
    assert_eq!(agent.history().len(), 2);
}

#[tokio::test]
async fn a_calls_refine_rejects_exactly_as_without_streaming() {
    let late = |mystery: &Mystery| if mystery.year < 1930 { Err("too early") } else { Ok(()) };
    let [awaited, streamed] =
        [(); 2].map(|()| Scripted::new([slowly(GOOD), slowly(&GOOD.replace("1928", "1931"))]));
    awaited.model().agent().answer::<Mystery>().ask("Go.").refine(late).await.unwrap();
    let events =
        outline(streamed.model().agent().answer::<Mystery>().ask("Go.").refine(late).stream())
            .await;
    assert_eq!(
        events,
        ["guests[0]", "guests[1]", "- too early", "guests[0]", "guests[1]", "done in 2"]
    );
    assert_eq!(streamed.requests()[1].messages, awaited.requests()[1].messages);
}

#[tokio::test]
async fn tools_prose_and_a_terminals_arguments_are_streamed() {
    let double = Tool::new("double", "", async |n: u8| Ok::<_, String>(n * 2));
    for pieces in [2, 1000] {
        let steps =
            [Step::text("Hm").and_call("double", 4), Step::call("answer", r#"{"value":[1,2]}"#)];
        let agent = Scripted::new(steps.map(|step| step.in_pieces(pieces)))
            .model()
            .agent()
            .tool(double.clone())
            .terminal::<Vec<u8>>();
        assert_eq!(
            outline(agent.ask("Go.").stream()).await,
            ["Hm", "double()", "8", "value[0]", "value[1]", "done in 2"]
        );
    }
    let narrator = Scripted::new([slowly("Rain fell.")]).model().agent().prose();
    assert_eq!(
        outline(narrator.ask("Go.").stream()).await,
        ["Rai", "n f", "ell", ".", "done in 1"]
    );
}

#[tokio::test]
async fn a_failure_is_the_last_event_and_a_dropped_stream_changes_nothing() {
    let mut agent = Scripted::new([Step::cut_off("{"), slowly(GOOD), Step::stalled("")])
        .model()
        .agent()
        .answer::<Mystery>();
    assert_eq!(outline(agent.send("Go.").stream()).await, [format!("{:?}", ErrorKind::CutOff)]);
    assert!(agent.send("Go.").stream().next().await.is_some());
    assert!(agent.send("Go.").stream().next().now_or_never().is_none());
    assert!(agent.history().is_empty());
}

#[tokio::test]
async fn a_doomed_attempt_can_be_stopped_and_corrected_at_once() {
    let bad = GOOD.replace("Ada", "Bob");
    for (early, echoed) in [(true, r#"{"guests":[{"name":"Bob","mood":"angry"},{"#), (false, &*bad)]
    {
        let script = Scripted::new([slowly(&bad), slowly(GOOD)]);
        let events = outline(
            script.model().agent().answer::<Mystery>().ask("Go.").stream().fail_early(early),
        )
        .await;
        assert_eq!(events, ["- guests[0]: anyone but Bob", "guests[0]", "guests[1]", "done in 2"]);
        assert_eq!(script.requests()[1].messages[1].text(), echoed);
    }
}

#[tokio::test]
async fn a_stream_is_recorded_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let script = Scripted::new([slowly(&GOOD.replace("Ada", "Bob")), slowly(GOOD)]);
    let play = async |model: typed_output::Model| {
        outline(model.agent().answer::<Mystery>().ask("Go.").stream().fail_early(true)).await
    };
    let recorded = play(script.model().memoized(&folder)).await;
    assert_eq!(play(Memo::new(folder.path()).model().unwrap()).await, recorded);
}

#[tokio::test]
async fn an_abandoned_terminal_is_shown_its_arguments_and_counts_its_tokens() {
    let script = Scripted::new(
        [GOOD.replace("Ada", "Bob"), GOOD.into()]
            .map(|json| Step::call("mystery", json).in_pieces(3)),
    );
    let agent = script.model().agent().terminal::<Mystery>();
    let mut stream = agent.ask("Go.").stream().fail_early(true);
    while let Some(event) = stream.next().await {
        if let StreamEvent::Done(reply) = event.unwrap() {
            assert!(
                reply.record.attempts[0].usage.input > 0
                    && reply.record.attempts[0].usage.output > 0
            );
        }
    }
    assert_eq!(
        script.requests()[1].messages[1].text(),
        r#"{"guests":[{"name":"Bob","mood":"angry"},{"#
    );
}

#[tokio::test]
async fn text_before_a_tool_call_is_taken_for_no_answer() {
    let double = Tool::new("double", "", async |n: u8| Ok::<_, String>(n * 2));
    let steps = [Step::text("[1, true, 3] is no use").and_call("double", 4), Step::text("[8]")];
    let agent = Scripted::new(steps.map(|step| step.in_pieces(2)))
        .model()
        .agent()
        .tool(double)
        .answer::<Vec<u8>>();
    assert_eq!(
        outline(agent.ask("Go.").stream().fail_early(true)).await,
        ["[0]", "other", "double()", "8", "[0]", "done in 2"]
    );
}
