//! Agents that last: the roster, compaction, review, memos and logs.

mod compaction;
mod formats;
mod memo;
mod resuming;
mod review;
mod roster;
mod steps;
mod upgrade;

use typed_output::testing::{Asked, Scripted, Step};
use typed_output::{Output, Tool};

#[derive(Debug, PartialEq, Output)]
struct Pick {
    #[describe("One of the exits")]
    #[output(len = 1..=5)]
    exit: String,
}

#[derive(Output)]
struct Place {
    room: String,
}

const NORTH: &str = r#"{"exit":"north"}"#;

fn look(description: &'static str) -> Tool {
    Tool::new("look", "Looks around", async move |place: Place| {
        Ok::<_, String>(format!("{}: {description}", place.room))
    })
}

/// Looks around if it can, makes one mistake, then picks north.
fn explorer() -> Scripted {
    Scripted::from_fn(|request| match (request.terminal(), request.turn.len()) {
        (Some(_), 1) => Step::call("look", r#"{"room":"hall"}"#),
        (Some(terminal), _) => Step::call(terminal, NORTH),
        (None, 1) => r#"{"exit":""}"#.into(),
        (None, _) => NORTH.into(),
    })
}

/// Everything in a request but its messages.
fn prefix(request: &Asked) -> String {
    serde_json::json!([request.system, request.tools, request.format, request.settings]).to_string()
}
