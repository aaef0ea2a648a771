//! Our side: a pool on a freshly loaded model.

use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::{Layer, prelude::*};
use typed_output::llama::Llama;
use typed_output::{Format, Model};

use crate::workloads::Workload;
use crate::{MAX_TOKENS, Run, setting};

static FED: AtomicU64 = AtomicU64::new(0);

/// Adds up the sizes of the batches that the provider logs, and shows which kernels llama.cpp has.
struct Listener;

impl<S: Subscriber> Layer<S> for Listener {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let value = format!("{value:?}");
            if field.name() == "tokens" {
                FED.fetch_add(value.parse().unwrap(), Ordering::Relaxed);
            } else if value.starts_with("CPU :") {
                println!("Our kernels: {value}");
            }
        });
    }
}

pub fn listen() {
    let targets = [("output_llama::engine::cache", Level::TRACE), ("llama.cpp", Level::INFO)];
    tracing_subscriber::registry().with(Listener).with(Targets::from_iter(targets)).init();
}

#[derive(Clone, Copy, PartialEq)]
pub enum Options {
    /// What the server is given: the workload's prompt as it is, and one attempt.
    Same,
    /// The schema is added to the prompt, and a rejected answer is corrected.
    Default,
}

pub async fn run(workload: &Workload, threads: usize, options: Options) -> Run {
    let llama = Llama::builder(setting("POOL_MODEL")).threads(threads);
    let model =
        Model::new(llama.schema_in_prompt(options == Options::Default).load().await.unwrap());
    FED.store(0, Ordering::Relaxed);

    let started = Instant::now();
    let agent = model.agent().system(&workload.system).temperature(0.0).max_tokens(MAX_TOKENS);
    let agent = if options == Options::Default { agent } else { agent.retries(0) };
    let agent = agent.answer_with(Format::from_schema(workload.schema.clone()).unwrap());
    let outcomes = agent.pool(&workload.items).await;
    Run {
        time: started.elapsed(),
        fed: FED.load(Ordering::Relaxed),
        answers: outcomes.iter().map(|outcome| outcome.read().cloned()).collect(),
        corrections: outcomes.iter().flat_map(|o| o.record()).map(|r| r.attempts.len() - 1).sum(),
    }
}
