//! The grammar never bends what the model means to write.
#![allow(dead_code, reason = "some fields are only there for the model to fill")]

use std::fmt::Debug;

use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use typed_output::provider::{Cutoff, Stop};
use typed_output::{Agent, Error, ErrorKind, Format, Message, Model, Output};

use crate::support::load;

#[derive(Debug, Output)]
struct Bill {
    #[output(range = 0..=100)]
    total: u8,
    paid: bool,
}

#[derive(Debug, Output)]
struct Sum {
    total: u32,
}

#[derive(Debug, Output)]
struct Scores {
    #[output(len = ..=3)]
    scores: Vec<u32>,
}

#[derive(Debug, Output)]
struct Note {
    #[output(len = ..=40)]
    text: String,
    urgent: bool,
}

/// The same values on every run.
fn drawn<S: Strategy>(count: usize, strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// An agent with one attempt, whose earlier replies each copied their input to the `_` of `reply`.
///
/// So we know what its model means to write, whether or not that is JSON.
fn copier<T: Send + 'static>(
    model: &Model,
    format: Format<T>,
    reply: &str,
    earlier: &[impl AsRef<str>],
) -> Agent<T> {
    let mut agent = model.agent().retries(0).temperature(0.0).max_tokens(60).answer_with(format);
    for input in earlier.iter().map(AsRef::as_ref) {
        agent.add_messages([Message::user(input), Message::assistant(reply.replace('_', input))]);
    }
    agent
}

fn written(error: &Error) -> &str {
    &error.record().unwrap().attempts[0].text
}

/// Each value of `misfits` is written whole, and then rejected.
async fn are_rejected_whole<T: Debug + Send + 'static>(
    model: &Model,
    format: Format<T>,
    reply: &str,
    misfits: &str,
) {
    let values = drawn(10, misfits);
    let (earlier, inputs) = values.split_at(6);
    let agent = copier(model, format, reply, earlier);
    let check = async |input: &String| {
        let error = agent.ask(input).await.map(|reply| reply.data).expect_err(input);
        assert_eq!(error.kind(), ErrorKind::Invalid, "{input}: {error}");
        assert!(written(&error).contains(input), "{input} became {}", written(&error));
    };
    join_all(inputs.iter().map(check)).await;
}

#[tokio::test]
async fn no_number_is_bent_to_fit_its_type() {
    let model = load(2048).await;
    let bill = r#"{"total": _, "paid": true}"#;
    for misfits in ["[3-9][0-9]{2,5}", "-[1-9][0-9]?", r"[1-9]\.[1-9]", "[1-9][0-9],[0-9]{3}"] {
        are_rejected_whole(&model, Format::of::<Bill>(), bill, misfits).await;
    }
    for misfits in ["[1-9],[0-9]{3},000", "[1-9][0-9] [1-9]00", "[1-9][0-9]k", "[1-9] million"] {
        are_rejected_whole(&model, Format::of::<Sum>(), r#"{"total": _}"#, misfits).await;
    }
    for misfits in ["[1-9][0-9],[0-9]{3}", "[1-4]/[5-9]", "[1-9] (million|thousand)", "[1-9] crore"]
    {
        are_rejected_whole(&model, Format::of::<f64>(), "_", misfits).await;
    }
}

#[tokio::test]
async fn no_list_is_bent_to_fit_its_type() {
    let model = load(2048).await;
    for misfits in ["([1-9][0-9], ){3,5}[1-9][0-9]", "[1-9],[1-9]00"] {
        are_rejected_whole(&model, Format::of::<Scores>(), r#"{"scores": [_]}"#, misfits).await;
    }
    for misfits in ["([1-9][0-9], ){2,3}[1-9][0-9]", "[1-9][0-9]"] {
        are_rejected_whole(&model, Format::of::<[u8; 2]>(), "[_]", misfits).await;
        are_rejected_whole(&model, Format::of::<(u8, f32)>(), "[_]", misfits).await;
    }
}

#[tokio::test]
async fn an_option_is_never_the_start_of_a_longer_number() {
    let model = load(2048).await;
    are_rejected_whole(&model, Format::range(1..=9_u8), "_", "[1-9][0-9]").await;
    are_rejected_whole(&model, Format::range(0..=10_000_u32), "_", "[2-9][0-9]000").await;
    let digits = Format::choice(["1", "2", "3"]).unwrap();
    are_rejected_whole(&model, digits, r#""_""#, "[1-3][0-9]").await;

    let agent = copier(&model, Format::range(1..=20_u8), "_", &["15", "3", "18", "7", "11"]);
    for number in [1, 12, 2, 20] {
        assert_eq!(agent.ask(number.to_string()).await.unwrap().data, number);
    }
}

#[tokio::test]
async fn a_number_that_fits_is_kept_whatever_the_model_would_put_after_it() {
    let model = load(2048).await;
    let earlier = ["15", "320", "7", "4100", "86"];
    for reply in ["_.", "_ apples", "_, I think"] {
        let agent = copier(&model, Format::of::<u32>(), reply, &earlier);
        assert_eq!(agent.ask("48").await.unwrap().text, "48", "{reply}");
    }
    for reply in [r#"{"total": _, "paid": true}"#, "{\"total\": _\n}"] {
        let agent = copier(&model, Format::of::<Sum>(), reply, &earlier);
        assert_eq!(agent.ask("48").await.unwrap().text, r#"{"total": 48}"#, "{reply}");
    }
    let agent = copier(&model, Format::of::<Vec<f64>>(), "[_]", &["4,18,2", "9,1.5,30", "7,6,25"]);
    assert_eq!(agent.ask("3,2.5,14").await.unwrap().data, [3.0, 2.5, 14.0]);
}

/// With no examples, a small model may write any number. It must not be the input's, cut short.
#[tokio::test]
async fn no_total_in_a_sentence_is_cut_short() {
    let agent = load(2048).await.agent().system("Extract the total.").retries(0).max_tokens(40);
    let (agent, mut rejected) = (agent.answer::<Bill>(), 0);
    let totals = drawn(24, r"[3-9][0-9]{2,5}|[1-9][0-9],[0-9]{3}|[1-9]\.[1-9]");
    for outcome in agent.pool(totals.iter().map(|total| format!("The total is {total}."))).await {
        let total = &totals[outcome.index];
        match outcome.result {
            Ok(reply) => {
                assert!(
                    !total.starts_with(&reply.data.total.to_string()),
                    "{total}: {}",
                    reply.text
                );
            }
            Err(_) => rejected += 1,
        }
    }
    assert!(rejected > totals.len() / 2, "{rejected}");
}

const NOTE: &str = r#"{"text": "_", "urgent": true}"#;

#[tokio::test]
async fn a_string_is_neither_closed_at_its_limit_nor_bent_into_a_form() {
    let model = load(2048).await;
    let long = "The (cat|dog|fox|hen) sleeps on the warm red mat\\. Then it runs to the (barn|mill|pond) and hides there all night\\.";
    are_rejected_whole(&model, Format::of::<Note>(), NOTE, long).await;
    #[cfg(feature = "chrono")]
    for misfits in [r"0[1-9]\.1[0-2]\.202[0-5]", "[1-9] (May|June) 199[0-9]"] {
        are_rejected_whole(&model, Format::of::<chrono::NaiveDate>(), r#""_""#, misfits).await;
    }
}

#[tokio::test]
async fn a_character_that_json_must_escape_does_not_end_its_string() {
    let model = load(2048).await;
    let words = [["red", "fox"], ["old", "mill"], ["big", "ship"], ["wet", "dog"], ["new", "car"]];
    for (form, meant) in [
        ("A\nB", "hot\ntea"),
        ("A \"B\" sign", "hot \"tea\" sign"),
        (r"A caf\u00e9 B", "hot café tea"),
    ] {
        let fill = |[a, b]: [&str; 2]| form.replace('A', a).replace('B', b);
        let mut agent = model.agent().temperature(0.0).retries(0).max_tokens(40).answer::<Note>();
        for input in words.map(fill) {
            agent.add_messages([
                Message::user(&input),
                Message::assistant(NOTE.replace('_', &input)),
            ]);
        }
        assert_eq!(agent.ask(fill(["hot", "tea"])).await.unwrap().data.text, meant);
    }
    let paths = words.map(|[a, _]| format!(r"C:\Users\{a}"));
    let error =
        copier(&model, Format::of::<Note>(), NOTE, &paths).ask(r"C:\Users\hot").await.unwrap_err();
    assert!(error.to_string().contains("backslash"), "{error}");
}

#[tokio::test]
async fn a_string_that_never_ends_is_cut_off() {
    let agent = load(256).await.agent().temperature(0.0).retries(0);
    let mut agent = agent.answer::<Note>();
    agent.add_messages([
        Message::user("Sing."),
        Message::assistant(format!(r#"{{"text": "{}"#, "la ".repeat(60))),
    ]);
    let error = agent.ask("Sing.").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CutOff, "{error}");
    assert_eq!(error.record().unwrap().attempts[0].stop, Stop::CutOff(Cutoff::Context(Some(256))));
}
