//! Chat Completions, as OpenAI serves it, which is the strictest of the compatible servers.

use serde_json::{Value, json};
use typed_output::hosted::{Flavour, Hosted, HostedBuilder};

use super::{Places, Protocol, Verdict, known_fields, list, schemas, text, valid_name};
use crate::http::Request;
use crate::script::{End, Kind, Turn, USAGE, pieces};

pub struct Chat;

impl Protocol for Chat {
    fn name(&self) -> &'static str {
        "chat"
    }

    fn provider(&self, origin: &str) -> HostedBuilder {
        Hosted::compatible("tiny", format!("{origin}/v1")).flavour(Flavour::OpenAi)
    }

    fn path(&self) -> &'static str {
        "/v1/chat/completions"
    }

    fn places(&self) -> Places {
        Places {
            messages: "messages",
            system: "/messages/0",
            schema: "/response_format/json_schema/schema",
            temperature: Some("/temperature"),
            seed: Some("/seed"),
            max_tokens: "/max_completion_tokens",
            thinking: "/reasoning_effort",
            passthrough: ("/stream_options/include_obfuscation", json!(false)),
            bare: &["model", "messages", "response_format", "stream", "stream_options"],
            signature: None,
        }
    }

    fn check(&self, Request { body, .. }: &Request) -> Verdict {
        let known = "model messages response_format tools stream stream_options temperature seed \
                     max_completion_tokens reasoning_effort";
        known_fields(body, known)?;
        effort(&body["reasoning_effort"])?;
        require!(body["tools"] != json!([]), "tools is an empty array");
        if let Some(format) = body.pointer("/response_format/json_schema") {
            signature(format, "schema")?;
        }
        for tool in list(&body["tools"]) {
            signature(&tool["function"], "parameters")?;
        }

        let mut unanswered: Vec<&Value> = Vec::new();
        for message in list(&body["messages"]) {
            if message["role"] == "tool" {
                let call = unanswered.iter().position(|id| **id == message["tool_call_id"]);
                unanswered.remove(call.ok_or("a tool message answers no call")?);
                continue;
            }
            require!(unanswered.is_empty(), "no tool message for {unanswered:?}");
            require!(message["tool_calls"] != json!([]), "tool_calls is an empty array");
            unanswered = list(&message["tool_calls"]).iter().map(|call| &call["id"]).collect();
            require!(!message["content"].is_null() || !unanswered.is_empty(), "content is null");
        }
        require!(unanswered.is_empty(), "no tool message for {unanswered:?}");
        Ok(())
    }

    fn render(&self, turn: &Turn, request: &Value, serial: usize) -> (Vec<Value>, Vec<Value>) {
        let chunk = |choices: Value| {
            json!({
                "id": format!("chatcmpl-{serial}"), "object": "chat.completion.chunk", "created": 1,
                "model": text(&request["model"]), "choices": choices,
            })
        };
        let delta = |delta| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]));
        let mut events = vec![delta(json!({"role": "assistant", "content": "", "refusal": null}))];
        let field = if turn.end == End::Refused { "refusal" } else { "content" };
        events.extend(pieces(&turn.text).iter().map(|piece| delta(json!({field: piece}))));
        for (index, (name, arguments)) in turn.calls.iter().enumerate() {
            events.push(delta(json!({"tool_calls": [{
                "index": index, "id": format!("call_{serial}_{index}"), "type": "function",
                "function": {"name": name, "arguments": ""},
            }]})));
            events.extend(pieces(&arguments.to_string()).iter().map(|piece| {
                delta(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
            }));
        }

        let reason = match turn.end {
            End::Done if !turn.calls.is_empty() => "tool_calls",
            End::Done | End::Refused => "stop",
            End::CutOff => "length",
            End::Unknown => "novel_reason",
        };
        let mut ending = vec![chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}]))];
        if request["stream_options"]["include_usage"] == true {
            let mut last = chunk(json!([]));
            last["usage"] = json!({
                "prompt_tokens": USAGE.input, "completion_tokens": USAGE.output,
                "total_tokens": USAGE.input + USAGE.output,
                "prompt_tokens_details": {
                    "cached_tokens": USAGE.cached, "cache_write_tokens": USAGE.cache_writes,
                },
                "completion_tokens_details": {"reasoning_tokens": USAGE.thinking},
            });
            ending.push(last);
        }
        (events, ending)
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Value) {
        let (status, kind, code) = match kind {
            Kind::BadKey => (401, "invalid_request_error", Some("invalid_api_key")),
            Kind::BadRequest => (400, "invalid_request_error", None),
            Kind::RateLimit | Kind::RetryInfo(_) => (429, "requests", Some("rate_limit_exceeded")),
            Kind::Quota => (429, "insufficient_quota", Some("insufficient_quota")),
            Kind::Internal => (500, "server_error", None),
            Kind::Overloaded => (503, "server_error", Some("server_is_overloaded")),
        };
        (status, json!({"error": {"message": message, "type": kind, "param": null, "code": code}}))
    }

    fn trailer(&self) -> &'static str {
        "data: [DONE]\n\n"
    }

    fn request_id_header(&self) -> Option<&'static str> {
        Some("x-request-id")
    }
}

pub fn effort(effort: &Value) -> Verdict {
    let supported = effort != "none" && effort != "minimal";
    require!(supported, "Unsupported value: '{}' is not supported with this model", text(effort));
    Ok(())
}

/// Checks a format or a function, whose schema is under `member`.
pub fn signature(signature: &Value, member: &str) -> Verdict {
    valid_name(&signature["name"])?;
    let schema = &signature[member];
    require!(schema["type"] == "object", "the root must be an object: {schema}");
    if signature["strict"] == true { schemas::openai(schema) } else { Ok(()) }
}
