//! What a value with tight rules costs on the embedded model: 16 seeded, streamed calls for each type.
//!
//! `scripts/bench fail_early` runs it on release 0.1 and on this checkout. `TYPES` picks some of
//! the types, and `RECORDS=1` prints each call's record.

mod types;

use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use futures_util::future::join_all;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use typed_output::{Model, Output, Plain, Record, StreamEvent};

const CALLS: u64 = 16;

static DECODED: AtomicUsize = AtomicUsize::new(0);

/// Adds up the batches that the provider logs: every token that went through the model, read or written.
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

async fn call<T>(model: &Model, seed: u64, [system, input]: [&str; 2]) -> Record
where
    T: Output<Kind = Plain> + Send + Sync + 'static,
{
    let writer = model.agent().system(system).seed(seed).answer::<T>();
    let mut stream = writer.ask(input).stream();
    loop {
        match stream.next().await.unwrap() {
            Ok(StreamEvent::Done(reply)) => return reply.record,
            Err(error) => return error.record().unwrap().clone(),
            Ok(_) => {}
        }
    }
}

async fn row<T: Output<Kind = Plain> + Send + Sync + 'static>(name: &str, prompt: [&str; 2]) {
    if std::env::var("TYPES").is_ok_and(|names| !names.contains(name)) {
        return;
    }
    let model = typed_output::connect(std::env::var("OUTPUT_MODEL").unwrap()).await.unwrap();
    let started = Instant::now();
    let records = join_all((0..CALLS).map(|seed| call::<T>(&model, seed, prompt))).await;
    let (time, decoded) = (started.elapsed(), DECODED.swap(0, Ordering::Relaxed));
    if std::env::var("RECORDS").is_ok() {
        records.iter().for_each(|record| println!("{record}"));
    }
    let accepted = records.iter().filter(|record| record.error.is_none()).count();
    let attempts: usize = records.iter().map(|record| record.attempts.len()).sum();
    let written: u64 = records.iter().map(|record| record.usage().output).sum();
    let [written, decoded] = [written as f64, decoded as f64].map(|all| all / accepted as f64);
    println!("| {name} | {accepted} | {attempts} | {written:.0} | {decoded:.0} | {time:.1?} |");
}

#[tokio::main]
async fn main() {
    let batches = Targets::new().with_target("output_llama", Level::TRACE);
    tracing_subscriber::registry().with(Batches).with(batches).init();
    println!(
        "| Type | Accepted, of {CALLS} | Attempts | Written for each | Decoded for each | Time |"
    );
    row::<types::Mystery>("Mystery", ["You design murder mysteries.", "A country house in 1928."])
        .await;
    row::<types::Party>(
        "Party",
        ["You design fantasy games.", "A party for a dungeon under the sea."],
    )
    .await;
    row::<types::Advert>("Advert", ["You write adverts.", "Invent a gadget for gardeners."]).await;
}
