//! Pools: what forks share, and what they must not.

use std::collections::HashSet;
use std::path::Path;

use typed_output::llama::Llama;
use typed_output::{Agent, Model, Output, Usage};

use crate::support::load;
use crate::tiny::{self, Architecture};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Output)]
#[rustfmt::skip]
enum Letter { A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z }

/// A model with random weights would never end a number or a list, so it is given choices.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Output)]
#[rustfmt::skip]
struct Code { a: Letter, b: Letter, c: Letter, d: Letter, e: Letter, f: Letter, g: Letter, h: Letter }

async fn agent(file: &Path, context: u32) -> Agent<Code> {
    let llama = Llama::builder(file).context_size(context).threads(1).schema_in_prompt(false);
    Model::new(llama.load().await.unwrap())
        .agent()
        .system("Spell a word.")
        .temperature(0.0)
        .answer()
}

/// Items of several lengths. Some begin alike, and some are the beginning of others.
fn items(count: usize) -> Vec<String> {
    let words = ["apple river tiger ", "castle piano ", "garden window rocket moon "];
    (0..count).map(|n| format!("{}{n}", words[n % 3].repeat(1 + n % 4))).collect()
}

async fn pooled(agent: &Agent<Code>, items: &[String]) -> (Vec<Code>, Usage) {
    let outcomes = agent.pool(items).await;
    let usage = outcomes.usage();
    (outcomes.into_iter().map(|outcome| outcome.result.unwrap().data).collect(), usage)
}

/// Each item's answer from a model that has seen no other.
async fn alone(file: &Path, items: &[String]) -> Vec<Code> {
    let mut answers = Vec::new();
    for item in items {
        answers.push(agent(file, 256).await.ask(item).await.unwrap().data);
    }
    let distinct = HashSet::<_>::from_iter(&answers).len();
    assert_eq!(distinct, items.len(), "an answer must hang on its text: {answers:?}");
    answers
}

/// Checks the last items of a pool, whose sequences and cells others had before them.
async fn forks_answer_as_if_alone(architecture: Architecture, count: usize) -> Usage {
    let (file, items) = (tiny::model(architecture), items(count));
    let expected = alone(file.path(), &items[count - 5..]).await;
    let mut usage = Usage::default();
    // The small cache holds only a few items at once.
    for context in [256, 2048] {
        let answers;
        (answers, usage) = pooled(&agent(file.path(), context).await, &items).await;
        assert_eq!(answers[count - 5..], expected, "{architecture:?} with {context} cells");
    }
    usage
}

#[tokio::test]
async fn no_fork_sees_another_even_when_the_cache_is_full() {
    assert!(forks_answer_as_if_alone(Architecture::Attention, 60).await.cached > 0);
}

#[tokio::test]
async fn recurrent_and_hybrid_models_share_nothing_and_are_right() {
    for architecture in [Architecture::Recurrent, Architecture::Hybrid] {
        assert_eq!(forks_answer_as_if_alone(architecture, 10).await.cached, 0);
    }
}

#[tokio::test]
async fn a_pool_dropped_halfway_leaves_nothing_behind() {
    for architecture in [Architecture::Attention, Architecture::Hybrid] {
        let (file, items) = (tiny::model(architecture), items(40));
        let agent = agent(file.path(), 256).await;
        let mut stream = agent.pool(&items).stream();
        for _ in 0..2 {
            stream.next().await.unwrap().result.unwrap();
        }
        drop(stream);
        assert_eq!(pooled(&agent, &items[2..5]).await.0, alone(file.path(), &items[2..5]).await);
    }
}

#[tokio::test]
async fn the_spine_is_decoded_once() {
    let spine = "Say whether the number is even. ".repeat(30);
    let agent = load(2048).await.agent().system(spine).temperature(0.0).answer::<bool>();
    let outcomes = agent.pool((0..50).map(|n| n.to_string())).await;
    let decoded = Vec::from_iter(outcomes.iter().map(|o| o.usage().input - o.usage().cached));
    assert!(outcomes.iter().all(|outcome| outcome.read().is_some()));
    // An item's own tokens are at most two digits, and six that open the reply.
    assert!(decoded[0] > 200 && decoded[1..].iter().all(|&tokens| tokens <= 8), "{decoded:?}");
}
