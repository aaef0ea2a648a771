//! The agent loop, on a scripted provider.

mod afresh;
mod answers;
mod async_refines;
mod bad_rows;
mod blocking;
mod budgets;
mod failures;
mod pools;
mod records;
mod spans;
mod terminals;
mod thinking;
mod tools;

use typed_output::provider::ToolResult;
use typed_output::testing::Scripted;
use typed_output::{Issue, Message, Output, Tool};

#[derive(Debug, PartialEq, Output)]
struct Guest {
    #[describe("Full name, right for the period")]
    #[output(trim, len = 1..=20)]
    name: String,
    #[output(range = 18..=99)]
    age: u8,
}

#[derive(Debug, PartialEq, Output)]
#[refine(culprit_is_a_guest)]
struct Mystery {
    #[output(len = 2)]
    guests: Vec<Guest>,
    culprit_name: String,
}

fn culprit_is_a_guest(mystery: &Mystery) -> Result<(), Issue> {
    match mystery.guests.iter().any(|guest| guest.name == mystery.culprit_name) {
        true => Ok(()),
        false => Err(Issue::new("must be the exact name of a guest").at("culprit_name")),
    }
}

const GOOD: &str =
    r#"{"guests":[{"name":"Ada","age":31},{"name":"Basil","age":58}],"culprit_name":"Ada"}"#;
const NO_SUCH_GUEST: &str =
    r#"{"guests":[{"name":"Ada","age":31},{"name":"Basil","age":58}],"culprit_name":"Zed"}"#;

#[derive(Debug, Output)]
struct Query {
    #[output(len = 1..)]
    text: String,
}

/// Finds whatever it is asked for, except "nothing".
fn search() -> Tool {
    Tool::new("search", "Searches", async |query: Query| match query.text.as_str() {
        "nothing" => Err("no page matches"),
        text => Ok(format!("found {text}")),
    })
}

/// The tool results that end the request with this index.
fn results(script: &Scripted, request: usize) -> Vec<ToolResult> {
    match script.requests()[request].messages.last() {
        Some(Message::Results(results)) => results.clone(),
        other => panic!("expected results, got {other:?}"),
    }
}
