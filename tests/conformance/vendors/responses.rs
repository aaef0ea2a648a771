//! OpenAI's Responses API, used without stored state.

use serde_json::{Value, json};
use typed_output::hosted::{Hosted, HostedBuilder};

use super::chat::{Chat, effort, signature};
use super::{Places, Protocol, Verdict, known_fields, list, sign, text};
use crate::http::Request;
use crate::script::{End, Kind, THOUGHT, Turn, USAGE, pieces};

pub struct Responses;

impl Protocol for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn provider(&self, origin: &str) -> HostedBuilder {
        Hosted::openai("tiny").base_url(format!("{origin}/v1"))
    }

    fn path(&self) -> &'static str {
        "/v1/responses"
    }

    fn places(&self) -> Places {
        Places {
            messages: "input",
            system: "/input/0",
            schema: "/text/format/schema",
            temperature: Some("/temperature"),
            seed: None,
            max_tokens: "/max_output_tokens",
            thinking: "/reasoning/effort",
            passthrough: ("/text/verbosity", json!("low")),
            bare: &["model", "input", "text", "stream", "store"],
            signature: Some("SIGN"),
        }
    }

    fn check(&self, Request { body, .. }: &Request) -> Verdict {
        let known = "model instructions input text tools stream store include temperature \
                     max_output_tokens reasoning prompt_cache_key prompt_cache_options";
        known_fields(body, known)?;
        require!(body["store"] == false, "the conversation would be stored");
        effort(&body["reasoning"]["effort"])?;
        require!(body["max_output_tokens"].as_u64().is_none_or(|n| n >= 16), "under 16 tokens");
        require!(text(&body["prompt_cache_key"]).len() <= 64, "prompt_cache_key is too long");
        if body["text"]["format"]["type"] == "json_schema" {
            signature(&body["text"]["format"], "schema")?;
        }
        for tool in list(&body["tools"]) {
            require!(tool["strict"].is_boolean(), "without `strict`, the schema is rewritten");
            signature(tool, "parameters")?;
        }

        let input = list(&body["input"]);
        let mut unanswered: Vec<&Value> = Vec::new();
        for (index, item) in input.iter().enumerate() {
            let id = text(&item["id"]);
            // An item that came right after reasoning has that item's id at the end of its own.
            if let Some((_, reasoning)) = id.split_once("_after_") {
                let kept = index > 0 && input[index - 1]["id"] == reasoning;
                require!(kept, "{id} was provided without its required reasoning item");
            }
            match text(&item["type"]) {
                "reasoning" => {
                    require!(item["encrypted_content"] == sign(id), "{id} was not stored");
                    let next = input.get(index + 1).map_or("", |next| text(&next["id"]));
                    require!(next.ends_with(id), "{id} was provided without its following item");
                }
                "function_call" => unanswered.push(&item["call_id"]),
                "function_call_output" => {
                    let call = unanswered.iter().position(|id| **id == item["call_id"]);
                    unanswered.remove(call.ok_or("no tool call found for an output")?);
                }
                _ if item["role"] == "assistant" => {
                    let input = list(&item["content"]).iter().any(|p| p["type"] == "input_text");
                    require!(!input, "an assistant's parts are output_text or refusal");
                }
                _ => {}
            }
        }
        require!(unanswered.is_empty(), "no tool output found for {unanswered:?}");
        Ok(())
    }

    fn render(&self, turn: &Turn, _: &Value, serial: usize) -> (Vec<Value>, Vec<Value>) {
        let output = output(turn, serial);
        let response = |status: &str, output: &[Value]| {
            json!({
                "id": format!("resp_{serial}"), "object": "response", "created_at": 1,
                "model": "tiny", "status": status, "output": output, "error": null,
                "incomplete_details": null, "usage": null,
                "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            })
        };
        let mut events =
            vec![json!({"type": "response.created", "response": response("in_progress", &[])})];
        events.extend(output.iter().enumerate().flat_map(|(index, item)| stream(index, item)));

        let (status, reason) = match turn.end {
            End::Done | End::Refused => ("completed", None),
            End::CutOff => ("incomplete", Some("max_output_tokens")),
            End::Unknown => ("incomplete", Some("novel_reason")),
        };
        let mut response = response(status, &output);
        response["incomplete_details"] = json!(reason.map(|reason| json!({"reason": reason})));
        response["usage"] = json!({
            "input_tokens": USAGE.input, "output_tokens": USAGE.output,
            "total_tokens": USAGE.input + USAGE.output,
            "input_tokens_details": {"cached_tokens": USAGE.cached, "cache_write_tokens": 5},
            "output_tokens_details": {"reasoning_tokens": USAGE.thinking},
        });
        events.push(json!({"type": format!("response.{status}"), "response": response}));
        for (number, event) in events.iter_mut().enumerate() {
            event["sequence_number"] = number.into();
        }
        let ending = events.split_off(events.len() - 1);
        (events, ending)
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Value) {
        Chat.error(kind, message)
    }

    fn midstream_error(&self, message: &str) -> Value {
        json!({
            "type": "error", "code": "server_error", "message": message, "param": null,
            "sequence_number": 99,
        })
    }

    fn request_id_header(&self) -> Option<&'static str> {
        Chat.request_id_header()
    }
}

fn output(turn: &Turn, serial: usize) -> Vec<Value> {
    let mut items = Vec::new();
    if !turn.text.is_empty() {
        let part = match turn.end {
            End::Refused => json!({"type": "refusal", "refusal": turn.text}),
            _ => json!({"type": "output_text", "text": turn.text, "annotations": []}),
        };
        items.push(json!({
            "type": "message", "id": format!("msg_{serial}"), "role": "assistant",
            "status": "completed", "content": [part],
            "phase": if turn.calls.is_empty() { "final_answer" } else { "commentary" },
        }));
    }
    items.extend(turn.calls.iter().enumerate().map(|(index, (name, arguments))| {
        json!({
            "type": "function_call", "id": format!("fc_{serial}_{index}"), "status": "completed",
            "call_id": format!("call_{serial}_{index}"), "name": name,
            "arguments": arguments.to_string(),
        })
    }));
    if turn.thinks {
        let id = format!("rs_{serial}");
        if let Some(next) = items.first_mut() {
            next["id"] = format!("{}_after_{id}", text(&next["id"])).into();
        }
        let reasoning = json!({
            "type": "reasoning", "id": id, "encrypted_content": sign(id.as_str()),
            "summary": [{"type": "summary_text", "text": THOUGHT}],
        });
        items.insert(0, reasoning);
    }
    items
}

/// The events of one output item.
fn stream(index: usize, item: &Value) -> Vec<Value> {
    let part = &item["content"][0];
    let mut begun = item.clone();
    let (name, whole, fields) = match text(&item["type"]) {
        "reasoning" => {
            (begun["summary"], begun["encrypted_content"]) = (json!([]), json!("partial"));
            ("reasoning_summary_text", THOUGHT, json!({"summary_index": 0}))
        }
        "function_call" => {
            begun["arguments"] = json!("");
            ("function_call_arguments", text(&item["arguments"]), json!({}))
        }
        _ => {
            begun["content"] = json!([]);
            match part["refusal"].as_str() {
                Some(refusal) => ("refusal", refusal, json!({"content_index": 0})),
                None => {
                    let fields = json!({"content_index": 0, "logprobs": []});
                    ("output_text", text(&part["text"]), fields)
                }
            }
        }
    };
    let mut events = vec![json!({"type": "response.output_item.added", "item": begun})];
    events.extend(pieces(whole).into_iter().map(|piece| {
        let mut event = fields.clone();
        event["type"] = format!("response.{name}.delta").into();
        (event["item_id"], event["delta"]) = (item["id"].clone(), piece.into());
        event
    }));
    events.push(json!({"type": "response.output_item.done", "item": item}));
    events.iter_mut().for_each(|event| event["output_index"] = index.into());
    events
}
