//! Answers under the grammar, and the sampling options.
#![allow(dead_code, reason = "some fields are only there for the model to fill")]

use std::collections::HashSet;
use std::fmt::Debug;

use futures_util::future::join_all;
use typed_output::bounds::Uncaptured;
use typed_output::provider::{Cutoff, Stop};
use typed_output::{ErrorKind, Model, Output};

use crate::support::load;

#[derive(Debug, Output)]
struct City {
    name: String,
    stars: f32,
}

#[derive(Debug, Output)]
enum Mood {
    Cheerful,
    Gloomy,
    Furious,
}

#[derive(Debug, Output)]
struct Dice {
    first: f32,
    second: f32,
    lucky: bool,
    bias: f64,
}

#[derive(Debug, Output)]
enum Action {
    Wait,
    Walk { steps: f32 },
    Feel(Mood),
}

#[derive(Debug, Output)]
struct Trip {
    stop: City,
    mood: Option<Mood>,
}

/// How many of ten seeded answers finish. Each of those must be accepted at once.
async fn finished<T: Output<Kind: Uncaptured> + Debug + Send + 'static>(
    model: &Model,
    prompt: &str,
) -> usize {
    let agent = |seed| model.agent().seed(seed).temperature(1.0).max_tokens(100).answer::<T>();
    let agents: Vec<_> = (0..10).map(agent).collect();
    let mut finished = 0;
    for outcome in join_all(agents.iter().map(|agent| async { agent.ask(prompt).await })).await {
        match outcome {
            Ok(reply) => {
                assert_eq!(reply.record.attempts.len(), 1, "{:?}", reply.record);
                serde_json::from_str::<serde_json::Value>(&reply.text).unwrap();
                finished += 1;
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::CutOff, "{error}");
                assert_eq!(error.record().unwrap().attempts.len(), 1, "{:?}", error.record());
            }
        }
    }
    finished
}

#[tokio::test]
async fn fifty_seeded_answers_have_the_right_shape_on_the_first_attempt() {
    let model = load(2048).await;
    let counts = [
        finished::<City>(&model, "Rate a city.").await,
        finished::<Mood>(&model, "It rains. How do you feel?").await,
        finished::<Dice>(&model, "Roll two dice.").await,
        finished::<Action>(&model, "A door is ahead. What do you do?").await,
        finished::<Trip>(&model, "Plan a trip to Italy.").await,
    ];
    println!("finished: {counts:?}");
    assert!(counts.iter().all(|&count| count >= 8), "{counts:?}");
}

#[tokio::test]
async fn a_string_that_is_too_long_is_corrected_and_never_returned() {
    #[derive(Debug, Output)]
    struct Story {
        #[output(len = 11..=12)]
        first_sentence: String,
    }
    let agent = load(1024).await.agent().temperature(0.0).retries(1).answer::<Story>();
    let error = agent
        .ask("Repeat: Once upon a time there lived a king who had three daughters.")
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    let [first, second] = &error.record().unwrap().attempts[..] else {
        panic!("{:?}", error.record())
    };
    assert!(first.issues.to_string().contains("expected 11 to 12 characters"), "{}", first.issues);
    assert!(
        second.usage.cached >= first.usage.input,
        "the correction should reuse the conversation's cells"
    );
}

#[tokio::test]
async fn characters_that_span_tokens_arrive_whole() {
    #[derive(Debug, Output)]
    enum Sign {
        #[serde(rename = "🦀 蟹 ᚠ")]
        Crab,
        #[serde(rename = "🦞 龍 ᚢ")]
        Lobster,
    }
    let reply = load(512).await.agent().answer::<Sign>().ask("Pick one.").await.unwrap();
    assert!(reply.text.contains("🦀 蟹 ᚠ") || reply.text.contains("🦞 龍 ᚢ"), "{}", reply.text);
    assert_eq!(reply.record.attempts.len(), 1);
}

#[tokio::test]
async fn seeded_replies_repeat_and_others_vary() {
    let model = load(1024).await;
    let story = async |seed: Option<u64>| {
        let agent = model.agent().temperature(1.5).max_tokens(16);
        let agent = if let Some(seed) = seed { agent.seed(seed) } else { agent };
        match agent.prose().ask("Write a strange story.").await {
            Ok(reply) => reply.text,
            Err(error) => error.record().unwrap().attempts[0].text.clone(),
        }
    };
    let first = story(Some(7)).await;
    assert_eq!(story(Some(7)).await, first);
    assert_ne!(story(Some(8)).await, first);
    let unseeded = HashSet::from([story(None).await, story(None).await, story(None).await]);
    assert!(unseeded.len() > 1, "{unseeded:?}");
}

#[tokio::test]
async fn prose_ends_at_the_models_own_end_of_turn() {
    let agent = load(512).await.agent().temperature(0.0).prose();
    let reply = agent.ask("What is the capital of France?").await.unwrap();
    assert!(reply.text.contains("Paris") && !reply.text.contains("<|"), "{}", reply.text);
}

#[tokio::test]
async fn a_reply_is_cut_off_by_its_own_limit_or_the_contexts() {
    let model = load(48).await;
    let prompt = "Write a long essay about the sea.";
    let error = model.agent().temperature(0.0).max_tokens(3).prose().ask(prompt).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.record().unwrap().attempts[0].usage.output),
        (ErrorKind::CutOff, 3)
    );
    assert!(error.to_string().contains("limit of 3 tokens"), "{error}");
    assert_eq!(error.record().unwrap().attempts[0].stop, Stop::CutOff(Cutoff::Tokens(Some(3))));

    let error = model.agent().temperature(0.0).prose().ask(prompt).await.unwrap_err();
    let usage = error.record().unwrap().attempts[0].usage;
    assert_eq!((error.kind(), usage.input + usage.output), (ErrorKind::CutOff, 48));
    assert!(error.to_string().contains("context size of 48 tokens"), "{error}");
}

#[tokio::test]
async fn a_temperature_that_means_nothing_is_refused() {
    let model = load(256).await;
    for temperature in [-1.0, f64::NAN, f64::INFINITY] {
        let error = model.agent().temperature(temperature).prose().ask("Hi").await.unwrap_err();
        assert!(error.to_string().contains("temperature"), "{error}");
    }
}
