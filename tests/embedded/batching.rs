//! Many requests on one context.

use futures_util::future::join_all;
use typed_output::{Model, Output};

use crate::support::load;

const WORDS: [&str; 8] =
    ["apple", "river", "tiger", "castle", "piano", "garden", "window", "rocket"];

#[derive(Debug, Output)]
struct Echo {
    word: String,
}

/// Asks for every word at once, and checks that each reply has its own. Returns the tokens that were not cached.
async fn echo_all(model: &Model, words: &[&str], padding: &str) -> Vec<u64> {
    let agent = model.agent().temperature(0.0).max_tokens(20).answer::<Echo>();
    let ask = async |word: &&str| {
        let reply = agent
            .ask(format!("{word}{padding}\nThe word is \"{word}\". Repeat the word."))
            .await
            .unwrap();
        assert_eq!(reply.data.word.to_lowercase(), *word);
        let usage = reply.record.attempts[0].usage;
        usage.input - usage.cached
    };
    join_all(words.iter().map(ask)).await
}

#[tokio::test]
async fn concurrent_requests_get_their_own_answers_and_decode_what_they_share_once() {
    let words: Vec<_> = WORDS.into_iter().cycle().take(40).collect();
    let decoded = echo_all(&load(2048).await, &words, "").await;
    assert!(decoded[0] > 40 && decoded[1..].iter().all(|&tokens| tokens < 25), "{decoded:?}");
}

#[tokio::test]
async fn requests_that_overfill_the_cache_wait_their_turn() {
    let decoded = echo_all(&load(256).await, &WORDS, &" and so on,".repeat(12)).await;
    assert!(decoded.iter().sum::<u64>() > 2 * 256, "{decoded:?}");
}

#[tokio::test]
async fn a_conversation_keeps_its_cells_while_others_run() {
    let model = load(1024).await;
    let mut agent = model.agent().temperature(0.0).prose();
    let first =
        agent.send("What is the capital of France?").await.unwrap().record.attempts[0].usage;
    echo_all(&model, &WORDS[..2], "").await;
    let second =
        agent.send("What is the capital of Italy?").await.unwrap().record.attempts[0].usage;
    assert_eq!((first.cached, second.cached), (0, first.input + first.output));
}

#[tokio::test]
async fn several_models_run_in_one_process() {
    let (one, two) = tokio::join!(load(512), load(512));
    tokio::join!(echo_all(&one, &WORDS[..1], ""), echo_all(&two, &WORDS[1..2], ""));
    drop(one);
    echo_all(&two, &WORDS[2..3], "").await;
}

#[tokio::test]
async fn a_stream_that_is_dropped_leaves_its_cells_for_the_next_request() {
    let agent = load(1024).await.agent().temperature(0.0).max_tokens(200).prose();
    let prompt = "Write a long essay about the sea.";
    let mut stream = agent.ask(prompt).stream();
    stream.next().await.unwrap().unwrap();
    drop(stream);
    // The first question may find the essay still running. The second comes after it has stopped.
    agent.ask("What is the capital of France?").await.unwrap();
    let again = agent.ask(format!("{prompt} No, just say hello.")).await;
    let record = again.map_or_else(|error| error.record().unwrap().clone(), |reply| reply.record);
    assert!(record.usage().input - record.usage().cached <= 12, "{:?}", record.usage());
}
