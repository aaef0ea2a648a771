//! Ollama's own `/api/chat`. What the real one would silently drop, this one refuses.

use serde_json::{Value, json};
use typed_output::Usage;
use typed_output::hosted::{Hosted, HostedBuilder};

use super::{Places, Protocol, Verdict, known_fields, list, schemas};
use crate::http::Request;
use crate::script::{End, Kind, THOUGHT, Turn, USAGE, pieces};

pub struct Ollama;

impl Protocol for Ollama {
    fn name(&self) -> &'static str {
        "ollama"
    }

    fn provider(&self, origin: &str) -> HostedBuilder {
        Hosted::ollama("tiny").base_url(origin)
    }

    fn path(&self) -> &'static str {
        "/api/chat"
    }

    fn places(&self) -> Places {
        Places {
            messages: "messages",
            system: "/messages/0",
            schema: "/format",
            temperature: Some("/options/temperature"),
            seed: Some("/options/seed"),
            max_tokens: "/options/num_predict",
            thinking: "/think",
            passthrough: ("/options/num_ctx", json!(8192)),
            bare: &["model", "messages", "format", "stream", "truncate", "shift"],
            signature: None,
        }
    }

    fn check(&self, Request { body, .. }: &Request) -> Verdict {
        known_fields(body, "model messages format tools stream think options truncate shift")?;
        require!(body["truncate"] == false, "a long prompt would be cut silently");
        if body["format"].is_object() {
            require!(body["tools"].is_null(), "under a format, no tool could be called");
            schemas::llama_cpp(&body["format"])?;
        }
        let mut unanswered: Vec<&Value> = Vec::new();
        for message in list(&body["messages"]) {
            if message["role"] == "tool" {
                let call = unanswered.iter().position(|name| **name == message["tool_name"]);
                unanswered.remove(call.ok_or("a tool message answers no call")?);
                continue;
            }
            require!(unanswered.is_empty(), "no tool message for {unanswered:?}");
            for call in list(&message["tool_calls"]) {
                require!(call["function"]["arguments"].is_object(), "arguments must be an object");
                unanswered.push(&call["function"]["name"]);
            }
        }
        require!(unanswered.is_empty(), "no tool message for {unanswered:?}");
        Ok(())
    }

    fn render(&self, turn: &Turn, _: &Value, _: usize) -> (Vec<Value>, Vec<Value>) {
        let line = |field: &str, value: Value| {
            let mut message = json!({"role": "assistant", "content": ""});
            message[field] = value;
            json!({
                "model": "tiny", "created_at": "2027-01-01T00:00:00Z", "message": message,
                "done": false,
            })
        };
        let mut lines = Vec::from_iter(turn.thinks.then(|| line("thinking", THOUGHT.into())));
        lines.extend(pieces(&turn.text).into_iter().map(|piece| line("content", piece.into())));
        lines.extend(turn.calls.iter().map(|(name, arguments)| {
            line("tool_calls", json!([{"function": {"name": name, "arguments": arguments}}]))
        }));

        let mut last = line("content", "".into());
        last["done"] = true.into();
        last["done_reason"] = json!(match turn.end {
            End::Done | End::Refused => "stop",
            End::CutOff => "length",
            End::Unknown => "novel_reason",
        });
        (last["prompt_eval_count"], last["eval_count"]) = (USAGE.input.into(), USAGE.output.into());
        (lines, vec![last])
    }

    fn content_type(&self) -> &'static str {
        "application/x-ndjson"
    }

    fn frame(&self, event: &Value) -> String {
        format!("{event}\n")
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Value) {
        let status = match kind {
            Kind::BadKey => 401,
            Kind::BadRequest => 400,
            Kind::RateLimit | Kind::RetryInfo(_) => 429,
            Kind::Quota => 402,
            Kind::Internal => 500,
            Kind::Overloaded => 503,
        };
        (status, json!({"error": message}))
    }

    fn sdk_types_errors(&self) -> bool {
        false
    }

    fn usage(&self) -> Usage {
        Usage { cached: 0, cache_writes: 0, thinking: 0, ..USAGE }
    }
}
