//! Passes one request to the provider, and notes its events.

use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, stream};
use typed_output::llama::Llama;
use typed_output::provider::{Capabilities, Event, Events, Finish, Request, Resume, Stop};
use typed_output::{AgentBuilder, Model, Provider, Usage};

use crate::support::model_path;

/// The events of one reply.
#[derive(Debug, Default, PartialEq)]
pub struct Heard {
    /// Of its text, or of its arguments.
    pub text: String,
    pub call: Option<String>,
    pub steps: Vec<(Usage, f64)>,
    finish: Option<Finish>,
}

impl Heard {
    pub fn stop(&self) -> &Stop {
        &self.finish.as_ref().unwrap().stop
    }

    pub fn usage(&self) -> Usage {
        self.finish.as_ref().unwrap().usage
    }
}

/// What to set in a request.
#[derive(Default)]
pub struct Change {
    pub resume: Option<Resume>,
    pub open_options: bool,
    /// The reply is dropped once it has written this.
    pub until: Option<&'static str>,
}

struct Tap {
    llama: Arc<Llama>,
    change: Change,
    heard: Arc<Mutex<Heard>>,
}

impl Provider for Tap {
    fn name(&self) -> &str {
        "tap"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { resumes: false, ..self.llama.capabilities() }
    }

    fn generate<'a>(&'a self, mut request: Request<'a>) -> Events<'a> {
        let Change { ref resume, open_options, until } = self.change;
        (request.resume, request.open_options) = (resume.as_ref(), open_options);
        let listen = async move {
            let (mut events, mut heard) = (self.llama.generate(request), Heard::default());
            while heard.finish.is_none() && !until.is_some_and(|end| heard.text.contains(end)) {
                match events.next().await.unwrap().unwrap() {
                    Event::Text(text) | Event::Arguments { text, .. } => heard.text += &text,
                    Event::Call(call) => heard.call = Some(call.arguments),
                    Event::Stepped { usage, log_probability } => {
                        heard.steps.push((usage, log_probability))
                    }
                    Event::Finish(finish) => heard.finish = Some(finish),
                    other => panic!("{other:?}"),
                }
            }
            *self.heard.lock().unwrap() = heard;
            Ok(Event::Finish(Finish::new(Stop::Refused("tapped".into()), Usage::default())))
        };
        stream::once(listen).boxed()
    }
}

pub async fn load() -> Arc<Llama> {
    Arc::new(Llama::builder(model_path()).context_size(4096).threads(1).load().await.unwrap())
}

pub async fn tap<T>(
    llama: &Arc<Llama>,
    change: Change,
    ask: impl AsyncFnOnce(AgentBuilder) -> T,
) -> Heard {
    let heard = Arc::<Mutex<Heard>>::default();
    let tap = Tap { llama: llama.clone(), change, heard: heard.clone() };
    ask(Model::new(tap).agent().retries(0).max_tokens(80).temperature(0.0)).await;
    std::mem::take(&mut heard.lock().unwrap())
}
