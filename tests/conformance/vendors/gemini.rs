//! Gemini's `streamGenerateContent`. The first call of every reply is signed.

use serde_json::{Value, json};
use typed_output::Usage;
use typed_output::hosted::{Hosted, HostedBuilder};

use super::{Places, Protocol, Verdict, known_fields, list, schemas, sign, valid_name};
use crate::http::Request;
use crate::script::{End, Kind, THOUGHT, Turn, USAGE, pieces};

pub struct Gemini;

impl Protocol for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn provider(&self, origin: &str) -> HostedBuilder {
        Hosted::gemini("tiny").base_url(origin)
    }

    fn path(&self) -> &'static str {
        "/v1beta/models/tiny:streamGenerateContent?alt=sse"
    }

    fn places(&self) -> Places {
        Places {
            messages: "contents",
            system: "/systemInstruction",
            schema: "/generationConfig/responseJsonSchema",
            temperature: Some("/generationConfig/temperature"),
            seed: Some("/generationConfig/seed"),
            max_tokens: "/generationConfig/maxOutputTokens",
            thinking: "/generationConfig/thinkingConfig",
            passthrough: ("/generationConfig/topK", json!(7)),
            bare: &["systemInstruction", "contents", "generationConfig"],
            signature: Some("SIGN"),
        }
    }

    fn key<'a>(&self, request: &'a Request) -> &'a str {
        request.header("x-goog-api-key")
    }

    fn check(&self, Request { body, .. }: &Request) -> Verdict {
        known_fields(body, "systemInstruction contents tools toolConfig generationConfig")?;
        let config = &body["generationConfig"];
        let thinking = &config["thinkingConfig"];
        require!(thinking["thinkingBudget"].is_null(), "This model only works in thinking mode");
        require!(thinking["thinkingLevel"] != "MINIMAL", "Thinking level MINIMAL is not supported");
        require!(config["seed"].as_u64().is_none_or(|seed| seed < 1 << 31), "seed is an int32");
        if let Some(schema) = config.get("responseJsonSchema") {
            require!(config["responseMimeType"] == "application/json", "a schema needs JSON");
            require!(body["toolConfig"]["functionCallingConfig"]["mode"] != "ANY", "forced call");
            schemas::gemini(schema)?;
        }
        for tool in list(&body["tools"]).iter().flat_map(|t| list(&t["functionDeclarations"])) {
            valid_name(&tool["name"])?;
            require!(tool["parametersJsonSchema"]["type"] == "object", "parameters are an object");
        }
        check_contents(list(&body["contents"]))
    }

    fn render(&self, turn: &Turn, _: &Value, serial: usize) -> (Vec<Value>, Vec<Value>) {
        let chunk = |part: Value| {
            json!({
                "candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}],
                "usageMetadata": {"promptTokenCount": USAGE.input},
                "modelVersion": "tiny", "responseId": format!("response-{serial}"),
            })
        };
        let mut parts =
            Vec::from_iter(turn.thinks.then(|| json!({"text": THOUGHT, "thought": true})));
        parts.extend(pieces(&turn.text).iter().map(|piece| json!({"text": piece})));
        for (index, (name, arguments)) in turn.calls.iter().enumerate() {
            let mut part = json!({"functionCall": {"name": name, "args": arguments}});
            // Only some models give their calls ids.
            if turn.thinks {
                part["functionCall"]["id"] = format!("call-{serial}-{index}").into();
            }
            if index == 0 {
                part["thoughtSignature"] = call_signature(&part).into();
            }
            parts.push(part);
        }

        let mut last = json!({"text": ""});
        if turn.thinks && turn.calls.is_empty() {
            last["thoughtSignature"] = sign(THOUGHT).into();
        }
        let mut last = chunk(last);
        last["candidates"][0]["finishReason"] = json!(match turn.end {
            End::Done => "STOP",
            End::CutOff => "MAX_TOKENS",
            End::Refused => "SAFETY",
            End::Unknown => "NOVEL_REASON",
        });
        last["usageMetadata"] = json!({
            "promptTokenCount": USAGE.input, "cachedContentTokenCount": USAGE.cached,
            "candidatesTokenCount": USAGE.output - USAGE.thinking,
            "thoughtsTokenCount": USAGE.thinking, "totalTokenCount": USAGE.input + USAGE.output,
        });
        (parts.into_iter().map(chunk).collect(), vec![last])
    }

    /// An error can come as bare JSON, outside any event.
    fn frame(&self, event: &Value) -> String {
        match event.get("error") {
            Some(_) => format!("{event:#}\n"),
            None => format!("data: {event}\r\n\r\n"),
        }
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Value) {
        let detail = |kind: &str, field: &str, value: Value| {
            let kind = format!("type.googleapis.com/google.rpc.{kind}");
            json!([{"@type": kind, field: value}])
        };
        let quota = |period: &str| {
            let id = format!("GenerateRequestsPer{period}PerProjectPerModel");
            detail("QuotaFailure", "violations", json!([{"quotaId": id}]))
        };
        let bad_key = detail("ErrorInfo", "reason", json!("API_KEY_INVALID"));
        let (code, status, details) = match kind {
            Kind::BadKey => (400, "INVALID_ARGUMENT", bad_key),
            Kind::BadRequest => (400, "INVALID_ARGUMENT", json!([])),
            Kind::RateLimit => (429, "RESOURCE_EXHAUSTED", quota("Minute")),
            Kind::RetryInfo(delay) => {
                (429, "RESOURCE_EXHAUSTED", detail("RetryInfo", "retryDelay", json!(delay)))
            }
            Kind::Quota => (429, "RESOURCE_EXHAUSTED", quota("Day")),
            Kind::Internal => (500, "INTERNAL", json!([])),
            Kind::Overloaded => (503, "UNAVAILABLE", json!([])),
        };
        let error = json!({"code": code, "message": message, "status": status, "details": details});
        (code, json!({"error": error}))
    }

    fn sdk_types_errors(&self) -> bool {
        false
    }

    fn usage(&self) -> Usage {
        Usage { cache_writes: 0, ..USAGE }
    }
}

fn call_signature(part: &Value) -> String {
    sign(format!("{}{}", part["functionCall"]["name"], part["functionCall"]["args"]))
}

fn check_contents(contents: &[Value]) -> Verdict {
    require!(contents.last().is_some_and(|last| last["role"] == "user"), "end on a user turn");
    let mut calls: Vec<&Value> = Vec::new();
    for (index, content) in contents.iter().enumerate() {
        let parts = list(&content["parts"]);
        require!(
            parts.iter().any(|part| *part != json!({"text": ""})),
            "contents.{index} is empty"
        );

        let results: Vec<_> =
            parts.iter().filter_map(|part| part.get("functionResponse")).collect();
        require!(results.len() == calls.len(), "contents.{index}: one response for each call");
        for (call, result) in calls.iter().zip(results) {
            let same_id = call["id"].is_null() || call["id"] == result["id"];
            require!(same_id && call["name"] == result["name"], "{result} answers no call");
            require!(result["response"].is_object(), "a response must be an object");
        }

        if let Some(first) = parts.iter().find(|part| part.get("functionCall").is_some()) {
            let signature = &first["thoughtSignature"];
            // The way round the check costs quality, so it may not be used in the current turn.
            let asks = |later: &Value| {
                later["role"] == "user"
                    && list(&later["parts"]).iter().any(|p| p["text"].is_string())
            };
            let skipped = signature == "skip_thought_signature_validator"
                && contents[index..].iter().any(asks);
            let signed = skipped || *signature == call_signature(first);
            require!(signed, "contents.{index}: a function call is missing its thought_signature");
        }
        calls = parts.iter().filter_map(|part| part.get("functionCall")).collect();
    }
    Ok(())
}
