//! Copied text is decoded several tokens at a time, and comes out as it would one by one.
#![allow(dead_code, reason = "the fields are only there for the model to fill")]

use std::sync::Arc;

use futures_util::future::join_all;
use typed_output::llama::Llama;
use typed_output::{AgentBuilder, Message, Output};

use crate::process::log_to_stdout;
use crate::support::{in_child, is_child, model_path};
use crate::tap::{Change, Heard, tap};

const TEXTS: [&str; 3] = [
    "The ferry leaves the boathouse steps every half hour, and dogs must be kept on a lead near the hives.",
    "Walk to the lock.\nThe sign says \"no entry\" in red, but cross there and pay 1,250 crowns at the gate.",
    "Café prices: tea for two, tea for three, tea for four, and cake for all who stay until the end.",
];

#[derive(Output)]
struct Quote {
    text: String,
}

async fn load(drafts: bool) -> Arc<Llama> {
    let llama = Llama::builder(model_path()).context_size(2048).threads(1).drafts(drafts);
    Arc::new(llama.load().await.unwrap())
}

async fn quote(llama: &Arc<Llama>, text: &str, temperature: f64, max_tokens: u32) -> Heard {
    let ask = async |agent: AgentBuilder| {
        let mut agent =
            agent.temperature(temperature).seed(7).max_tokens(max_tokens).answer::<Quote>();
        for shown in ["It rained all day.", "The crane comes on Monday, so keep the road clear."] {
            let copy = format!(r#"{{"text": "{shown}"}}"#);
            agent.add_messages([Message::user(shown), Message::assistant(copy)]);
        }
        agent.ask(text).await
    };
    tap(llama, Change::default(), ask).await
}

#[tokio::test]
async fn drafts_change_no_text_draw_or_step() {
    let replies = async |drafts| {
        let (llama, mut heard) = (load(drafts).await, Vec::new());
        for (text, (temperature, most)) in TEXTS.iter().zip([(0.0, 17), (0.0, 50), (1.5, 50)]) {
            heard.push(quote(&llama, text, temperature, most).await);
        }
        let ask = async |agent: AgentBuilder| {
            agent.max_tokens(30).prose().ask(format!("Repeat this: {}", TEXTS[0])).await
        };
        heard.push(tap(&llama, Change::default(), ask).await);
        heard
    };
    assert_eq!(replies(true).await, replies(false).await);
}

#[tokio::test]
async fn replies_that_draft_side_by_side_are_what_they_would_be_alone() {
    let (with, without) = (load(true).await, load(false).await);
    let texts = [TEXTS[0], TEXTS[2], &TEXTS[0][4..]];
    let together = join_all(texts.map(|text| quote(&with, text, 1.0, 40))).await;
    for (text, heard) in texts.into_iter().zip(together) {
        assert_eq!(heard.text, quote(&without, text, 1.0, 40).await.text);
    }
}

#[tokio::test]
async fn a_copy_takes_few_batches() {
    if is_child() {
        log_to_stdout();
        let heard = quote(&load(true).await, TEXTS[0], 0.0, 50).await;
        return assert!(heard.text.contains(TEXTS[0]) && heard.steps.len() > 20, "{heard:?}");
    }
    let (log, _) = in_child("drafts::a_copy_takes_few_batches", |child| child);
    let batches = log.matches("decoded a batch").count();
    assert!((3..=10).contains(&batches), "{batches}");
}
