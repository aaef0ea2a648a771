use std::sync::Arc;

use tokio::sync::Mutex;
use typed_output::testing::{Scripted, Step};
use typed_output::{ErrorKind, Format, Issue, Origin, Output, Tool, Transcript};

use crate::search;

#[derive(Debug, Output)]
#[serde(rename_all = "camelCase")]
#[refine(async was_shown)]
struct Quote {
    exact_words: String,
}

async fn was_shown(quote: &Quote, transcript: &Transcript) -> Result<(), Issue> {
    tokio::task::yield_now().await;
    let found = transcript.iter().any(|(_, text)| text.contains(&quote.exact_words));
    if found { Ok(()) } else { Err(Issue::new("was never said").at("exact_words")) }
}

#[tokio::test]
async fn a_types_async_refine_corrects_like_any_other() {
    let script = Scripted::new([r#"{"exactWords":"snow"}"#, r#"{"exactWords":"rain"}"#]);
    let reply = script.model().agent().answer::<Quote>().ask("It will rain.").await.unwrap();
    assert_eq!(reply.record.attempts[0].issues.to_string(), "- exactWords: was never said");
    assert_eq!(reply.data.exact_words, "rain");
}

#[tokio::test]
async fn a_calls_async_refine_sees_what_the_model_had_seen() {
    let find = |text: &str| serde_json::json!({ "text": text });
    let script = Scripted::new([
        Step::text("First."),
        Step::call("search", find("a")).and_call("search", find("nothing")),
        Step::text("Too long."),
        Step::text("Short."),
    ]);
    let mut agent = script.model().agent().system("Be brief.").tool(search()).prose();
    agent.send("One.").await.unwrap();
    let latest = Arc::new(Mutex::new(Transcript::default()));
    let shared = latest.clone();
    let check = async move |text: &String, transcript: &Transcript| {
        *shared.lock().await = transcript.clone();
        if text.len() > 6 { Err("shorter") } else { Ok(()) }
    };
    assert_eq!(agent.ask("Two.").refine_async(check).await.unwrap().data, "Short.");
    let expected = [
        (Origin::System, "Be brief."),
        (Origin::System, "Searches"),
        (Origin::Input, "One."),
        (Origin::Reply, "First."),
        (Origin::Input, "Two."),
        (Origin::Tool("search".into()), "found a"),
        (Origin::FailedTool("search".into()), "no page matches"),
    ];
    assert_eq!(*latest.lock().await, expected.into_iter().collect());
}

#[tokio::test]
async fn a_format_takes_an_async_refine() {
    let even =
        Format::range(0..9).refine_async(
            async |n: &u8, _: &Transcript| if n.is_multiple_of(2) { Ok(()) } else { Err("odd") },
        );
    assert_eq!(
        Scripted::new(["1", "2"])
            .model()
            .agent()
            .answer_with(even)
            .ask("Pick.")
            .await
            .unwrap()
            .data,
        2
    );
}

#[tokio::test]
async fn an_async_refine_that_could_not_run_is_a_setup_error() {
    let model = Scripted::new(["[]"]).model();
    let inside = model.agent().answer::<Vec<(u8, Quote)>>().ask("Go.").await.unwrap_err();
    assert!(
        inside.kind() == ErrorKind::Setup
            && inside.to_string().contains("`Quote` has an async refine"),
        "{inside}"
    );
    let boxed = model.agent().answer::<Box<Quote>>().ask("Go.").await.unwrap_err();
    assert_eq!(boxed.to_string(), inside.to_string());
    let tool = Tool::new("t", "", async |quote: Quote| Ok::<_, String>(quote.exact_words));
    assert_eq!(
        model.agent().tool(tool).prose().ask("Go.").await.unwrap_err().kind(),
        ErrorKind::Setup
    );
}
