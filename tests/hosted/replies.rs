//! Streams that end properly.

use serde_json::json;
use typed_output::ErrorKind;
use typed_output::provider::Usage;

use crate::server::{DONE, Response, Server, Then, delta, event, finish, text};
use crate::{City, PARIS, model};

#[tokio::test]
async fn a_stream_split_at_every_byte_is_read_whole() {
    let usage = json!({
        "prompt_tokens": 40,
        "completion_tokens": 12,
        "prompt_tokens_details": {"cached_tokens": 32},
        "completion_tokens_details": {"reasoning_tokens": 3},
    });
    let stream = [
        ": keep-alive\n\n",
        &delta(json!({"role": "assistant", "content": null, "reasoning_content": "Hmm."})),
        &text(r#"{"name":"Zür"#),
        &text(r#"ich 🏔","stars":4}"#),
        &finish("stop"),
        &event(json!({"choices": [], "usage": usage, "timings": {}})),
        DONE,
    ];
    for newline in ["\n", "\r\n"] {
        let response = Response::stream(stream.concat().replace('\n', newline));
        let server = Server::start([response.byte_by_byte()]).await;
        let reply = model(server.provider()).agent().answer::<City>().ask("A city?").await.unwrap();

        assert_eq!(reply.data, City { name: "Zürich 🏔".into(), stars: 4 });
        let usage = Usage { input: 40, cached: 32, cache_writes: 0, output: 12, thinking: 3 };
        assert_eq!(reply.record.attempts[0].usage, usage);
    }
}

#[tokio::test]
async fn an_unclean_stop_is_an_error_even_with_a_valid_answer() {
    let refusal = delta(json!({"refusal": "I would rather not."})) + &finish("stop");
    for (ending, kind, cause) in [
        (finish("length"), ErrorKind::CutOff, "context size"),
        (finish("preempted"), ErrorKind::CutOff, "preempted"),
        (finish("content_filter"), ErrorKind::Refused, "content filter"),
        (refusal, ErrorKind::Refused, "I would rather not."),
    ] {
        let server = Server::start([Response::stream(text(PARIS) + &ending + DONE)]).await;
        let agent = model(server.provider()).agent().answer::<City>();
        let error = agent.ask("A city?").await.unwrap_err();

        assert_eq!(error.kind(), kind);
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(server.received().len(), 1);
    }
}

#[tokio::test]
async fn a_reply_arrives_though_the_server_leaves_the_stream_open() {
    let server = Server::start([Response::says(PARIS).then(Then::Stall)]).await;
    let reply = model(server.provider()).agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!(reply.text, PARIS);
}

#[tokio::test]
async fn dropping_a_call_hangs_up() {
    let server = Server::start([Response::stream(text("{")).then(Then::Stall)]).await;
    let agent = model(server.provider()).agent().answer::<City>();
    tokio::select! {
        reply = agent.ask("A city?").into_future() => panic!("a stalled call ended: {reply:?}"),
        () = server.stalled() => {}
    }
    let patience = std::time::Duration::from_secs(60);
    tokio::time::timeout(patience, server.hung_up()).await.expect("the connection stayed open");
}
