//! Redoing the values that failed, and limiting strings to a turn's options.

mod asking;
mod choices;
mod in_place;
mod interfaces;
mod properties;
mod writer;
#[path = "../zoo/mod.rs"]
mod zoo;

use serde_json::{Value, json};
use typed_output::testing::{Scripted, Step};
use typed_output::{Error, Issue, Output, Record, Reply, Wait};

#[derive(Clone, Debug, PartialEq, Output)]
struct Guest {
    name: String,
    #[output(len = 1..=20)]
    role: String,
    secret: String,
}

#[derive(Clone, Debug, PartialEq, Output)]
#[refine(culprit_is_a_guest)]
struct Mystery {
    title: String,
    #[output(len = 3)]
    guests: Vec<Guest>,
    culprit: String,
}

fn culprit_is_a_guest(mystery: &Mystery) -> Result<(), Issue> {
    let names = || mystery.guests.iter().map(|guest| &guest.name);
    let issue = || Issue::new("must be a guest").at("culprit").one_of(names());
    names().any(|name| *name == mystery.culprit).then_some(()).ok_or_else(issue)
}

const LONG_ROLE: &str = "the vicar of the next parish but one";

fn guest(name: &str) -> Value {
    json!({ "name": name, "role": "cook", "secret": format!("{name} owes money. ").repeat(12) })
}

fn mystery() -> Value {
    json!({ "title": "Fog", "guests": [guest("Ada"), guest("Bo"), guest("Cy")], "culprit": "Bo" })
}

/// The mystery, with another value at this JSON pointer.
fn with(pointer: &str, value: impl Into<Value>) -> Value {
    let mut mystery = mystery();
    *mystery.pointer_mut(pointer).unwrap() = value.into();
    mystery
}

fn bad_role() -> Value {
    with("/guests/1/role", LONG_ROLE)
}

fn solve(
    steps: impl IntoIterator<Item = impl Into<Step>>,
) -> (Result<Reply<Mystery>, Error>, Scripted) {
    let script = Scripted::new(steps);
    (script.model().agent().answer::<Mystery>().ask("Write one.").wait(), script)
}

#[track_caller]
fn assert_is(reply: &Reply<Mystery>, expected: &Value) {
    assert_eq!(serde_json::from_str::<Value>(&reply.text).unwrap(), *expected, "{}", reply.record);
    assert_eq!(Mystery::parse(&reply.text).as_ref(), Ok(&reply.data));
}

/// The paths that each attempt redid.
fn redone(record: &Record) -> Vec<String> {
    let paths =
        |redos: &[typed_output::Redo]| Vec::from_iter(redos.iter().map(|it| it.path.to_string()));
    record.attempts.iter().map(|attempt| paths(&attempt.redos).join(" ")).collect()
}
