//! What `fail_early` saves on the embedded model: the same seeded calls, streamed with it and without.

use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use futures_util::future::join_all;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use typed_output::{Model, Output, StreamEvent};

const CALLS: u64 = 16;

#[derive(Output)]
#[refine(|guest| guest.name.contains(' ') && !guest.secret.is_empty(), message = "give a first name, a surname and a secret")]
struct Guest {
    #[describe("Full name")]
    #[output(trim, len = 1..=30)]
    name: String,
    #[describe("What they are hiding, in a few words")]
    #[output(trim, len = ..=80)]
    secret: String,
}

#[derive(Output)]
struct Mystery {
    #[output(trim, len = 1..=40)]
    title: String,
    #[output(len = 4)]
    guests: Vec<Guest>,
}

static DECODED: AtomicUsize = AtomicUsize::new(0);

/// Adds up the batches that the provider logs, since an attempt that is stopped reports no usage.
struct Batches;

impl<S: Subscriber> Layer<S> for Batches {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "tokens" {
                DECODED.fetch_add(format!("{value:?}").parse().unwrap(), Ordering::Relaxed);
            }
        });
    }
}

/// Whether the call succeeded, and its attempts.
async fn call(model: &Model, seed: u64, fail_early: bool) -> (bool, usize) {
    let designer =
        model.agent().system("You design murder mysteries.").seed(seed).answer::<Mystery>();
    let mut stream = designer.ask("A country house in 1928.").stream().fail_early(fail_early);
    loop {
        match stream.next().await.unwrap() {
            Ok(StreamEvent::Done(reply)) => return (true, reply.record.attempts.len()),
            Err(error) => return (false, error.record().unwrap().attempts.len()),
            Ok(_) => {}
        }
    }
}

#[tokio::main]
async fn main() {
    tracing_subscriber::registry()
        .with(Batches)
        .with(Targets::new().with_target("output_llama::engine::cache", Level::TRACE))
        .init();
    println!(
        "| `fail_early` | Accepted, of {CALLS} | Attempts | Tokens decoded | Time |\n|---|---|---|---|---|"
    );
    for fail_early in [false, true] {
        let model = typed_output::connect(std::env::var("OUTPUT_MODEL").unwrap()).await.unwrap();
        let started = Instant::now();
        let calls = join_all((0..CALLS).map(|seed| call(&model, seed, fail_early))).await;
        let (accepted, attempts) = (
            calls.iter().filter(|call| call.0).count(),
            calls.iter().map(|call| call.1).sum::<usize>(),
        );
        println!(
            "| {fail_early} | {accepted} | {attempts} | {} | {:.1?} |",
            DECODED.swap(0, Ordering::Relaxed),
            started.elapsed()
        );
    }
}
