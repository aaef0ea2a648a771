//! A pool on the embedded model against llama-server, with the same file, threads and schema.
//!
//! `scripts/bench pool` runs it. Each run starts with an empty cache, and loading is not timed.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `POOL_MODEL`, `LLAMA_SERVER` | The GGUF file and the llama-server program |
//! | `POOL_WORKLOADS` | Which to run. `classify:32` is the first 32 items |
//! | `POOL_SLOTS` | The server's slot counts to try. `16u` has a unified KV cache. Empty for no server |

mod embedded;
#[path = "../support/server.rs"]
mod server;
mod workloads;

use std::time::Duration;

use serde_json::Value;

use embedded::Options;
use server::{MAX_TOKENS, Replies, Server};
use workloads::Workload;

const WORKLOADS: &str = "classify triage orders handbook single";

struct Run {
    time: Duration,
    /// The tokens that went through the model.
    fed: u64,
    answers: Vec<Option<Value>>,
    corrections: usize,
}

impl Run {
    /// Answers a second. An item that failed takes time and does not count.
    fn rate(&self) -> f64 {
        self.answers.iter().flatten().count() as f64 / self.time.as_secs_f64()
    }

    fn token_rate(&self) -> f64 {
        self.fed as f64 / self.time.as_secs_f64()
    }

    fn print(&self, name: &str, workload: &Workload) {
        let answered = self.answers.iter().flatten().count();
        print!("  {name:<18} {:6.2} items/s, {answered} answered", self.rate());
        print!(" with {} corrections in {:.1?}", self.corrections, self.time);
        print!(", {} tokens fed at {:.0}/s", self.fed, self.token_rate());
        let is_right = |(answer, gold): &(&Option<Value>, &String)| {
            answer.as_ref().is_some_and(|answer| answer["topic"] == **gold)
        };
        match self.answers.iter().zip(&workload.gold).filter(is_right).count() {
            _ if workload.gold.is_empty() => println!(),
            right => println!(", {right} filed correctly"),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let names = std::env::var("POOL_WORKLOADS").unwrap_or_else(|_| WORKLOADS.into());
    let layouts = std::env::var("POOL_SLOTS").ok();
    let has_peer = layouts.as_deref() != Some("");
    let threads = std::thread::available_parallelism().unwrap().get();
    let model = setting("POOL_MODEL");
    embedded::listen();

    for name in names.split_whitespace() {
        let workload = match name.split_once(':') {
            Some((name, count)) => workloads::named(name).first(count.parse().unwrap()),
            None => workloads::named(name),
        };
        let ours = embedded::run(&workload, threads, Options::Same).await;
        println!("{name}, {} items, {threads} threads", workload.items.len());
        ours.print("typed-output", &workload);
        let defaults = embedded::run(&workload, threads, Options::Default).await;
        defaults.print("default options", &workload);
        if !has_peer {
            continue;
        }
        let prefill = Server::start(&model, "1", threads).await.prefill_rate().await;
        let mut best = 0.0f64;
        for layout in layouts.as_deref().unwrap_or(slots_to_try(name)).split_whitespace() {
            let server = Server::start(&model, layout, threads).await;
            let Replies { time, fed, answers } =
                server.run(&workload.system, &workload.schema, &workload.items).await;
            let theirs = Run { time, fed, answers, corrections: 0 };
            theirs.print(&format!("llama-server, {layout}"), &workload);
            best = best.max(theirs.rate());
        }
        println!(
            "  {:.2}x the server's best ({:.2}x with default options), at {:.0}% of a raw prefill of {prefill:.0} tokens/s",
            ours.rate() / best,
            defaults.rate() / best,
            100.0 * ours.token_rate() / prefill,
        );
    }
}

/// Each slot decodes the spine for itself, so the longer that is, the fewer slots pay.
fn slots_to_try(workload: &str) -> &'static str {
    match workload {
        "single" => "1",
        "handbook" => "1 2",
        "orders" => "4 8 12 16 24",
        "classify" => "1 4 4u 8",
        _ => "4 8 8u 16 32",
    }
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run `scripts/bench pool`"))
}
