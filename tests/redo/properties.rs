//! Whatever is redone, the result is a fresh reading of its text, and nothing else has changed.

use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use typed_output::provider::Capabilities;
use typed_output::testing::Scripted;
use typed_output::{Issue, Issues, Output, Path, Segment, Wait};

use crate::writer::Writer;
use crate::zoo::{Animal, Sampler, Visitor, visit_all};

const SAMPLES: usize = 24;

/// Long enough that a part of it is worth redoing.
#[derive(Debug, PartialEq, Output)]
struct Padded<T> {
    padding: String,
    first: T,
    second: T,
}

/// Asserts that `new` is `old`, but for the values at `redone` and the items that those took the place of.
fn assert_kept(old: &Value, new: &Value, at: Path, redone: &[Path]) {
    let inner = |step: Segment| Issue::new("").at(at.clone()).at(step).path().clone();
    match old {
        _ if redone.contains(&at) => {}
        _ if !redone.iter().any(|path| path.starts_with(&at)) => assert_eq!(old, new, "{at}"),
        Value::Object(entries) => entries.iter().for_each(|(key, value)| {
            assert_kept(value, &new[key], inner(Segment::Key(key.as_str().into())), redone)
        }),
        Value::Array(items) => {
            let count = new.as_array().unwrap().len();
            assert!(count >= items.len() || redone.contains(&inner(Segment::Index(count - 1))));
            for (index, item) in items.iter().enumerate().take(count) {
                assert_kept(item, &new[index], inner(Segment::Index(index)), redone);
            }
        }
        _ => panic!("{at} has nothing inside it"),
    }
}

/// Counts the replies that were put right by redos alone.
struct Asking {
    shows_schema: bool,
    mended: usize,
}

impl Visitor for Asking {
    fn visit<T: Animal>(&mut self) {
        let mut sampler = Sampler::new(&Padded::<T>::schema());
        for _ in 0..SAMPLES {
            let (mut good, shows_schema) = (sampler.valid(), self.shows_schema);
            good["padding"] = "x".repeat(2000).into();
            let mut bad = good.clone();
            ["first", "second"].into_iter().for_each(|key| sampler.mutate(&mut bad[key]));
            let first = bad.clone();
            let script = Scripted::from_fn(move |request| {
                let schema = serde_json::from_str(request.format.unwrap().schema.get()).unwrap();
                match request.turn.len() {
                    1 => first.clone(),
                    _ if shows_schema => good.clone(),
                    _ => Sampler::new(&schema).valid(),
                }
            });
            let script =
                script.with_capabilities(Capabilities { shows_schema, ..Default::default() });
            let reply = script.model().agent().answer::<Padded<T>>().ask("Go.").wait();
            let reply = reply.unwrap_or_else(|error| panic!("{}", error.record().unwrap()));
            assert_eq!(Padded::parse(&reply.text).as_ref(), Ok(&reply.data));
            let later = &reply.record.attempts[1..];
            if later.iter().all(|attempt| !attempt.redos.is_empty()) {
                let redone =
                    Vec::from_iter(later.iter().flat_map(|it| &it.redos).map(|it| it.path.clone()));
                assert_kept(
                    &bad,
                    &serde_json::from_str(&reply.text).unwrap(),
                    Path::default(),
                    &redone,
                );
                self.mended += later.len().min(1);
            }
        }
    }
}

#[test]
fn values_that_are_asked_for_alone_change_nothing_else() {
    for shows_schema in [false, true] {
        let mut asking = Asking { shows_schema, mended: 0 };
        visit_all(&mut asking);
        assert!(asking.mended > 400, "{}", asking.mended);
    }
}

#[derive(Debug, PartialEq, Output)]
struct Row {
    #[output(len = ..=8)]
    text: String,
    #[output(range = 1..=9)]
    number: u8,
}

#[derive(Debug, PartialEq, Output)]
struct Table(#[refine(texts_differ)] Vec<Row>);

fn texts_differ(rows: &[Row]) -> Result<(), Issues> {
    let repeats =
        (0..rows.len()).filter(|&at| rows[at + 1..].iter().any(|row| row.text == rows[at].text));
    repeats.map(|at| Issue::new("comes again").at(at).at("text")).collect::<Issues>().into_result()
}

/// The model writes one of several random tables, on from as many cells as the start has.
#[test]
fn values_that_are_redone_in_place_change_nothing_else() {
    const ROWS: usize = 5;
    let text = prop_oneof![5 => "[a-dé]{2}".boxed(), 1 => "[a-d ]{9,20}x".boxed()];
    let table = prop::collection::vec((text, 1..=10u8), ROWS);
    let cases = (prop::collection::vec(table, 200), prop_oneof![Just(0.05), Just(0.9)]);
    let (mut runner, mut mended) = (TestRunner::deterministic(), 0);
    for _ in 0..200 {
        let (mut tables, probability) = cases.new_tree(&mut runner).unwrap().current();
        let begun = Arc::new(Mutex::new(Vec::new()));
        let starts = begun.clone();
        let writer = Writer::from_fn(probability, move |start| {
            starts.lock().unwrap().push(start.to_owned());
            let rows = tables.pop().unwrap().into_iter();
            let rows = rows.map(|(text, number)| {
                format!(r#"{{"text": {}, "number": {number}}}"#, json!(text))
            });
            let whole = format!("[{}]", Vec::from_iter(rows).join(", "));
            let cell = whole
                .match_indices(": ")
                .nth(start.matches(": ").count().saturating_sub(1))
                .unwrap()
                .0
                + 2;
            let rest = &whole[cell..];
            let closed = &start[start.trim_end_matches(['}', ']']).len()..];
            match start {
                "" => whole,
                _ if start.ends_with(": ") => rest.into(),
                _ => rest[rest.find([',', '}']).unwrap() + closed.len()..].into(),
            }
        });
        let Ok(reply) = writer.model().agent().answer::<Table>().ask("Go.").wait() else {
            continue;
        };
        assert_eq!(Table::parse(&reply.text).as_ref(), Ok(&reply.data));
        let attempts = &reply.record.attempts;
        if attempts[1..].iter().any(|attempt| attempt.redos.iter().all(|redo| redo.silent)) {
            continue;
        }
        // Each row that a request was given stands, unless a redo names it.
        let redone =
            Vec::from_iter(attempts.iter().flat_map(|it| &it.redos).map(|it| it.path.clone()));
        for start in begun.lock().unwrap().iter() {
            let Some(end) = start.rfind('}') else { continue };
            let given: Vec<Value> = serde_json::from_str(&format!("{}]", &start[..=end])).unwrap();
            let all: Vec<Value> = serde_json::from_str(&reply.text).unwrap();
            for (index, row) in given.iter().enumerate() {
                assert_kept(row, &all[index], index.into(), &redone);
            }
        }
        mended += redone.len().min(1);
    }
    assert!(mended > 120, "{mended}");
}
