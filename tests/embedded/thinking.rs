//! `thinking(true)`, on a model that is given a reasoning model's kind of template.

use tempfile::NamedTempFile;
use typed_output::{ErrorKind, Output};

use crate::support::{load, load_file, with_template};

#[derive(Debug, Output)]
struct Capital {
    city: String,
}

const QUESTION: &str = "What is the capital of France?";

fn with_thinking() -> NamedTempFile {
    with_template(
        "<|im_start|>user\n{{ messages[-1].content }}<|im_end|>\n<|im_start|>assistant\n\
         {% if not enable_thinking %}<think></think>{% endif %}",
    )
}

#[tokio::test]
async fn thinking_is_counted_and_the_grammar_starts_after_it() {
    let file = with_thinking();
    let agent = load_file(file.path(), 512).await.agent().temperature(0.0);
    let plain = agent.clone().answer::<Capital>().ask(QUESTION).await.unwrap();
    assert_eq!(plain.record.usage().thinking, 0);

    let reply = agent.thinking(true).answer::<Capital>().ask(QUESTION).await.unwrap();
    let usage = reply.record.usage();
    assert!(usage.thinking > 8 && usage.output > usage.thinking, "{usage:?}");
    assert_eq!(reply.text, format!(r#"{{"city": "{}"}}"#, reply.data.city));
}

#[tokio::test]
async fn thinking_ends_at_the_tag_and_is_not_in_prose() {
    // This model follows a pattern, and never ends its turn in one.
    let file = with_template("{% for _ in range(12) %}<think>\nhmm</think>\n\nyes {% endfor %}");
    let agent = load_file(file.path(), 512).await.agent().temperature(0.0).thinking(true);
    let error = agent.max_tokens(10).prose().ask("").await.unwrap_err();
    let attempt = &error.record().unwrap().attempts[0];
    assert!(!attempt.text.is_empty() && !attempt.text.contains("hmm"), "{attempt:?}");
    // Two tokens of thought, three of the tag, and the blank line.
    assert_eq!(attempt.usage.thinking, 6, "{attempt:?}");
}

#[tokio::test]
async fn thinking_that_reaches_the_limit_is_cut_off_with_no_text() {
    let file = with_thinking();
    let agent = load_file(file.path(), 512).await.agent().temperature(0.0).thinking(true);
    let error = agent.max_tokens(3).answer::<Capital>().ask(QUESTION).await.unwrap_err();
    let attempt = &error.record().unwrap().attempts[0];
    assert_eq!((error.kind(), &*attempt.text), (ErrorKind::CutOff, ""));
    assert_eq!((attempt.usage.thinking, attempt.usage.output), (3, 3));
}

#[tokio::test]
async fn a_model_that_does_not_reason_says_so() {
    let error = load(256).await.agent().thinking(true).prose().ask("Hi").await.unwrap_err();
    assert!(error.to_string().contains("needs a reasoning model"), "{error}");
}
