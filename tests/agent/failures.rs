use futures_util::FutureExt;
use typed_output::provider::{Fault, ProviderError};
use typed_output::testing::{Scripted, Step};
use typed_output::{Error, ErrorKind, Format};

use crate::{GOOD, Mystery, NO_SUCH_GUEST};

/// Sends once after a good exchange, and checks that history survives the failure.
async fn failure(step: Step) -> (Error, usize) {
    let script =
        Scripted::from_fn(
            move |request| if request.history.is_empty() { GOOD.into() } else { step.clone() },
        );
    let mut agent = script.model().agent().answer::<Mystery>();
    agent.send("First.").await.unwrap();
    let before = agent.history().to_vec();
    let error = agent.send("Second.").await.unwrap_err();
    assert_eq!(agent.history(), before);
    (error, script.requests().len() - 1)
}

#[tokio::test]
async fn a_reply_that_is_always_wrong_makes_six_requests() {
    let (error, requests) = failure(NO_SUCH_GUEST.into()).await;
    assert_eq!((error.kind(), requests), (ErrorKind::Invalid, 6));
    assert_eq!(error.record().unwrap().attempts.len(), 6);
    assert_eq!(
        error.to_string(),
        "no valid reply in 6 attempts; the last had:\n- culprit_name: must be the exact name of a guest"
    );
}

#[tokio::test]
async fn retries_can_be_set() {
    let script = Scripted::from_fn(|_| NO_SUCH_GUEST);
    script.model().agent().retries(1).answer::<Mystery>().ask("Go.").await.unwrap_err();
    assert_eq!(script.requests().len(), 2);
}

#[tokio::test]
async fn prose_for_json_hints_that_the_server_ignores_schemas() {
    let (error, _) = failure("Looks fine".into()).await;
    assert!(error.to_string().contains("may be ignoring the schema"), "{error}");
}

#[tokio::test]
async fn a_cut_off_reply_fails_after_one_request_even_if_it_parses() {
    for text in [r#"{"guests":[{"name":"Ad"#, GOOD] {
        let (error, requests) = failure(Step::cut_off(text)).await;
        assert_eq!((error.kind(), requests), (ErrorKind::CutOff, 1));
        assert_eq!(error.to_string(), "the reply was cut off by the token limit");
    }
}

#[tokio::test]
async fn a_refusal_fails_after_one_request() {
    let (error, requests) = failure(Step::refused("policy")).await;
    assert_eq!(
        (error.kind(), requests, error.to_string().as_str()),
        (ErrorKind::Refused, 1, "the model refused: policy")
    );
}

#[tokio::test]
async fn a_provider_error_comes_through() {
    let (error, _) = failure(Step::error(ProviderError::new(Fault::Request, "too long"))).await;
    assert_eq!(
        (error.kind(), error.provider().unwrap().fault),
        (ErrorKind::Provider, Fault::Request)
    );
}

#[tokio::test]
async fn endless_blank_lines_are_stopped() {
    let (error, requests) =
        failure(Step::stalled(format!("{{\"hp\":7,{}", "\n".repeat(5000)))).await;
    assert_eq!((error.kind(), requests), (ErrorKind::CutOff, 1));
    assert!(error.to_string().contains("blank characters"), "{error}");
}

#[tokio::test]
async fn a_flood_of_brackets_is_not_sent_back() {
    let script = Scripted::new(["[".repeat(100_000), GOOD.into()]);
    script.model().agent().answer::<Mystery>().ask("Go.").await.unwrap();
    let messages = &script.requests()[1].messages;
    assert!(messages[1].text().len() < 5000);
    assert!(
        messages[2].text().contains("nested more than 128 levels")
            && !messages[2].text().contains("[[")
    );
}

#[tokio::test]
async fn a_dropped_call_leaves_history_unchanged() {
    let script = Scripted::new([NO_SUCH_GUEST.into(), Step::stalled("{"), GOOD.into()]);
    let mut agent = script.model().agent().answer::<Mystery>();
    assert!(agent.send("Dropped.").now_or_never().is_none());
    assert_eq!((script.requests().len(), agent.history().len()), (2, 0));
    agent.send("Next.").await.unwrap();
    assert_eq!(script.requests()[2].messages.len(), 1);
}

#[tokio::test]
async fn a_mistake_in_the_setup_fails_before_any_request() {
    let script = Scripted::new(["0"]);
    let nothing: [u8; 0] = [];
    let error = script
        .model()
        .agent()
        .answer_with(Format::range(0..nothing.len()))
        .ask("Pick.")
        .await
        .unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Setup, 0));
}

#[tokio::test]
async fn a_bad_model_name_says_what_is_accepted_and_repeats_no_secret() {
    for name in ["gpt", "compatible:no-url", "compatible:http://me:hunter2@127.0.0.1/v1"] {
        let error = typed_output::connect(name).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Setup);
        assert!(
            error.to_string().contains("compatible:NAME@URL")
                && !error.to_string().contains("hunter2"),
            "{error}"
        );
    }
}
