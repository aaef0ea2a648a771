//! A provider that can go on from the middle of a reply, as the embedded one does.

use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, stream};
use typed_output::provider::{
    Capabilities, Event, Events, Expected, Finish, Request, Resume, Stop, ToolCall,
};
use typed_output::{Dialect, Model, Provider, Usage};

/// What one request went on from, the schema that it was held to, and how many messages it had.
pub type Asked = (Resume, String, usize);

type Script = dyn FnMut(&str) -> String + Send;

/// Writes in steps that each end after a space or a quote, and each have this probability.
#[derive(Clone)]
pub struct Writer {
    script: Arc<Mutex<Script>>,
    probability: f64,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Writer {
    /// `script` gives what follows a start.
    pub fn from_fn(probability: f64, script: impl FnMut(&str) -> String + Send + 'static) -> Self {
        Self { script: Arc::new(Mutex::new(script)), probability, asked: Arc::default() }
    }

    /// Each request gets the next of these. They may go on past where the loop stops listening.
    pub fn new<const N: usize>(probability: f64, texts: [&str; N]) -> Self {
        let mut texts = texts.map(String::from).into_iter();
        Self::from_fn(probability, move |start| texts.next().unwrap_or_else(|| panic!("{start}")))
    }

    pub fn model(&self) -> Model {
        Model::new(self.clone())
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Provider for Writer {
    fn name(&self) -> &str {
        "writer"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { dialect: Dialect::Llguidance, resumes: true, ..Default::default() }
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        let (Expected::Answer { format, .. } | Expected::Terminal { terminal: format, .. }) =
            request.expected
        else {
            panic!("{request:?}")
        };
        let resume = request.resume.cloned().unwrap_or_default();
        let (text, tool) = (self.script.lock().unwrap()(&resume.start), request.terminal());
        let (mut events, mut usage) =
            (Vec::new(), Usage { input: 100, cached: 99, ..Usage::default() });
        for piece in text.split_inclusive([' ', '"']) {
            usage.output += 1;
            events.push(Event::Stepped { usage, log_probability: self.probability.ln() });
            events.push(match tool {
                Some(tool) => Event::Arguments { tool: tool.into(), text: piece.into() },
                None => Event::Text(piece.into()),
            });
        }
        let arguments = resume.start.clone() + &text;
        events.extend(
            tool.map(|name| Event::Call(ToolCall { id: "1".into(), name: name.into(), arguments })),
        );
        events.push(Event::Finish(Finish::new(Stop::Done, usage)));
        self.asked.lock().unwrap().push((resume, format.schema.get().into(), request.turn.len()));
        stream::iter(events).map(Ok).boxed()
    }
}
