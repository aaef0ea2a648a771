//! Each protocol's own details: how its stream is read, and how a conversation is written.

mod anthropic;
mod chat;
mod gemini;
mod ollama;

use std::sync::OnceLock;

use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use typed_output::hosted::{Hosted, HostedBuilder};
use typed_output::provider::{
    AssistantTurn, Events, Message, Native, Provider, ProviderError, Request, Signature, ToolCall,
    ToolResult,
};
use typed_output::{AgentBuilder, Attempt, Budget, Model};

use crate::model;
use crate::server::{DONE, Response, Server, event};

/// In the order of [`Server::providers`].
#[derive(Clone, Copy)]
enum Protocol {
    Chat = 0,
    Anthropic = 2,
    Gemini = 3,
    Ollama = 4,
}

impl Protocol {
    fn at(self, server: &Server) -> HostedBuilder {
        server.providers()[self as usize].clone()
    }

    fn response(self, stream: &[Value]) -> Response {
        let events = String::from_iter(stream.iter().cloned().map(event));
        match self {
            Self::Chat => Response::stream(events + DONE),
            Self::Anthropic | Self::Gemini => Response::stream(events),
            Self::Ollama => {
                let lines = stream.iter().map(|line| line.to_string() + "\n");
                Response::new(200, "application/x-ndjson", String::from_iter(lines))
            }
        }
    }
}

/// The turn that an agent makes of a stream of these events, and its attempt.
async fn receive(
    protocol: Protocol,
    stream: &[Value],
) -> Result<(AssistantTurn, Attempt), ProviderError> {
    let server = Server::start([protocol.response(stream)]).await;
    let agent = model(protocol.at(&server)).agent().budget(Budget::new().turns(1)).prose();
    let attempt = match agent.ask("Hi.").await {
        Ok(reply) => reply.record.attempts[0].clone(),
        Err(error) => match error.provider() {
            Some(failure) => return Err(failure.clone()),
            None => error.record().unwrap().attempts[0].clone(),
        },
    };
    let mut turn = AssistantTurn::default();
    (turn.text, turn.calls) = (attempt.text.clone(), attempt.calls.clone());
    turn.native = serde_json::from_value(json!(attempt)["native"].take()).unwrap();
    Ok((turn, attempt))
}

/// Asks a hosted provider with a given conversation in place of the agent's. Each tool takes any object.
struct Retold {
    hosted: Hosted,
    history: Vec<Message>,
    turn: Vec<Message>,
    tools: OnceLock<Vec<Signature>>,
}

impl Provider for Retold {
    fn name(&self) -> &str {
        self.hosted.name()
    }

    fn generate<'a>(&'a self, mut request: Request<'a>) -> Events<'a> {
        let mut tools = request.tools.to_vec();
        for tool in &mut tools {
            (tool.schema, tool.strict) = (to_raw_value(&json!({"type": "object"})).unwrap(), true);
        }
        request.tools = self.tools.get_or_init(|| tools);
        (request.history, request.turn) = (&self.history, &self.turn);
        self.hosted.generate(request)
    }
}

/// The body that is sent for this conversation.
async fn body(protocol: Protocol, history: &[Message], turn: &[Message]) -> Value {
    body_with(|agent| agent.system("Be brief."), protocol, history, turn).await
}

async fn body_with(
    options: impl FnOnce(AgentBuilder) -> AgentBuilder,
    protocol: Protocol,
    history: &[Message],
    turn: &[Message],
) -> Value {
    let server = Server::start([Response::json(400, json!({"error": "Seen."}))]).await;
    let hosted = protocol.at(&server).build().unwrap();
    let retold =
        Retold { hosted, history: history.into(), turn: turn.into(), tools: OnceLock::new() };
    options(Model::new(retold).agent()).prose().ask("Hi.").await.unwrap_err();
    server.received().pop().unwrap().body
}

/// A turn, then a result for each of its calls.
fn answered(turn: AssistantTurn) -> [Message; 2] {
    let results = turn.calls.iter().cloned().map(|ToolCall { id, name, .. }| ToolResult {
        id,
        name,
        content: "Locked.".into(),
        failed: true,
    });
    let results = Message::Results(results.collect());
    [Message::Assistant(turn), results]
}

fn call(id: &str, name: &str, arguments: &str) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), arguments: arguments.into() }
}

/// Another provider's turn, with a call to `open` for each id and its arguments.
fn foreign(calls: &[(&str, &str)]) -> AssistantTurn {
    let mut turn = AssistantTurn::default();
    turn.calls.extend(calls.iter().map(|(id, arguments)| call(id, "open", arguments)));
    turn.native =
        Some(Native { protocol: "other".into(), json: to_raw_value("theirs").unwrap().into() });
    turn
}

fn moved(mut turn: AssistantTurn) -> AssistantTurn {
    turn.moved = true;
    turn
}
