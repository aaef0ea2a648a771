//! Terminals, tools, history, pools, streams and memos all get the whole value.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use typed_output::testing::{Scripted, Step};
use typed_output::{Agent, ErrorKind, Issue, Memo, Message, Output, StreamEvent, Tool, Wait};

use crate::{Mystery, assert_is, bad_role, mystery, redone, with};

fn role() -> Step {
    json!({ "guests[1].role": "cook" }).into()
}

fn arguments(message: &Message) -> Value {
    let Message::Assistant(turn) = message else { panic!("{message:?}") };
    serde_json::from_str(&turn.calls[0].arguments).unwrap()
}

/// Each event in a word or two, with the title that the partial had then.
pub fn events(agent: &Agent<Mystery>) -> Vec<String> {
    let (mut stream, mut events) = (agent.ask("Write one.").stream(), Vec::new());
    while let Some(event) = stream.next().wait() {
        events.push(match event.unwrap() {
            StreamEvent::Partial(partial) if partial.title.is_some() => continue,
            StreamEvent::Partial(_) if events.is_empty() => continue,
            StreamEvent::Item { path, partial, .. } => {
                format!("{path} {}", partial.guests.as_ref().unwrap().done.last().unwrap().name)
            }
            StreamEvent::Redo(redo) => format!("redo {}", redo.path),
            StreamEvent::Done(_) => {
                format!("done {}", stream.partial().unwrap().culprit.as_ref().unwrap())
            }
            other => format!("{other:?}").split('(').next().unwrap().into(),
        });
    }
    events
}

#[test]
fn history_holds_the_whole_value_and_nothing_of_the_redo() {
    let mut agent = Scripted::new([bad_role().into(), role()]).model().agent().answer::<Mystery>();
    let reply = agent.send("Write one.").wait().unwrap();
    assert_eq!(agent.history(), [Message::user("Write one."), Message::assistant(reply.text)]);
}

#[test]
fn a_terminal_is_kept_as_one_call_with_the_whole_value() {
    let still_bad = json!({ "guests[1].role": "" }).into();
    let script = Scripted::new([Step::call("mystery", bad_role()), still_bad, role()]);
    let mut agent = script.model().agent().terminal::<Mystery>();
    assert_is(&agent.send("Write one.").wait().unwrap(), &mystery());
    let (history, last) = (agent.history(), script.requests().pop().unwrap());
    assert_eq!((history.len(), arguments(&history[1])), (3, mystery()));
    assert_eq!(last.messages[3].text(), r#"{"guests[1].role":""}"#);
    assert!(last.format.is_none());
}

#[test]
fn a_tool_runs_once_on_its_mended_arguments_and_never_on_a_guess() {
    for (second, runs) in [
        (role(), 1),
        (r#""cook""#.into(), 1),
        (Step::call("file", mystery()), 1),
        (r#"{"role": "cook", "done": false}"#.into(), 0),
    ] {
        let filed = Arc::new(Mutex::new(Vec::new()));
        let own = filed.clone();
        let file = Tool::new("file", "Files it.", async move |mystery: Mystery| {
            own.lock().unwrap().push(mystery);
            Ok::<_, String>("filed")
        });
        let script = Scripted::new([Step::call("file", bad_role()), second, "Done.".into()]);
        let mut agent = script.model().agent().tool(file).prose();
        let reply = agent.send("File one.").wait().unwrap();
        assert_eq!(
            *filed.lock().unwrap(),
            vec![Mystery::parse(&mystery().to_string()).unwrap(); runs]
        );
        assert_eq!(reply.data, "Done.");
        assert!(reply.record.attempts[0].correction.as_ref().unwrap().contains("guests[1].role"));
        assert!(runs == 0 || arguments(&agent.history()[3]) == mystery());
    }
}

#[test]
fn a_fatal_issue_in_a_tools_arguments_ends_the_call() {
    #[derive(Output)]
    #[refine(|_| Err(Issue::new("is not allowed").fatal()))]
    struct Order {}
    let order = Tool::new("order", "Orders.", async |_: Order| Ok::<_, String>("ordered"));
    let model = Scripted::new([Step::call("order", "{}")]).model();
    assert_eq!(
        model.agent().tool(order).prose().ask("Order.").wait().unwrap_err().kind(),
        ErrorKind::Invalid
    );
}

#[test]
fn each_item_of_a_pool_is_redone_by_itself() {
    let script = Scripted::from_fn(|request| match request.turn {
        [input] => with("/guests/1/role", input.text()),
        _ => json!("cook"),
    });
    let outcomes = script.model().agent().answer::<Mystery>().pool(["maid", ""]).wait();
    let roles = outcomes.iter().map(|outcome| &*outcome.read().unwrap().guests[1].role);
    assert_eq!((Vec::from_iter(roles), script.requests().len()), (vec!["maid", "cook"], 3));
}

#[test]
fn a_stream_names_the_value_and_gives_no_other_item_twice() {
    let expected =
        ["guests[0] Ada", "redo guests[1].role", "guests[1] Bo", "guests[2] Cy", "done Bo"];
    let script = Scripted::new([Step::from(bad_role()).in_pieces(7), role().in_pieces(3)]);
    assert_eq!(events(&script.model().agent().answer()), expected);
    let script = Scripted::new([Step::call("mystery", bad_role()).in_pieces(7), role()]);
    assert_eq!(events(&script.model().agent().terminal()), expected);
}

#[test]
fn a_stream_starts_again_if_the_model_writes_the_whole_instead() {
    let script = Scripted::new([bad_role(), with("/guests/0/name", "Al")]);
    let events = events(&script.model().agent().answer());
    assert_eq!(events[..4], ["guests[0] Ada", "redo guests[1].role", "Rejected", "guests[0] Al"]);
}

#[test]
fn a_memo_replays_the_value_its_redos_and_its_stream() {
    let folder = tempfile::tempdir().unwrap();
    let script = Scripted::new([bad_role().into(), role()]);
    let agent = script.model().memoized(Memo::new(folder.path())).agent().answer::<Mystery>();
    let live = events(&agent);
    let replayed = agent.ask("Write one.").wait().unwrap();
    assert_is(&replayed, &mystery());
    assert_eq!(redone(&replayed.record), ["", "guests[1].role"]);
    assert_eq!((events(&agent), script.requests().len()), (live, 2));
}
