use serde_json::{Value, json};
use typed_output::Tool;
use typed_output::provider::ToolCall;

use super::Protocol::Chat;
use super::{answered, body_with, call, foreign, receive};
use crate::City;

/// The calls in a reply that has one chunk for each of `parts`.
async fn calls(parts: &[Value], finish_reason: &str) -> Vec<ToolCall> {
    let chunks = parts.iter().map(|part| json!({"choices": [{"delta": {"tool_calls": [part]}}]}));
    let finish = json!({"choices": [{"finish_reason": finish_reason}]});
    receive(Chat, &Vec::from_iter(chunks.chain([finish]))).await.unwrap().0.calls
}

#[tokio::test]
async fn interleaved_parts_are_joined_by_index() {
    let parts = [
        json!({"index": 0, "id": "a", "function": {"name": "search", "arguments": ""}}),
        json!({"index": 4000000000u32, "function": {"name": "open", "arguments": "{"}}),
        json!({"index": 0, "id": "", "function": {"name": null, "arguments": "{\"q\":1}"}}),
        json!({"index": 4000000000u32, "function": {"arguments": "}"}}),
    ];
    let expected = [call("a", "search", "{\"q\":1}"), call("call_1", "open", "{}")];
    assert_eq!(calls(&parts, "tool_calls").await, expected);
    assert_eq!(calls(&parts, "length").await, []);
}

#[tokio::test]
async fn a_new_id_starts_a_new_call() {
    let part = |id| json!({"id": id, "function": {"name": "open", "arguments": "{}"}});
    let expected = [call("a", "open", "{}"), call("b", "open", "{}")];
    assert_eq!(calls(&[part("a"), part("b")], "stop").await, expected);
}

#[tokio::test]
async fn tools_calls_and_results_are_encoded() {
    let open = Tool::new("open", "Opens it", async |city: City| Ok::<_, String>(city.name));
    let [calling, results] = answered(foreign(&[("a", "{}"), ("b", "{oops")]));
    let body = body_with(|agent| agent.tool(open), Chat, &[calling], &[results]).await;

    let sent = |id, arguments| {
        let function = json!({"name": "open", "arguments": arguments});
        json!({"type": "function", "id": id, "function": function})
    };
    let sent = [sent("a", "{}"), sent("b", r#"{"invalid_json":"{oops"}"#)];
    let messages = json!([
        {"role": "user", "content": "Go on."},
        {"role": "assistant", "content": "", "tool_calls": sent},
        {"role": "tool", "tool_call_id": "a", "content": "Locked."},
        {"role": "tool", "tool_call_id": "b", "content": "Locked."},
    ]);
    assert_eq!(body["messages"], messages);
    let open = json!({"name": "open", "description": "Opens it", "parameters": {"type": "object"}});
    assert_eq!(body["tools"], json!([{"type": "function", "function": open}]));
    assert_eq!(body.get("response_format"), None);
}
