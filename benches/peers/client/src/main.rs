//! Client CPU for one typed call on loopback: typed-output, rstructor, rig, and bare reqwest with serde.

mod server;

use std::time::Duration;

use cpu_time::ThreadTime;
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, TryStreamExt};
use rig::providers::openai::OpenAIConfig;
use rstructor::{Instructor, LLMClient, OpenAIClient, StreamedObject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use typed_output::{Agent, Output, StreamEvent};

const PROMPT: &str = "A country house in 1928.";
const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize, JsonSchema, Instructor, Output)]
struct Guest {
    #[output(trim, len = 1..=40)]
    name: String,
    role: String,
    secret: String,
    #[output(range = 18..=99)]
    age: u8,
}

#[derive(Serialize, Deserialize, JsonSchema, Instructor, Output)]
struct Mystery {
    #[output(trim, len = 1..=80)]
    title: String,
    guests: Vec<Guest>,
    culprit_name: String,
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(alias = "delta")]
    message: Content,
}

#[derive(Deserialize)]
struct Content {
    #[serde(default)]
    content: String,
}

/// The floor: no schema, no checks, no timeouts, and the whole body split at once.
async fn bare(client: &reqwest::Client, url: &str, stream: bool) -> Mystery {
    let body = json!({ "model": "m", "messages": [{ "role": "user", "content": PROMPT }], "stream": stream });
    let reply =
        client.post(url).bearer_auth("k").json(&body).send().await.unwrap().bytes().await.unwrap();
    let content = |json: &str| {
        serde_json::from_str::<Completion>(json).unwrap().choices.swap_remove(0).message.content
    };
    let reply = str::from_utf8(&reply).unwrap();
    let text = match stream {
        true => reply
            .lines()
            .filter_map(|line| line.strip_prefix("data: "))
            .filter(|data| *data != "[DONE]")
            .map(content)
            .collect(),
        false => content(reply),
    };
    serde_json::from_str(&text).unwrap()
}

/// Looks at the partial value after every delta that changes it.
async fn watch(agent: &Agent<Mystery>) -> Mystery {
    let mut stream = agent.ask(PROMPT).stream();
    loop {
        match stream.next().await.unwrap().unwrap() {
            StreamEvent::Partial(partial) | StreamEvent::Item { partial, .. } => {
                let newest = partial.guests.as_ref().and_then(|guests| guests.current.as_ref());
                std::hint::black_box(newest.and_then(|guest| guest.secret.as_deref()));
            }
            StreamEvent::Done(reply) => return reply.data,
            _ => {}
        }
    }
}

type Rival<'a> = &'a dyn Fn() -> LocalBoxFuture<'a, Mystery>;

/// The median CPU time of this thread, which runs the whole client, for one call of each rival.
async fn race(rivals: &[Rival<'_>], guests: usize) -> Vec<Duration> {
    let mut times = vec![Vec::new(); rivals.len()];
    for _ in 0..ROUNDS {
        for (rival, times) in rivals.iter().zip(&mut times) {
            // One call of several seconds is measure enough.
            if times.first().is_some_and(|&first| first > Duration::from_secs(1)) {
                continue;
            }
            let (started, mut calls) = (ThreadTime::now(), 0);
            while started.elapsed() < ROUND {
                assert_eq!(rival().await.guests.len(), guests);
                calls += 1;
            }
            times.push(started.elapsed() / calls);
        }
    }
    let median = |mut times: Vec<Duration>| {
        times.sort();
        times[times.len() / 2]
    };
    times.into_iter().map(median).collect()
}

async fn compare(guests: usize, table: Table) {
    let delta = (table != Table::Whole).then_some(4);
    let guest = |i| {
        Guest {
        name: format!("Ada Thorne the {i}th"),
        role: "An old friend of the family, lately out of money".into(),
        secret: "She was in the library at midnight, and burned a letter that she had carried since the war. Nobody saw her leave by the terrace.".into(),
        age: 52,
    }
    };
    let mystery = Mystery {
        title: "The Last Train".into(),
        guests: (0..guests).map(guest).collect(),
        culprit_name: "Ada".into(),
    };
    let answer = serde_json::to_string(&mystery).unwrap();
    let url = server::start(&answer, delta.unwrap_or(answer.len())).unwrap();

    let agent = typed_output::connect(format!("compatible:m@{url}"))
        .await
        .unwrap()
        .agent()
        .answer::<Mystery>();
    let rstructor = OpenAIClient::new("k").unwrap().base_url(&url);
    let rig = rig::agent::AgentBuilder::new(
        OpenAIConfig::new("k").with_base_url(&url).client().chat("m"),
    )
    .build();
    let (client, endpoint) = (reqwest::Client::new(), format!("{url}/chat/completions"));

    let ours = || async { agent.ask(PROMPT).await.unwrap().data }.boxed_local();
    let floor = || bare(&client, &endpoint, delta.is_some()).boxed_local();
    let rstructor_whole = || async { rstructor.materialize(PROMPT).await.unwrap() }.boxed_local();
    let complete = async |_, item| {
        Ok(if let StreamedObject::Complete(value) = item { Some(value) } else { None })
    };
    let rstructor_streamed = || {
        async {
            rstructor.materialize_stream(PROMPT).try_fold(None, complete).await.unwrap().unwrap()
        }
        .boxed_local()
    };
    let rig_whole = || async { rig.prompt_typed(PROMPT).await.unwrap().output }.boxed_local();
    let watching = || watch(&agent).boxed_local();
    let times = match (table, guests) {
        (Table::Whole, _) => race(&[&ours, &floor, &rstructor_whole, &rig_whole], guests).await,
        (Table::Streamed, _) => race(&[&ours, &floor], guests).await,
        // rstructor's time is quadratic, so 1 MB would take it over ten minutes.
        (Table::Partials, 1000..) => race(&[&watching], guests).await,
        (Table::Partials, _) => race(&[&watching, &rstructor_streamed], guests).await,
    };

    let ratio =
        |time: &Duration| format!(" {time:.1?} ({:.2}x) |", time.div_duration_f64(times[0]));
    println!(
        "| {:.1} KB | {:.1?} |{}",
        answer.len() as f64 / 1000.0,
        times[0],
        String::from_iter(times[1..].iter().map(ratio))
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Streamed,
    Whole,
    Partials,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let tables: [(_, _, &[usize]); 3] = [
        (Table::Streamed, "In 4-byte deltas | typed-output | Bare reqwest + serde", &[4, 420]),
        (
            Table::Whole,
            "In one piece | typed-output | Bare reqwest + serde | rstructor | rig",
            &[4, 420],
        ),
        (Table::Partials, "With partial values | typed-output | rstructor", &[4, 420, 4200]),
    ];
    for (table, heading, sizes) in tables {
        println!("\n| {heading} |");
        for &guests in sizes {
            compare(guests, table).await;
        }
    }
}
