//! With open options, a model that wants none of them says what it wants.
#![allow(dead_code, reason = "the fields are only there for the model to fill")]

use std::sync::Arc;

use typed_output::llama::Llama;
use typed_output::provider::Stop;
use typed_output::{AgentBuilder, Format, Message, Output};

use crate::tap::{Change, Heard, load, tap};

#[derive(Output)]
enum Fruit {
    Apple,
    Apricot,
    Cherry,
}

#[derive(Output)]
struct Basket {
    fruit: Option<Fruit>,
    ripe: bool,
}

const BASKET: &str = r#"{"fruit": _, "ripe": true}"#;

fn open() -> Change {
    Change { open_options: true, ..Change::default() }
}

/// The reply of a model whose earlier replies each copied their input to the `_` of `reply`.
async fn copy<T: Send + 'static>(
    llama: &Arc<Llama>,
    change: Change,
    (format, reply): (Format<T>, &str),
    input: &str,
) -> Heard {
    let ask = async |agent: AgentBuilder| {
        let mut agent = agent.answer_with(format);
        for shown in [r#""Plum""#, "null", r#""fig""#, r#""Lime""#, "null", r#""Pear""#] {
            agent.add_messages([
                Message::user(shown),
                Message::assistant(reply.replace('_', shown)),
            ]);
        }
        agent.ask(input).await
    };
    tap(llama, change, ask).await
}

fn assert_refused(heard: &Heard, start: &str, own: &str) {
    let reason = format!("{own} is not one of the options");
    assert_eq!((&*heard.text, heard.stop()), (&*format!("{start}{own}"), &Stop::Malformed(reason)));
}

#[tokio::test]
async fn a_string_that_is_no_option_ends_the_reply_unless_options_are_closed() {
    let llama = load().await;
    let basket = || (Format::of::<Basket>(), BASKET);
    assert_refused(
        &copy(&llama, open(), basket(), r#""Banana""#).await,
        r#"{"fruit": "#,
        r#""Banana""#,
    );
    let forced = copy(&llama, Change::default(), basket(), r#""Banana""#).await;
    assert_eq!(forced.stop(), &Stop::Done);

    let list = (Format::of::<Vec<Fruit>>(), "[_]");
    assert_refused(&copy(&llama, open(), list, r#""Melon""#).await, "[", r#""Melon""#);
    // The grammar could write all of these, or their start, without asking the model.
    for options in [&["Apple"][..], &["red apple", "red cherry"]] {
        let choice = (Format::choice(options.iter().copied()).unwrap(), "_");
        assert_refused(&copy(&llama, open(), choice, r#""Melon""#).await, "", r#""Melon""#);
    }
}

#[tokio::test]
async fn an_option_in_any_letter_case_and_null_are_written_as_usual() {
    let llama = load().await;
    for (input, value) in
        [(r#""Apricot""#, r#""Apricot""#), (r#""cherry""#, r#""Cherry""#), ("null", "null")]
    {
        let heard = copy(&llama, open(), (Format::of::<Basket>(), BASKET), input).await;
        assert!(heard.text.starts_with(&format!(r#"{{"fruit": {value}, "#)), "{heard:?}");
        assert_eq!(heard.stop(), &Stop::Done);
    }
}

#[tokio::test]
async fn a_terminals_arguments_end_in_the_models_own_string() {
    #[derive(Output)]
    struct Pick {
        fruit: Fruit,
    }
    let ask = async |agent: AgentBuilder| {
        agent.terminal::<Pick>().ask("The fruit is \"Banana\". Pick the Banana.").await
    };
    let heard = tap(&load().await, open(), ask).await;
    assert!(heard.text.starts_with(r#"{"fruit": "Banana""#), "{heard:?}");
    assert!(matches!(heard.stop(), Stop::Malformed(_)), "{heard:?}");
}
