use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use typed_output::provider::{Event, Events, Fault, Finish, ProviderError, Request, Stop};
use typed_output::testing::{Scripted, Step};
use typed_output::{Agent, ErrorKind, Format, Message, Model, Provider, Usage};

use crate::{GOOD, Mystery, search};

const USAGE: Usage = Usage { input: 10, cached: 8, cache_writes: 0, output: 1, thinking: 0 };

/// Answers each input with itself, or fails as the input says.
fn echo() -> (Scripted, Agent<u32>) {
    let script = Scripted::from_fn(|request| match request.turn[0].text() {
        "quota" => Step::error(ProviderError::new(Fault::Quota, "no credit")),
        "long" => Step::error(ProviderError::new(Fault::Request, "too long")),
        "down" => Step::error(ProviderError::new(Fault::Transient, "no reply")),
        "stall" => Step::stalled("1"),
        text => Step::text(text).usage(USAGE),
    });
    let agent = script.model().agent().retries(1).answer_with(Format::range(0..=1000));
    (script, agent)
}

/// Takes as many seconds as the input says, twice: to start its reply, and to finish it.
#[derive(Default)]
struct Slow(std::sync::Arc<Mutex<Vec<String>>>);

impl Provider for Slow {
    fn name(&self) -> &str {
        "slow"
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        let text = request.turn[0].text();
        self.0.lock().unwrap().push(format!("ask {text}"));
        let events = [
            ("begin", Event::Text(text.into())),
            ("end", Event::Finish(Finish::new(Stop::Done, USAGE))),
        ];
        let step = move |(name, event)| async move {
            tokio::time::sleep(Duration::from_secs(text.parse().unwrap())).await;
            self.0.lock().unwrap().push(format!("{name} {text}"));
            Ok(event)
        };
        stream::iter(events).then(step).boxed()
    }
}

#[tokio::test]
async fn one_items_failure_never_ends_the_others() {
    let (_, agent) = echo();
    let mut seen = Vec::new();
    let fragile = |&n: &u32| if n == 13 { panic!("unlucky") } else { Ok::<_, String>(()) };
    let outcomes = agent
        .pool(["1", "x", "long", "13", "5"])
        .refine(fragile)
        .progress(|p| seen.push((p.done, p.failed, p.total)))
        .await;
    assert_eq!(
        Vec::from_iter(outcomes.iter().map(|outcome| outcome.read())),
        [Some(&1), None, None, None, Some(&5)]
    );
    let kinds: Vec<_> =
        outcomes.iter().filter_map(|outcome| Some(outcome.error()?.kind())).collect();
    assert_eq!(kinds, [ErrorKind::Invalid, ErrorKind::Provider, ErrorKind::Panicked]);
    assert_eq!((outcomes.usage().input, outcomes.by_key("4").unwrap().read()), (40, Some(&5)));
    assert_eq!((seen.len(), seen[4]), (5, (5, 3, Some(5))));
    assert!(outcomes.stopped().is_none());
}

#[tokio::test(start_paused = true)]
async fn the_first_reply_begins_before_the_rest_fan_out_and_outcomes_keep_input_order() {
    let slow = Slow::default();
    let log = slow.0.clone();
    let agent = Model::new(slow).agent().answer::<u8>();
    let outcomes = agent.pool(["9", "1", "2"]).concurrency(2).await;
    assert_eq!(
        *log.lock().unwrap(),
        ["ask 9", "begin 9", "ask 1", "begin 1", "end 1", "ask 2", "begin 2", "end 2", "end 9"]
    );
    assert_eq!(Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.read())), [&9, &1, &2]);
    let finished: Vec<_> =
        agent.pool(["9", "1", "2"]).stream().map(|outcome| outcome.index).collect().await;
    assert_eq!(finished, [1, 2, 0]);
}

#[tokio::test]
async fn a_failure_that_dooms_all_stops_the_pool_and_keeps_what_finished() {
    let (script, agent) = echo();
    let outcomes = agent.pool(["1", "quota", "3", "4"]).concurrency(1).await;
    assert_eq!((outcomes.len(), outcomes[0].read(), script.requests().len()), (4, Some(&1), 2));
    assert_eq!(outcomes.stopped().unwrap().to_string(), "no credit");
    assert_eq!(
        (outcomes[3].error().unwrap().to_string().as_str(), outcomes[3].record()),
        ("no credit", None)
    );
}

#[tokio::test]
async fn a_provider_that_stays_down_stops_an_endless_stream() {
    let (_, agent) = echo();
    let mut stream = agent.pool(std::iter::repeat("down")).concurrency(1).stream();
    assert_eq!(stream.by_ref().count().await, 32);
    assert!(stream.stopped().is_some());
}

#[tokio::test]
async fn duplicate_keys_are_an_error_before_anything_is_spent() {
    let (script, agent) = echo();
    let outcomes = agent.pool([("a", "1"), ("b", "2"), ("a", "3")]).await;
    assert_eq!(
        outcomes.stopped().unwrap().to_string(),
        r#"two items of the pool have the key "a""#
    );
    assert_eq!((outcomes.len(), script.requests().len()), (3, 0));
    let streamed: Vec<_> = agent.pool([("a", "1"), ("a", "3")]).stream().collect().await;
    assert_eq!(
        (streamed[0].read(), streamed[1].error().unwrap().kind()),
        (Some(&1), ErrorKind::Setup)
    );
}

#[tokio::test]
async fn a_stream_takes_an_item_only_when_there_is_room() {
    let (_, agent) = echo();
    let taken = AtomicUsize::new(0);
    let endless = std::iter::repeat("stall").inspect(|_| _ = taken.fetch_add(1, Ordering::Relaxed));
    assert!(agent.pool(endless).concurrency(5).stream().next().now_or_never().is_none());
    assert_eq!(taken.into_inner(), 5);
}

#[tokio::test]
async fn each_fork_has_the_spine_and_its_own_item_alone() {
    let script = Scripted::from_fn(|request| match request.turn {
        [input] => Step::call("search", serde_json::json!({ "text": input.text() })),
        _ => Step::call("mystery", GOOD),
    });
    let mut agent = script.model().agent().tool(search()).terminal::<Mystery>();
    agent.send("spine").await.unwrap();
    let outcomes = agent.pool(["alpha", "beta"]).await;
    assert!(outcomes.iter().all(|outcome| outcome.read().is_some()));
    for request in &script.requests()[2..] {
        let text = format!("{:?}", request.messages);
        assert!(
            request.messages.starts_with(&agent.history())
                && text.contains("alpha") != text.contains("beta"),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_fork_or_a_child_starts_from_a_history_and_leaves_it_alone() {
    let script = Scripted::new(["Once.", "Twice.", "7"]);
    let mut teller = script.model().agent().system("Tell.").prose();
    teller.send("Begin.").await.unwrap();
    let mut fork = teller.fork();
    fork.send("Go on.").await.unwrap();
    assert_eq!((teller.history().len(), fork.history().len()), (2, 4));

    assert_eq!(
        script.model().agent().parent(&teller).answer::<u8>().ask("Rate.").await.unwrap().data,
        7
    );
    let request = &script.requests()[2];
    assert!(request.system.starts_with("Tell.\n\n"));
    assert_eq!(
        request.messages,
        [Message::user("Begin."), Message::assistant("Once."), Message::user("Rate.")]
    );
}
