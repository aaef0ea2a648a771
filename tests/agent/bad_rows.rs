//! A pool gets past bad rows, and still stops on a provider that is down.

use std::ops::Range;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use typed_output::provider::{Fault, ProviderError};
use typed_output::testing::{Scripted, Step};
use typed_output::{Agent, Budget, ErrorKind, Review, Transcript};

fn rows(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|row| row.to_string())
}

/// Answers each row with its number, but for those in `bad`.
fn failing(bad: Range<usize>, fault: Fault, status: u16) -> (Scripted, Agent<usize>) {
    let mut error = ProviderError::new(fault, "no");
    error.status = Some(status);
    let script = Scripted::from_fn(move |request| match request.turn[0].text() {
        row if bad.contains(&row.parse().unwrap()) => Step::error(error.clone()),
        row => row.into(),
    });
    (script.clone(), script.model().agent().answer())
}

#[tokio::test]
async fn every_good_row_is_done_wherever_the_bad_ones_are() {
    for bad in [0..1, 100..140, 0..700, 1..999, 500..1000] {
        for (fault, status, concurrency) in [
            (Fault::Transient, 500, 1),
            (Fault::Transient, 500, 256),
            (Fault::Setup, 403, 8),
            (Fault::Setup, 200, 8),
        ] {
            let (script, agent) = failing(bad.clone(), fault, status);
            let outcomes = agent.pool(rows(1000)).concurrency(concurrency).await;
            for (row, outcome) in outcomes.iter().enumerate() {
                assert_eq!(
                    outcome.read(),
                    (!bad.contains(&row)).then_some(&row),
                    "{bad:?}, {status}"
                );
            }
            assert!(outcomes.len() == 1000 && script.requests().len() <= 1000);
        }
    }
}

#[tokio::test]
async fn a_stream_that_stops_ends_on_the_error_and_gives_back_what_never_began() {
    for (fault, status, most) in
        [(Fault::Transient, 500, 40), (Fault::Setup, 403, 40), (Fault::Setup, 401, 8)]
    {
        let (script, agent) = failing(5..usize::MAX, fault, status);
        let mut stream = agent.pool(rows(50_000)).stream();
        let outcomes: Vec<_> = stream.by_ref().collect().await;
        assert_eq!(
            outcomes.last().unwrap().error().unwrap().to_string(),
            stream.stopped().unwrap().to_string()
        );
        assert!(script.requests().len() <= 5 + most, "{}", script.requests().len());
        let mut all = Vec::from_iter(
            outcomes
                .iter()
                .map(|outcome| outcome.index)
                .chain(stream.into_unstarted().map(|item| item.index())),
        );
        all.sort_unstable();
        assert!(all.into_iter().eq(0..50_000));
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_that_hangs_stops_a_pool_with_a_time_budget() {
    let (script, budget) =
        (Scripted::from_fn(|_| Step::stalled("")), Budget::new().time(Duration::from_secs(9)));
    let outcomes = script.model().agent().budget(budget).prose().pool(rows(1000)).await;
    assert!(outcomes.stopped().is_some() && script.requests().len() < 50);
}

#[test]
fn a_pool_that_never_waits_still_lets_a_timeout_fire() {
    let (script, agent) = failing(0..0, Fault::Transient, 500);
    assert!(agent.pool(rows(10_000)).into_future().now_or_never().is_none());
    assert!((1..100).contains(&script.requests().len()));
}

#[tokio::test]
async fn a_pool_has_the_checks_of_a_call_and_a_refine_can_see_its_item() {
    let critic = Scripted::from_fn(|request| {
        let approved = !request.turn[0].text().contains("plum");
        serde_json::json!({ "objection": if approved { "" } else { "No plums." }, "approved": approved })
    });
    let agent = Scripted::from_fn(|request| {
        request.turn[0].text().split(' ').next_back().unwrap().replace("fig", "date")
    });
    let rows = vec![(7, "a pear"), (8, "a fig"), (9, "a plum"), (10, "a lime")];
    let outcomes = (agent.model().agent().retries(0).prose().pool(&rows))
        .refine_with_item(|fruit, item| {
            if item.input().contains(fruit) {
                Ok(())
            } else {
                Err(format!("not in row {}", item.key()))
            }
        })
        .refine_async(
            async |fruit: &String, _: &Transcript| {
                if fruit == "lime" { Err("too sour") } else { Ok(()) }
            },
        )
        .review(&critic.model().agent().answer::<Review>())
        .await;
    assert_eq!(outcomes.by_key("7").unwrap().read().unwrap(), "pear");
    let errors = outcomes
        .iter()
        .filter_map(|outcome| outcome.error())
        .inspect(|error| assert_eq!(error.kind(), ErrorKind::Invalid));
    assert_eq!(
        Vec::from_iter(errors.map(|error| error.issues().unwrap().to_string())),
        ["- not in row 8", "- No plums.", "- too sour"]
    );
}
