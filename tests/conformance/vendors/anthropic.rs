//! Anthropic's Messages API, as its newest models apply it: thinking is bound to its conversation.

use serde_json::{Value, json};
use typed_output::hosted::{Hosted, HostedBuilder};

use super::{Places, Protocol, Verdict, known_fields, list, schemas, sign, text, valid_name};
use crate::http::Request;
use crate::script::{End, Kind, THOUGHT, Turn, USAGE, pieces};

pub struct Anthropic;

impl Protocol for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn provider(&self, origin: &str) -> HostedBuilder {
        Hosted::anthropic("tiny").base_url(origin)
    }

    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn places(&self) -> Places {
        Places {
            messages: "messages",
            system: "/system",
            schema: "/output_config/format/schema",
            temperature: Some("/temperature"),
            seed: None,
            max_tokens: "/max_tokens",
            thinking: "/output_config/effort",
            passthrough: ("/output_config/effort", json!("high")),
            bare: &["model", "system", "messages", "output_config", "stream", "max_tokens"],
            signature: Some("SIGN"),
        }
    }

    fn key<'a>(&self, request: &'a Request) -> &'a str {
        request.headers.get("x-api-key").map_or(request.bearer(), String::as_str)
    }

    fn check(&self, request: &Request) -> Verdict {
        let (body, version) = (&request.body, request.header("anthropic-version"));
        require!(["2023-06-01", "2026-10-21"].contains(&version), "bad version {version:?}");
        let known = "model max_tokens system messages tools tool_choice output_config thinking \
                     stream cache_control temperature";
        known_fields(body, known)?;
        require!(version == "2023-06-01" || body["temperature"].is_null(), "no more temperature");
        require!(body["max_tokens"].is_u64(), "max_tokens: Field required");
        let (choice, thinking) = (&body["tool_choice"]["type"], &body["thinking"]["type"]);
        require!(choice != "any" && choice != "tool", "this model does not support forced tools");
        let thinking = thinking.as_str().unwrap_or("adaptive");
        require!(
            thinking == "adaptive",
            "thinking.type.{thinking} is not supported for this model"
        );
        require!(request.text.matches("\"cache_control\":").count() <= 4, "over 4 breakpoints");

        let mut strict = Vec::new();
        for tool in list(&body["tools"]) {
            valid_name(&tool["name"])?;
            let schema = &tool["input_schema"];
            require!(schema["type"] == "object", "input_schema must be an object");
            let union = ["anyOf", "oneOf", "allOf"].iter().any(|key| schema.get(key).is_some());
            require!(!union, "input_schema does not support a union at the top level");
            strict.extend((tool["strict"] == true).then_some(schema));
        }
        require!(strict.len() <= 20, "Too many strict tools");
        strict.extend(body.pointer("/output_config/format/schema"));
        schemas::anthropic(&strict)?;
        check_messages(body)
    }

    fn render(&self, turn: &Turn, request: &Value, serial: usize) -> (Vec<Value>, Vec<Value>) {
        let deltas = |kind: &str, field: &str, whole: &str| -> Vec<Value> {
            pieces(whole).iter().map(|piece| json!({"type": kind, field: piece})).collect()
        };
        let mut blocks = Vec::new();
        if turn.thinks {
            let mut deltas = deltas("thinking_delta", "thinking", THOUGHT);
            let signature = binding(request, list(&request["messages"]));
            deltas.push(json!({"type": "signature_delta", "signature": signature}));
            blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
        }
        if !turn.text.is_empty() {
            let deltas = deltas("text_delta", "text", &turn.text);
            blocks.push((json!({"type": "text", "text": ""}), deltas));
        }
        for (index, (name, arguments)) in turn.calls.iter().enumerate() {
            let id = format!("toolu_{serial}_{index}{}", if turn.thinks { "_thought" } else { "" });
            // A call with no arguments streams no JSON at all.
            let json = if *arguments == json!({}) { String::new() } else { arguments.to_string() };
            let deltas = deltas("input_json_delta", "partial_json", &json);
            blocks.push((json!({"type": "tool_use", "id": id, "name": name, "input": {}}), deltas));
        }

        let message = json!({
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": "tiny",
            "content": [], "stop_reason": null, "stop_sequence": null,
            "usage": {
                "input_tokens": USAGE.input - USAGE.cached - 5, "cache_creation_input_tokens": 5,
                "cache_read_input_tokens": USAGE.cached, "output_tokens": 1,
            },
        });
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            let delta =
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            events.extend(deltas.into_iter().map(delta));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }

        let stop = match turn.end {
            End::Done if turn.calls.is_empty() => json!({"stop_reason": "end_turn"}),
            End::Done => json!({"stop_reason": "tool_use"}),
            End::CutOff => json!({"stop_reason": "max_tokens"}),
            End::Unknown => json!({"stop_reason": "novel_reason"}),
            End::Refused => json!({
                "stop_reason": "refusal",
                "stop_details": {"type": "refusal", "category": null, "explanation": "Not that."},
            }),
        };
        let usage = json!({
            "output_tokens": USAGE.output, "cache_read_input_tokens": null,
            "output_tokens_details": {"thinking_tokens": USAGE.thinking},
        });
        let delta = json!({"type": "message_delta", "delta": stop, "usage": usage});
        (events, vec![delta, json!({"type": "message_stop"})])
    }

    /// The SDK drops pings before it parses, so they are not among its types.
    fn frame(&self, event: &Value) -> String {
        let ping = "event: ping\ndata: {\"type\": \"ping\"}\n\n";
        format!("{ping}event: {}\ndata: {event}\n\n", text(&event["type"]))
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Value) {
        let (status, kind) = match kind {
            Kind::BadKey => (401, "authentication_error"),
            Kind::BadRequest => (400, "invalid_request_error"),
            Kind::RateLimit | Kind::RetryInfo(_) => (429, "rate_limit_error"),
            Kind::Quota => (402, "billing_error"),
            Kind::Internal => (500, "api_error"),
            Kind::Overloaded => (529, "overloaded_error"),
        };
        (status, json!({"type": "error", "error": {"type": kind, "message": message}}))
    }

    fn request_id_header(&self) -> Option<&'static str> {
        Some("request-id")
    }
}

/// Content as blocks, without cache marks, which may move.
fn blocks(content: &Value) -> Vec<Value> {
    let mut blocks = match content.as_str() {
        Some(text) => vec![json!({"type": "text", "text": text})],
        None => list(content).to_vec(),
    };
    for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
        block.shift_remove("cache_control");
        block.sort_keys();
    }
    blocks
}

/// The signature of thinking that follows these messages.
fn binding(body: &Value, earlier: &[Value]) -> String {
    let said = earlier.iter().flat_map(|message| blocks(&message["content"]));
    let said: Vec<_> = said.filter(|block| block["type"] != "thinking").collect();
    sign(json!([blocks(&body["system"]), blocks(&body["tools"]), said]).to_string())
}

fn check_messages(body: &Value) -> Verdict {
    let messages = list(&body["messages"]);
    let last = messages.last().ok_or("at least one message is required")?;
    require!(last["role"] == "user", "this model does not support prefill");
    let in_tool_loop = blocks(&last["content"]).iter().all(|block| block["type"] == "tool_result");
    let blank = |block: &Value| block["type"] == "text" && text(&block["text"]).trim().is_empty();
    require!(!blocks(&body["system"]).iter().any(blank), "system: a text block is empty");

    let mut unanswered: Vec<Value> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let content = blocks(&message["content"]);
        require!(!content.is_empty() && !content.iter().any(blank), "messages.{index} is empty");
        let is_result = |block: &&Value| block["type"] == "tool_result";
        let leading = content.iter().take_while(is_result).map(|block| &block["tool_use_id"]);
        let answered = leading.eq(&unanswered);
        let results = content.iter().filter(is_result).count();
        require!(answered && results == unanswered.len(), "messages.{index}: results don't match");

        unanswered.clear();
        for block in &content {
            if block["type"] == "thinking" {
                require!(block["thinking"] == THOUGHT, "thinking blocks cannot be modified");
                let bound = block["signature"] == binding(body, &messages[..index]);
                require!(bound, "messages.{index}: thinking is bound to a different conversation");
            } else if block["type"] == "tool_use" {
                require!(block["input"].is_object(), "tool_use.input must be an object");
                let current = in_tool_loop && index + 2 == messages.len();
                let needed = current && text(&block["id"]).ends_with("_thought");
                require!(!needed || content[0]["type"] == "thinking", "expected thinking first");
                unanswered.push(block["id"].clone());
            }
        }
    }
    Ok(())
}
