//! Pools against a loopback server that misbehaves. A binary of its own, since it measures its memory.

mod hardship;
mod server;

use std::time::Duration;

use futures_util::StreamExt;
use tokio::time::{self, timeout};
use typed_output::ErrorKind;
use typed_output::hosted::Retry;

use server::{Response, Server};

fn numbers(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|item| item.to_string())
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().expect("this system reports no resident size").physical_mem
}

fn is_hopeless(item: usize) -> bool {
    item % 10_000 == 9_999
}

fn unreliable(item: usize, earlier_tries: usize) -> Response {
    match (item % 500, earlier_tries) {
        _ if is_hopeless(item) => Response::Status(500),
        (1, 0) => Response::Limit(0.001),
        (2 | 102 | 202 | 302, 0) | (1, 1) => Response::Status(500),
        (3, 0) => Response::HangUp,
        (4, 0) => Response::BreakOff,
        _ if item < 200 => Response::Slow,
        _ => Response::Answer,
    }
}

#[tokio::test]
async fn each_of_100_000_items_has_one_outcome_in_flat_memory() {
    const ITEMS: usize = 100_000;
    const CONCURRENCY: usize = 16;
    let server = Server::start(ITEMS, unreliable);
    let agent = server.agent(Retry { first_wait: Duration::from_millis(1), ..Retry::default() });
    let mut stream = agent.pool(numbers(ITEMS)).concurrency(CONCURRENCY).stream();

    let mut outcomes = vec![0_u8; ITEMS];
    let mut sizes = Vec::new();
    for done in 1..=ITEMS {
        let next = timeout(Duration::from_mins(1), stream.next()).await.expect("the pool hangs");
        let outcome = next.expect("the pool ended early");
        outcomes[outcome.index] += 1;
        let expected = (!is_hopeless(outcome.index)).then_some(outcome.index);
        assert_eq!(outcome.read().map(|echo| echo.item), expected, "{outcome:?}");
        if done % 10_000 == 0 {
            sizes.push(resident_bytes());
        }
    }
    assert!(stream.next().await.is_none() && stream.stopped().is_none());
    assert!(outcomes.iter().all(|&count| count == 1));
    assert!((2..=CONCURRENCY).contains(&server.most_in_hand()), "{}", server.most_in_hand());

    for (item, requests) in server.requests().enumerate() {
        let succeeds = |&tries: &usize| {
            matches!(unreliable(item, tries - 1), Response::Answer | Response::Slow)
        };
        assert_eq!(requests, (1..4).find(succeeds).unwrap_or(4), "requests for item {item}");
    }

    // Keeping 24 bytes for each item would exceed this limit.
    let growth = sizes.iter().max().unwrap() - sizes[0];
    println!("resident bytes: {sizes:?}; most requests at once: {}", server.most_in_hand());
    assert!(growth < 2 << 20, "grew by {growth} bytes");
}

#[tokio::test]
async fn a_rate_limit_on_one_item_holds_back_all_the_others() {
    let server = Server::start(
        9,
        |item, _| if item == 0 { Response::Limit(50.0) } else { Response::Answer },
    );
    let agent = server.agent(Retry { attempts: 1, ..Retry::default() });
    let mut stream = agent.pool(numbers(9)).stream();
    let limited = stream.next().await.unwrap();
    assert_eq!(limited.error().unwrap().provider().unwrap().status, Some(429));

    assert!(timeout(Duration::from_millis(300), stream.next()).await.is_err());
    assert_eq!(server.requests().sum::<usize>(), 1);

    time::pause();
    time::advance(Duration::from_secs(50)).await;
    time::resume();
    let rest: Vec<_> = stream.map(|outcome| outcome.read().is_some()).collect().await;
    assert_eq!(rest, [true; 8]);
}

#[tokio::test]
async fn a_rate_limit_with_a_wait_of_zero_still_backs_off() {
    let server = Server::start(1, |_, _| Response::Limit(0.0));
    let agent = server.agent(Retry { first_wait: Duration::from_secs(20), ..Retry::default() });
    let mut pool = agent.pool(numbers(1)).into_future();
    while server.requests().sum::<usize>() == 0 {
        assert!(timeout(Duration::from_millis(10), &mut pool).await.is_err());
    }
    assert!(timeout(Duration::from_millis(300), &mut pool).await.is_err());
    assert_eq!(server.requests().sum::<usize>(), 1);
}

#[tokio::test]
async fn a_bad_key_stops_the_pool_after_one_request() {
    let server = Server::start(50, |_, _| Response::Status(401));
    let outcomes = server.agent(Retry::default()).pool(numbers(50)).await;
    assert_eq!(outcomes.stopped().unwrap().provider().unwrap().status, Some(401));
    assert_eq!((outcomes.len(), server.requests().sum::<usize>()), (50, 1));
    assert!(outcomes.iter().all(|outcome| outcome.error().unwrap().kind() == ErrorKind::Setup));
}
