use std::io::{Read, Seek};
use std::sync::Mutex;

use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::util::SubscriberInitExt;
use typed_output::Usage;
use typed_output::testing::{Scripted, Step};

use crate::search;

/// The spans of one call that uses a tool and is then refused.
async fn trace(with_text: bool) -> String {
    let mut file = tempfile::tempfile().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(Mutex::new(file.try_clone().unwrap()));
    let _scope = subscriber.finish().set_default();
    let usage = Usage { input: 10, cached: 4, cache_writes: 0, output: 5, thinking: 1 };
    let script = Scripted::new([
        Step::call("search", r#"{"text":"private"}"#).usage(usage),
        Step::refused("no"),
    ]);
    let agent = script
        .model()
        .agent()
        .system("private")
        .seed(7)
        .tool(search())
        .trace_text(with_text)
        .prose();
    agent.ask("private").key("k1").await.unwrap_err();
    let mut log = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut log)).unwrap();
    log
}

#[tokio::test]
async fn spans_follow_the_genai_conventions_and_hold_text_only_on_request() {
    // With one subscriber alone, tracing lets a test on another thread switch a span off for all.
    let _second = tracing_subscriber::registry().set_default();
    let log = trace(false).await;
    let fields = [
        r#"gen_ai.operation.name="invoke_agent""#,
        r#"gen_ai.operation.name="chat""#,
        r#"gen_ai.tool.name="search""#,
        "gen_ai.request.seed=7",
        "gen_ai.usage.input_tokens=10 gen_ai.usage.cache_read.input_tokens=4 gen_ai.usage.output_tokens=5",
        "content_filter",
        "error.type=Refused",
    ];
    for field in fields {
        assert!(log.contains(field), "no {field} in {log}");
    }
    assert!(!log.contains("private"), "{log}");
    assert!(trace(true).await.contains("found private"));
}
