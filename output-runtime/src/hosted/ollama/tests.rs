use serde_json::json;

use super::Chat;
use crate::hosted::fixtures::{answered, body, foreign, receive};
use crate::hosted::protocol::Protocol;
use crate::provider::{Fault, Stop};

#[test]
fn short_hosts_are_completed() {
    for (short, whole) in [
        ("box", "http://box:11434"),
        ("box:80/llm", "http://box:80/llm"),
        (":9000", "http://127.0.0.1:9000"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:9000", "http://[::1]:9000"),
        ("https://box", "https://box"),
    ] {
        assert_eq!(Chat.complete_base_url(short.into()), whole);
    }
}

#[test]
fn thinking_and_calls_are_replayed() {
    let function = json!({"name": "open", "arguments": {"n": 1}});
    let stream = [
        json!({"message": {"thinking": "Hm."}}),
        json!({"message": {"tool_calls": [{"function": function}]}}),
        json!({"done": true, "done_reason": "stop"}),
    ];
    let (turn, _) = receive(&Chat, &stream).unwrap();
    let sent = body(&Chat, &answered(turn), &answered(foreign(&[("b", "7")])));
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

#[test]
fn errors_are_told_apart_by_their_words() {
    let fail = |message: &str| receive(&Chat, &[json!({"error": message})]);
    let error = fail("the input length exceeds the context length").unwrap_err();
    assert_eq!(error.fault, Fault::Request);
    assert!(error.message.contains("num_ctx"));
    assert_eq!(fail("unexpected EOF").unwrap_err().fault, Fault::Transient);
    let (_, finish) = fail("error parsing tool call: raw='{'").unwrap();
    assert!(matches!(finish.stop, Stop::Malformed(_)));
}
