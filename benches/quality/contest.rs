//! Asks an agent about each text, and then llama-server, with the prompt and schema that the agent sent.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;
use typed_output::llama::Llama;
use typed_output::provider::{Capabilities, Events, Request};
use typed_output::{Agent, Model, Provider};

use crate::server::{Replies, Server};

pub struct Contest {
    pub model: Model,
    file: String,
    slots: String,
    sent: Arc<OnceLock<Prefix>>,
}

/// One side's answers. A call that failed has none.
pub struct Entry {
    pub name: &'static str,
    pub time: Duration,
    pub answers: Vec<Option<Value>>,
}

struct Prefix {
    system: String,
    schema: Value,
}

/// The embedded model, keeping the prefix of its first request.
struct Watched {
    llama: Llama,
    sent: Arc<OnceLock<Prefix>>,
}

impl Provider for Watched {
    fn name(&self) -> &str {
        self.llama.name()
    }

    fn capabilities(&self) -> Capabilities {
        self.llama.capabilities()
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        self.sent.get_or_init(|| Prefix {
            system: request.system.into(),
            schema: serde_json::from_str(request.format.unwrap().schema.get()).unwrap(),
        });
        self.llama.generate(request)
    }
}

impl Contest {
    pub async fn load(file: &str, slots: String) -> Self {
        let (llama, sent) = (Llama::builder(file).load().await.unwrap(), Arc::default());
        let model = Model::new(Watched { llama, sent: Arc::clone(&sent) });
        Self { model, file: file.into(), slots, sent }
    }

    pub async fn run<T>(&self, agent: Agent<T>, texts: &[String]) -> Vec<Entry>
    where
        T: Serialize + Send + Sync + 'static,
    {
        let started = Instant::now();
        let outcomes = agent.pool(texts).await;
        let time = started.elapsed();
        let answers = outcomes.iter().map(|it| serde_json::to_value(it.read()?).ok()).collect();
        let mut entries = vec![Entry { name: "typed-output", time, answers }];

        if let Some(Prefix { system, schema }) = self.sent.get()
            && !self.slots.is_empty()
        {
            let threads = std::thread::available_parallelism().unwrap().get();
            let server = Server::start(&self.file, &self.slots, threads).await;
            let Replies { time, answers, .. } = server.run(system, schema, texts).await;
            entries.push(Entry { name: "llama-server", time, answers });
        }
        entries
    }
}

impl Entry {
    /// Prints `score`, and the rate of the `right` rows.
    pub fn print(&self, score: &str, right: usize) {
        let Self { name, time, answers } = self;
        let failed = answers.iter().filter(|answer| answer.is_none()).count();
        println!(
            "  {name}: {score}; {right} of {} rows right and {failed} failed in {time:.1?}, {:.2} right a second",
            answers.len(),
            right as f64 / time.as_secs_f64(),
        );
    }
}
