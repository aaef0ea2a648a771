//! Streams that end properly.

use serde_json::json;
use typed_output::ErrorKind;
use typed_output::provider::{Cutoff, Stop, Usage};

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
    for newline in ["\n", "\r\n", "\r"] {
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

#[tokio::test]
async fn of_several_choices_the_first_is_the_reply() {
    let chat = |index: u8, text: &str, end: &str| json!({"index": index, "delta": {"content": text}, "finish_reason": end});
    let gemini = |index: u8, text: &str, end: &str| json!({"index": index, "content": {"parts": [{"text": text}]}, "finishReason": end});
    let chat = [json!([chat(1, "5", "")]), json!([chat(1, "5", "length"), chat(0, "4", "stop")])];
    let gemini = [json!([gemini(0, "4", "STOP")]), json!([gemini(1, "5", "MAX_TOKENS")])];
    let server = Server::start([
        Response::stream(chat.map(|all| event(json!({"choices": all}))).concat() + DONE),
        Response::stream(gemini.map(|all| event(json!({"candidates": all}))).concat()),
    ])
    .await;
    let [chat, _, _, gemini, _] = server.providers();
    for provider in [chat, gemini] {
        let agent = model(provider).agent().extra(json!({"n": 2})).prose();
        assert_eq!(agent.ask("A number?").await.unwrap().data, "4");
    }
}

#[tokio::test]
async fn separate_messages_do_not_run_together() {
    let message = |text| {
        event(json!({"type": "response.output_item.added", "item": {"type": "message"}}))
            + &event(json!({"type": "response.output_text.delta", "delta": text}))
    };
    let block = |index: u8, kind, text| {
        let block = json!({"type": kind, "text": text});
        event(json!({"type": "content_block_start", "index": index, "content_block": block}))
    };
    let blocks = [
        block(0, "text", "4"),
        block(1, "thinking", ""),
        block(2, "text", "5"),
        event(json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}})),
        event(json!({"type": "message_stop"})),
    ];
    let messages = [message("4"), message("5"), event(json!({"type": "response.completed"}))];
    let server = Server::start([messages.concat(), blocks.concat()].map(Response::stream)).await;
    let [_, openai, anthropic, ..] = server.providers();
    for provider in [openai, anthropic] {
        assert_eq!(model(provider).agent().prose().ask("A number?").await.unwrap().data, "4\n\n5");
    }
}

#[tokio::test]
async fn a_cut_off_reply_says_which_limit_it_met() {
    for (reason, tokens, limit) in
        [("length", 8, Cutoff::Tokens(Some(8))), ("model_length", 3, Cutoff::Context(None))]
    {
        let usage = event(json!({"choices": [], "usage": {"completion_tokens": tokens}}));
        let server = Server::start([Response::stream(finish(reason) + &usage + DONE)]).await;
        let agent = model(server.provider()).agent().max_tokens(8).prose();
        let error = agent.ask("A story?").await.unwrap_err();
        assert_eq!(error.record().unwrap().attempts[0].stop, Stop::CutOff(limit));
    }
}

#[tokio::test]
async fn a_backlog_of_tokens_arrives_whole_and_in_order() {
    let words = Vec::from_iter((0..3000).map(|n| format!("\"{n}\"é")));
    let stream = String::from_iter(words.iter().map(|word| text(word))) + &finish("stop") + DONE;
    let server = Server::start([Response::stream(stream)]).await;
    let reply = model(server.provider()).agent().prose().ask("Count.").await.unwrap();
    assert_eq!(reply.data, words.concat());
}
