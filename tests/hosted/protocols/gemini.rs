use std::time::Duration;

use serde_json::{Value, json};
use typed_output::provider::{Fault, Stop, Usage};

use super::Protocol::Gemini;
use super::{answered, body, foreign, moved, receive};

/// A chunk for each part, then the finish reason, then usage.
fn stream(parts: &[Value], reason: &str) -> Vec<Value> {
    let chunks = parts.iter().map(|part| json!({"candidates": [{"content": {"parts": [part]}}]}));
    let usage = json!({"promptTokenCount": 30, "candidatesTokenCount": 5, "thoughtsTokenCount": 4});
    let end = [json!({"candidates": [{"finishReason": reason}]}), json!({"usageMetadata": usage})];
    chunks.chain(end).collect()
}

#[tokio::test]
async fn signatures_stay_on_their_parts_and_results_echo_only_given_ids() {
    let parts = [
        json!({"text": "Hm.", "thought": true}),
        json!({"text": "One "}),
        json!({"text": "moment."}),
        json!({"functionCall": {"name": "open"}, "thoughtSignature": "c2ln"}),
        json!({"functionCall": {"id": "b", "name": "open", "args": {"n": 1}}}),
        json!({"text": "", "thoughtSignature": "ZW5k"}),
    ];
    let (turn, attempt) = receive(Gemini, &stream(&parts, "STOP")).await.unwrap();
    assert_eq!(turn.text, "One moment.");
    assert_eq!(
        attempt.usage,
        Usage { input: 30, cached: 0, cache_writes: 0, output: 9, thinking: 4 }
    );

    let sent = body(Gemini, &answered(moved(turn)), &[]).await;
    let replayed = json!([parts[0], {"text": "One moment."}, parts[3], parts[4], parts[5]]);
    assert_eq!(sent["contents"][0]["parts"], replayed);
    let results = json!([
        {"functionResponse": {"name": "open", "response": {"error": "Locked."}}},
        {"functionResponse": {"id": "b", "name": "open", "response": {"error": "Locked."}}},
    ]);
    assert_eq!(sent["contents"][1]["parts"], results);
}

#[tokio::test]
async fn another_providers_first_call_is_excused_its_signature() {
    let sent = body(Gemini, &answered(foreign(&[("a", "{oops"), ("b", "{}")])), &[]).await;
    let first = json!({"id": "a", "name": "open", "args": {"invalid_json": "{oops"}});
    let expected = json!([
        {"functionCall": first, "thoughtSignature": "skip_thought_signature_validator"},
        {"functionCall": {"id": "b", "name": "open", "args": {}}},
    ]);
    assert_eq!(sent["contents"][0]["parts"], expected);
}

#[tokio::test]
async fn only_a_clean_stop_yields_calls() {
    let stop = async |reason| {
        let call = json!({"functionCall": {"name": "open"}});
        let (turn, attempt) = receive(Gemini, &stream(&[call], reason)).await.unwrap();
        assert_eq!(turn.calls, []);
        attempt.stop
    };
    assert!(matches!(stop("MALFORMED_FUNCTION_CALL").await, Stop::Malformed(_)));
    assert!(matches!(stop("RECITATION").await, Stop::Refused(why) if why.contains("RECITATION")));
    for reason in ["CONTINUATION", "OTHER", "NOVEL"] {
        assert!(
            matches!(stop(reason).await, Stop::CutOff(limit) if limit.to_string().contains(reason))
        );
    }
}

#[tokio::test]
async fn details_decide_an_errors_fault_and_wait() {
    let read = async |code: u16, detail: Value| {
        let details = json!([detail, {"retryDelay": "1.5s"}]);
        let chunk = json!({"error": {"code": code, "message": "No.", "details": details}});
        receive(Gemini, &[chunk]).await.unwrap_err()
    };
    let quota = |id| json!({"violations": [{"quotaId": id}]});
    let error = read(429, quota("RequestsPerMinute")).await;
    assert_eq!(error.fault, Fault::RateLimit);
    assert_eq!(error.retry_after, Some(Duration::from_millis(1500)));
    let error = read(429, quota("RequestsPerDay")).await;
    assert_eq!((error.fault, error.retry_after), (Fault::Quota, None));
    assert_eq!(read(400, json!({"reason": "API_KEY_INVALID"})).await.fault, Fault::Setup);
}
