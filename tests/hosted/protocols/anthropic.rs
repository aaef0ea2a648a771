use serde_json::{Value, json};
use typed_output::provider::{Fault, Message, Stop, Usage};

use super::Protocol::Anthropic;
use super::{answered, body, foreign, moved, receive};

/// A whole stream, from each block's start and deltas.
fn stream(blocks: &[(Value, &[Value])], stop_reason: &str) -> Vec<Value> {
    let usage = json!({"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300});
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}})];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        let event = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.iter().map(event));
    }
    let usage = json!({"output_tokens": 9, "output_tokens_details": {"thinking_tokens": 4}});
    events.push(
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
    );
    events.push(json!({"type": "message_stop"}));
    events
}

fn thinking_and_a_call(stop_reason: &str) -> Vec<Value> {
    let blocks: [(Value, &[Value]); 5] = [
        (json!({"type": "thinking", "thinking": ""}), &[json!({"signature": "c2ln"})]),
        (json!({"type": "text", "text": ""}), &[json!({"text": "\n"})]),
        (json!({"type": "redacted_thinking", "data": "eA=="}), &[]),
        (json!({"type": "server_tool_use", "input": {}}), &[json!({"partial_json": "{\"q\":1}"})]),
        (json!({"type": "tool_use", "id": "a", "name": "open", "input": {}}), &[]),
    ];
    stream(&blocks, stop_reason)
}

#[tokio::test]
async fn blocks_are_replayed_in_order_until_their_turn_moves() {
    let (turn, attempt) = receive(Anthropic, &thinking_and_a_call("tool_use")).await.unwrap();
    assert_eq!(
        attempt.usage,
        Usage { input: 321, cached: 300, cache_writes: 20, output: 9, thinking: 4 }
    );
    let replayed =
        async |turn| body(Anthropic, &[], &answered(turn)).await["messages"][0]["content"].take();
    let call = json!({"type": "tool_use", "id": "a", "name": "open", "input": {}});
    let all = json!([
        {"type": "thinking", "thinking": "", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "eA=="},
        {"type": "server_tool_use", "input": {"q": 1}},
        call,
    ]);
    assert_eq!(replayed(turn.clone()).await, all);
    assert_eq!(replayed(moved(turn)).await, json!([call]));
}

#[tokio::test]
async fn only_a_clean_stop_yields_calls() {
    for reason in ["max_tokens", "pause_turn", "refusal", "schema_enforcement_failed", "novel"] {
        let (turn, attempt) = receive(Anthropic, &thinking_and_a_call(reason)).await.unwrap();
        assert_ne!(attempt.stop, Stop::Done);
        assert_eq!((turn.calls, turn.native), (vec![], None));
    }
}

#[tokio::test]
async fn a_turn_of_thinking_alone_gains_text() {
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
    let (turn, _) =
        receive(Anthropic, &stream(&[(thinking.clone(), &[])], "end_turn")).await.unwrap();
    let sent = body(Anthropic, &[], &[Message::Assistant(turn)]).await;
    let expected = json!([thinking, {"type": "text", "text": "(empty)"}]);
    assert_eq!(sent["messages"][0]["content"], expected);
}

#[tokio::test]
async fn another_providers_calls_get_plain_unique_ids_and_object_inputs() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(500), "]".repeat(500));
    let calls = [("a", "[1]"), ("a", ""), ("open:0", &*deep)];
    let sent = body(Anthropic, &answered(foreign(&calls)), &[]).await;
    let column = |turn: usize, key: &str| -> Value {
        let blocks = sent["messages"][turn]["content"].as_array().unwrap();
        blocks.iter().map(|block| block[key].clone()).collect()
    };
    assert_eq!(column(0, "id"), json!(["a", "renamed_1", "renamed_2"]));
    assert_eq!(column(1, "tool_use_id"), column(0, "id"));
    assert_eq!(column(0, "input"), json!([{"invalid_json": "[1]"}, {}, {"invalid_json": deep}]));
}

#[tokio::test]
async fn a_lone_input_is_outside_the_cached_prefix() {
    let marks = async |turn: &[Message]| -> Vec<bool> {
        let sent = body(Anthropic, &[Message::user("a"), Message::assistant("b")], turn).await;
        let blocks = sent["messages"].as_array().unwrap().iter().map(|turn| &turn["content"][0]);
        let blocks = [&sent["system"][0]].into_iter().chain(blocks);
        blocks.map(|block| block.get("cache_control").is_some()).collect()
    };
    let turn = [Message::user("c"), Message::assistant("d"), Message::user("e")];
    assert_eq!(marks(&turn[..1]).await, [true, false, true, false]);
    assert_eq!(marks(&turn).await, [true, false, true, false, false, true]);
}

#[tokio::test]
async fn an_error_event_has_the_fault_of_its_type() {
    for (kind, message, fault) in [
        ("overloaded_error", "Overloaded", Fault::Transient),
        ("rate_limit_error", "Slow down", Fault::RateLimit),
        ("invalid_request_error", "Bad", Fault::Request),
        ("invalid_request_error", "Your credit balance is too low", Fault::Quota),
    ] {
        let error = json!({"type": kind, "message": message});
        let event = json!({"type": "error", "error": error, "request_id": "req_1"});
        let error = receive(Anthropic, &[event]).await.unwrap_err();
        assert_eq!((error.fault, error.request_id.as_deref()), (fault, Some("req_1")));
    }
}
