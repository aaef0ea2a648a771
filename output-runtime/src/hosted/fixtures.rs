//! What the protocols' unit tests share.

use std::collections::VecDeque;

use serde_json::Value;

use super::protocol::Protocol;
use crate::provider::{
    AssistantTurn, Event, Finish, Message, Native, ProviderError, Request, Settings, ToolCall,
    ToolResult,
};

/// The turn that a stream of these events makes, and how it finished.
pub(super) fn receive(
    protocol: &dyn Protocol,
    stream: &[Value],
) -> Result<(AssistantTurn, Finish), ProviderError> {
    let mut decoder = protocol.decoder(&Settings::default());
    let mut events = VecDeque::new();
    for data in stream {
        decoder.decode(&data.to_string(), &mut events)?;
    }
    decoder.end(&mut events)?;
    let Some(Event::Finish(finish)) = events.pop_back() else { panic!("no finish") };
    let mut turn = AssistantTurn { native: finish.native.clone(), ..AssistantTurn::default() };
    for event in events {
        match event {
            Event::Text(text) => turn.text.push_str(&text),
            Event::Call(call) => turn.calls.push(call),
            other => panic!("unexpected {other:?}"),
        }
    }
    Ok((turn, finish))
}

/// The body that is sent for this conversation.
pub(super) fn body(protocol: &dyn Protocol, history: &[Message], turn: &[Message]) -> Value {
    let settings = &Settings::default();
    let request = Request {
        system: "Be brief.",
        history,
        turn,
        tools: &[],
        format: None,
        terminal: None,
        withheld: None,
        takes_prose: true,
        last_turn: false,
        settings,
    };
    serde_json::from_slice(&protocol.encode("tiny", &request, 0).unwrap()).unwrap()
}

/// A turn, then a result for each of its calls.
pub(super) fn answered(turn: AssistantTurn) -> [Message; 2] {
    let results = turn.calls.iter().cloned().map(|ToolCall { id, name, .. }| ToolResult {
        id,
        name,
        content: "Locked.".into(),
        failed: true,
    });
    let results = Message::Results(results.collect());
    [Message::Assistant(turn), results]
}

/// Another provider's turn, with a call to `open` for each id and its arguments.
pub(super) fn foreign(calls: &[(&str, &str)]) -> AssistantTurn {
    let calls = calls.iter().map(|&(id, arguments)| ToolCall {
        id: id.into(),
        name: "open".into(),
        arguments: arguments.into(),
    });
    let json = serde_json::value::to_raw_value("theirs").unwrap().into();
    let native = Some(Native { protocol: "other".into(), json });
    AssistantTurn { calls: calls.collect(), native, ..AssistantTurn::default() }
}
