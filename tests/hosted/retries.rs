//! What is sent again, and what is not.

use std::time::Duration;

use futures_util::future::join;
use serde_json::json;
use typed_output::Model;
use typed_output::hosted::Retry;
use typed_output::provider::Fault;

use crate::server::{Response, Server, Then, text};
use crate::{City, PARIS, failure, model, tries};

fn refusal(status: u16, code: &str) -> Response {
    Response::json(status, json!({"error": {"message": "No.", "code": code}}))
}

#[tokio::test]
async fn transient_failures_are_retried_and_partial_text_is_forgotten() {
    let broken = Response::stream(text(r#"{"name":"Ro"#)).then(Then::Disconnect);
    let script = [refusal(503, "busy"), broken, refusal(429, "slow_down"), Response::says(PARIS)];
    let server = Server::start(script).await;
    let agent = model(server.provider().retry(tries(4))).agent().answer::<City>();
    let reply = agent.ask("A city?").await.unwrap();

    assert_eq!((&*reply.text, reply.record.attempts.len()), (PARIS, 1));
    assert_eq!(server.received()[0].body, server.received()[3].body);
}

#[tokio::test]
async fn only_what_may_pass_is_retried() {
    for (response, requests) in [
        (refusal(500, "server_error"), 3),
        (refusal(429, "rate_limit_exceeded"), 3),
        (refusal(429, "insufficient_quota"), 1),
        (refusal(400, "context_length_exceeded"), 1),
        (refusal(200, "context_length_exceeded"), 1),
        (refusal(401, "invalid_api_key"), 1),
    ] {
        let server = Server::start([response]).await;
        let error = failure(server.provider().retry(tries(3))).await;
        assert_eq!(server.received().len(), requests, "{error}");
    }
}

#[tokio::test]
async fn a_long_wait_in_any_form_is_an_error_that_carries_it() {
    let hour = Duration::from_hours(1);
    for (name, value, wait) in [
        ("retry-after", "3600", hour),
        ("retry-after-ms", "3600000", hour),
        ("retry-after", "Sat, 02 Jan 2027 11:00:00 GMT", hour),
        ("retry-after", "1e300", Duration::MAX),
    ] {
        let limited = refusal(429, "slow_down").header("date", "Sat, 02 Jan 2027 10:00:00 GMT");
        let server = Server::start([limited.header(name, value), Response::says(PARIS)]).await;
        let agent = model(server.provider().retry(Retry::default())).agent().answer::<City>();

        let error = agent.ask("A city?").await.unwrap_err();
        assert_eq!(error.provider().unwrap().retry_after, Some(wait));
        agent.ask("A city?").await.expect("the provider stays usable");
    }
}

#[tokio::test]
async fn waits_add_up_to_the_limit() {
    let server = Server::start([refusal(503, "busy").header("retry-after-ms", "10")]).await;
    let retry = Retry { total_wait: Duration::from_millis(25), ..tries(100) };
    failure(server.provider().retry(retry)).await;
    assert_eq!(server.received().len(), 3);
}

#[tokio::test]
async fn a_rate_limit_holds_back_every_clone() {
    let limited = refusal(429, "slow_down").header("retry-after", "50");
    let server = Server::start([limited, Response::says(PARIS)]).await;
    let provider = server.provider().total_timeout(Duration::from_secs(20)).build().unwrap();
    let [first, second] = [(); 2].map(|()| Model::new(provider.clone()).agent().answer::<City>());
    first.ask("A city?").await.unwrap_err();

    // The pause outlasts the time that a call has, so both fail without being sent.
    let (one, other) =
        join(first.ask("One?").into_future(), second.ask("Two?").into_future()).await;
    for error in [one.unwrap_err(), other.unwrap_err()] {
        assert_eq!(error.provider().unwrap().fault, Fault::RateLimit);
    }
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn the_longest_durations_mean_no_limit() {
    let server = Server::start([Response::says(PARIS).byte_by_byte()]).await;
    let never = Duration::MAX;
    let provider =
        server.provider().connect_timeout(never).idle_timeout(never).total_timeout(never);
    model(provider).agent().answer::<City>().ask("A city?").await.unwrap();

    let server = Server::start([refusal(429, "slow_down")]).await;
    let retry = Retry { attempts: u32::MAX, first_wait: never, total_wait: never };
    assert_eq!(failure(server.provider().retry(retry)).await.fault, Fault::RateLimit);
}
