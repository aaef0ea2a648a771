//! With no temperature set, choices are the model's likeliest and text is sampled.
#![allow(dead_code, reason = "some fields are only there for the model to fill")]

use std::collections::HashSet;

use typed_output::llama::Llama;
use typed_output::{Format, Message, Model, Output};

use crate::support::{load, model_path};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Output)]
enum Topic {
    Billing,
    Shipping,
    Login,
    Refund,
}

#[derive(Debug, Output)]
struct Ticket {
    topic: Topic,
    urgent: bool,
    stars: u8,
    reply: String,
}

fn tickets() -> Vec<String> {
    let troubles = [
        "My billing statement is wrong",
        "The shipping is late",
        "My login fails",
        "I want a refund",
        "Something is broken",
    ];
    (0..40).map(|n| format!("{} for order {}.", troubles[n % 5], 100 + 7 * n)).collect()
}

#[tokio::test]
async fn the_same_tickets_get_the_same_topics_alone_or_in_a_pool() {
    // Each run has a fresh cache, since reused cells can round a near tie either way.
    let filer = async || {
        let mut agent =
            load(2048).await.agent().system("File the ticket by its topic.").answer::<Topic>();
        for topic in
            ["Shipping", "Refund", "Login", "Billing", "Refund", "Shipping", "Login", "Billing"]
        {
            let ticket = format!("I have a {} problem.", topic.to_lowercase());
            agent.add_messages([Message::user(ticket), Message::assistant(format!("{topic:?}"))]);
        }
        agent
    };
    let agent = filer().await;
    let (tickets, mut alone) = (tickets(), Vec::new());
    for ticket in &tickets {
        alone.push(agent.ask(ticket).await.unwrap().data);
    }
    assert!(HashSet::<_>::from_iter(&alone).len() > 1, "{alone:?}");
    for _ in 0..2 {
        let outcomes = filer().await.pool(&tickets).await;
        assert_eq!(Vec::from_iter(outcomes.iter().map(|outcome| *outcome.read().unwrap())), alone);
    }
}

#[tokio::test]
async fn options_that_begin_one_another_are_each_picked_when_meant() {
    let exits = [
        "north",
        "north gate",
        "north gate of the old castle",
        "(up)",
        "(up) \"high\"",
        "room 1",
        "room 12",
    ];
    let model = load(2048).await;
    let mut agent = model.agent().retries(0).answer_with(Format::choice(exits).unwrap());
    for exit in exits.iter().rev().chain(&exits) {
        agent.add_messages([Message::user(*exit), Message::assistant(format!("{exit:?}"))]);
    }
    let outcomes = agent.pool(exits).await;
    assert_eq!(
        Vec::from_iter(outcomes.iter().map(|outcome| outcome.read().unwrap())),
        Vec::from_iter(&exits)
    );
}

#[tokio::test]
async fn only_text_varies_with_the_seed_unless_a_temperature_is_set() {
    let model = load(2048).await;
    let variety = async |agent: typed_output::AgentBuilder| {
        let (mut choices, mut texts) = (HashSet::new(), HashSet::new());
        for seed in 0..6 {
            let agent = agent.clone().seed(seed).retries(0).max_tokens(32).answer::<Ticket>();
            let text = match agent.ask("Something is broken.").await {
                Ok(reply) => reply.text,
                Err(error) => error.record().unwrap().attempts[0].text.clone(),
            };
            let (chosen, written) = text.split_once("reply").unwrap_or((&text, ""));
            choices.insert(chosen.to_owned());
            texts.insert(written.to_owned());
        }
        (choices.len(), texts.len())
    };
    assert!(matches!(variety(model.agent()).await, (1, 2..)));
    assert!(matches!(variety(model.agent().temperature(1.0)).await, (2.., 2..)));
    assert_eq!(variety(model.agent().temperature(0.0)).await, (1, 1));
}

#[tokio::test]
async fn a_schema_too_large_or_endless_gives_a_short_plain_error() {
    #[derive(Debug, Output)]
    struct Endless {
        _next: Box<Endless>,
    }
    let llama = Llama::builder(model_path()).context_size(256).threads(1).schema_in_prompt(false);
    let (bare, usual) = (Model::new(llama.load().await.unwrap()), load(8192).await);
    let choice = |count: u64| {
        Format::choice((0..count).map(|n| format!("part {n} of {}", n * 7919))).unwrap()
    };
    for (outcome, cause) in [
        (usual.agent().answer_with(choice(50_000)).ask("Pick a part.").await.map(drop), "too long"),
        (
            bare.agent().answer_with(choice(50_000)).ask("Pick a part.").await.map(drop),
            "too many options",
        ),
        (usual.agent().answer::<Endless>().ask("Go on.").await.map(drop), "never ends"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.len() < 300, "{message}");
        assert!(message.contains(cause), "{message}");
    }
}
