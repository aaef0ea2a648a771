use serde_json::json;
use typed_output::provider::{Fault, Stop};

use super::Protocol::Ollama;
use super::{answered, body, foreign, receive};

#[tokio::test]
async fn thinking_and_calls_are_replayed() {
    let function = json!({"name": "open", "arguments": {"n": 1}});
    let stream = [
        json!({"message": {"thinking": "Hm."}}),
        json!({"message": {"tool_calls": [{"function": function}]}}),
        json!({"done": true, "done_reason": "stop"}),
    ];
    let (turn, _) = receive(Ollama, &stream).await.unwrap();
    let sent = body(Ollama, &answered(turn), &answered(foreign(&[("b", "7")]))).await;
    let calls = json!([{"id": "call_0", "function": function}]);
    let own = json!({"role": "assistant", "content": "", "thinking": "Hm.", "tool_calls": calls});
    assert_eq!(sent["messages"][1], own);
    let function = json!({"name": "open", "arguments": {"invalid_json": "7"}});
    let calls = json!([{"id": "b", "function": function}]);
    assert_eq!(
        sent["messages"][3],
        json!({"role": "assistant", "content": "", "tool_calls": calls})
    );
    assert_eq!([&sent["truncate"], &sent["shift"]], [false, false]);
}

#[tokio::test]
async fn errors_are_told_apart_by_their_words() {
    let fail = async |message: &str| receive(Ollama, &[json!({"error": message})]).await;
    let error = fail("the input length exceeds the context length").await.unwrap_err();
    assert_eq!(error.fault, Fault::Request);
    assert!(error.message.contains("num_ctx"));
    assert_eq!(fail("unexpected EOF").await.unwrap_err().fault, Fault::Transient);
    let (_, attempt) = fail("error parsing tool call: raw='{'").await.unwrap();
    assert!(matches!(attempt.stop, Stop::Malformed(_)));
}
