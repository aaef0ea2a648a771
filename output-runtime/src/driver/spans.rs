//! `tracing` spans, named as OpenTelemetry's GenAI conventions have them.

use serde_json::{Value, json};
use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::Attempt;
use crate::provider::{Message, Request, Stop, ToolCall};

/// The provider's and the model's name.
fn names(model: &str) -> (&str, &str) {
    match model.split_once(':') {
        Some(("gemini", model)) => ("gcp.gemini", model),
        names => names.unwrap_or((model, model)),
    }
}

/// One call, with all its attempts and tools.
pub(crate) fn call(model: &str, agent: Option<&str>, key: Option<&str>) -> Span {
    info_span!(
        "invoke_agent",
        gen_ai.operation.name = "invoke_agent",
        gen_ai.provider.name = names(model).0,
        gen_ai.request.model = names(model).1,
        gen_ai.agent.name = agent,
        typed_output.key = key,
        "error.type" = Empty,
        otel.status_code = Empty,
    )
}

/// One request to the model.
pub(super) fn chat(model: &str, request: &Request<'_>, with_text: bool) -> Span {
    let span = info_span!(
        "chat",
        otel.name = format_args!("chat {}", names(model).1),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = names(model).0,
        gen_ai.request.model = names(model).1,
        gen_ai.request.temperature = request.settings.temperature,
        gen_ai.request.seed = request.settings.seed,
        gen_ai.request.max_tokens = request.settings.max_tokens,
        "gen_ai.output.type" = if request.format.is_some() { "json" } else { "text" },
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_creation.input_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        gen_ai.system_instructions = Empty,
        gen_ai.input.messages = Empty,
        gen_ai.output.messages = Empty,
        "error.type" = Empty,
        otel.status_code = Empty,
    );
    if with_text && !span.is_disabled() {
        span.record("gen_ai.system_instructions", json!([text(request.system)]).to_string());
        span.record(
            "gen_ai.input.messages",
            Value::from_iter(request.messages().map(message)).to_string(),
        );
    }
    span
}

pub(super) fn replied(span: &Span, attempt: &Attempt, with_text: bool) {
    if span.is_disabled() {
        return;
    }
    let reason = match attempt.stop {
        Stop::Done if attempt.calls.is_empty() => "stop",
        Stop::Done => "tool_call",
        Stop::CutOff(_) => "length",
        Stop::Refused(_) => "content_filter",
        Stop::Malformed(_) | Stop::Abandoned(_) => "error",
    };
    span.record("gen_ai.response.finish_reasons", json!([reason]).to_string());
    span.record("gen_ai.usage.input_tokens", attempt.usage.input);
    span.record("gen_ai.usage.cache_read.input_tokens", attempt.usage.cached);
    span.record("gen_ai.usage.output_tokens", attempt.usage.output);
    span.record("gen_ai.usage.cache_creation.input_tokens", attempt.usage.cache_writes);
    span.record("gen_ai.usage.reasoning.output_tokens", attempt.usage.thinking);
    if with_text {
        let mut reply = message(&Message::Assistant(attempt.turn()));
        reply["finish_reason"] = reason.into();
        span.record("gen_ai.output.messages", json!([reply]).to_string());
    }
}

pub(super) fn tool(call: &ToolCall) -> Span {
    info_span!(
        "execute_tool",
        otel.name = format_args!("execute_tool {}", call.name),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = call.name,
        gen_ai.tool.call.id = call.id,
        "error.type" = Empty,
        otel.status_code = Empty,
    )
}

pub(crate) fn failed(span: &Span, error_type: impl std::fmt::Display) {
    span.record("error.type", tracing::field::display(error_type));
    span.record("otel.status_code", "error");
}

fn text(content: &str) -> Value {
    json!({ "type": "text", "content": content })
}

fn message(message: &Message) -> Value {
    let (role, parts): (_, Value) = match message {
        Message::User(turn) => ("user", json!([text(&turn.text)])),
        Message::Assistant(turn) => {
            let call = |call: &ToolCall| json!({ "type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments });
            (
                "assistant",
                [text(&turn.text)].into_iter().chain(turn.calls.iter().map(call)).collect(),
            )
        }
        Message::Results(results) => {
            let parts = results.iter().map(|result| json!({ "type": "tool_call_response", "id": result.id, "response": result.content.text }));
            ("tool", parts.collect())
        }
    };
    json!({ "role": role, "parts": parts })
}
