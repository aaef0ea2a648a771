//! Many requests at once, against servers that limit their rate.

use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::json;
use typed_output::hosted::Retry;
use typed_output::provider::Fault;

use crate::server::{Response, Server};
use crate::{City, PARIS, model};

const ROWS: usize = 600;
const ALLOWED: u32 = 20;
const WINDOW: Duration = Duration::from_millis(200);

/// Takes a request, or says how long it must wait.
type Limiter = Box<dyn FnMut(Instant) -> Option<Duration> + Send>;

fn fixed_window() -> Limiter {
    let (mut ends, mut used) = (Instant::now(), 0);
    Box::new(move |now| {
        if now >= ends {
            (ends, used) = (now + WINDOW, 0);
        }
        used += 1;
        (used > ALLOWED).then(|| ends - now)
    })
}

fn token_bucket() -> Limiter {
    let mut full_at = Instant::now();
    Box::new(move |now| {
        let next = full_at.max(now) + WINDOW / ALLOWED;
        let wait = (next - now).checked_sub(WINDOW);
        full_at = if wait.is_none() { next } else { full_at };
        wait
    })
}

fn refusal(wait: Option<Duration>) -> Response {
    let response = Response::json(429, json!({"error": {"message": "Slow down."}}));
    match wait {
        Some(wait) => response.header("retry-after-ms", &(wait.as_millis() + 1).to_string()),
        None => response,
    }
}

async fn assert_finds_the_rate(mut limiter: Limiter, names_the_wait: bool, concurrency: usize) {
    let server = Server::answering(move |_| match limiter(Instant::now()) {
        Some(wait) => refusal(names_the_wait.then_some(wait)),
        None => Response::says(PARIS),
    });
    let server = server.await;
    let agent = model(server.provider().retry(Retry::default())).agent().answer::<City>();
    let started = Instant::now();
    let outcomes = agent.pool((0..ROWS).map(|row| row.to_string())).concurrency(concurrency).await;

    let failed = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.error()));
    assert!(failed.is_empty(), "{} failed, the first with {}", failed.len(), failed[0]);
    let (wasted, time) = (server.received().len() - ROWS, started.elapsed());
    println!(
        "concurrency {concurrency}, wait named: {names_the_wait}: {wasted} refused, {time:.1?}"
    );
    // The first burst is sent before anything is known of the limit.
    assert!(wasted < concurrency + ROWS / 4, "{wasted} requests were refused");
}

#[tokio::test]
async fn a_pool_finds_the_rate_of_a_fixed_window() {
    let cases = [(true, 64), (true, 256), (false, 64), (false, 256)];
    join_all(cases.map(|(named, at_once)| assert_finds_the_rate(fixed_window(), named, at_once)))
        .await;
}

#[tokio::test]
async fn a_pool_finds_the_rate_of_a_token_bucket() {
    let cases = [(true, 64), (true, 256), (false, 64), (false, 256)];
    join_all(cases.map(|(named, at_once)| assert_finds_the_rate(token_bucket(), named, at_once)))
        .await;
}

#[tokio::test]
async fn a_server_that_refuses_everything_gets_no_extra_tries() {
    let server = Server::start([refusal(Some(Duration::from_millis(20)))]).await;
    let agent = model(server.provider().retry(Retry::default())).agent().prose();
    for result in join_all((0..32).map(|_| agent.ask("Hi.").into_future())).await {
        let error = result.unwrap_err().provider().unwrap().clone();
        assert_eq!((error.fault, error.status), (Fault::RateLimit, Some(429)));
    }
    assert_eq!(server.received().len(), 32 * 4);
}

#[tokio::test]
async fn a_row_that_is_always_refused_fails_alone() {
    let server =
        Server::answering(|request| match request.body.to_string().contains("Too large") {
            true => refusal(Some(Duration::from_millis(5))),
            false => Response::says(PARIS),
        });
    let server = server.await;
    let agent = model(server.provider().retry(Retry::default())).agent().answer::<City>();
    let rows = (0..200).map(|row| if row == 5 { "Too large" } else { "A city?" });
    let outcomes = agent.pool(rows).await;
    let failed = outcomes.iter().filter(|outcome| outcome.error().is_some());
    assert_eq!(Vec::from_iter(failed.map(|outcome| outcome.index)), [5]);
    assert!(server.received().len() <= 199 + 12);
}

#[tokio::test]
async fn many_rows_that_are_always_refused_hold_up_no_other() {
    let server = Server::answering(|request| match request.body.to_string().contains("Unwanted") {
        true => refusal(None),
        false => Response::says(PARIS),
    });
    let server = server.await;
    let retry = Retry { total_wait: Duration::from_secs(2), ..crate::tries(4) };
    let provider = server.provider().retry(retry).total_timeout(Duration::from_secs(20));
    let rows = (0..ROWS).map(|row| if row % 20 == 5 { "Unwanted" } else { "A city?" });
    let outcomes = model(provider).agent().answer::<City>().pool(rows).concurrency(64).await;
    for outcome in &outcomes {
        assert_eq!(outcome.error().is_some(), outcome.index % 20 == 5, "{:?}", outcome.error());
    }
}

#[tokio::test]
async fn a_request_that_is_too_large_for_the_limit_is_not_sent_again() {
    let message = "Request too large for tiny on tokens per min (TPM): Limit 30, Requested 40.";
    let error = json!({"error": {"message": message, "code": "rate_limit_exceeded"}});
    let server = Server::start([Response::json(429, error)]).await;
    assert_eq!(
        crate::failure(server.provider().retry(crate::tries(4))).await.fault,
        Fault::Request
    );
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn a_waiting_call_that_is_not_polled_blocks_no_other() {
    let script = [Response::says(PARIS), refusal(Some(WINDOW)), Response::says(PARIS)];
    let server = Server::start(script).await;
    let agent = model(server.provider()).agent().answer::<City>();
    agent.ask("A city?").await.unwrap();
    agent.ask("A city?").await.unwrap_err();

    let mut forgotten = Box::pin(agent.ask("First?").into_future());
    assert!(forgotten.as_mut().now_or_never().is_none());
    let second = tokio::time::timeout(Duration::from_mins(1), agent.ask("Second?")).await;
    second.expect("the second call hangs").unwrap();
}
