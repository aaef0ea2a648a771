//! What is particular to OpenAI's Responses API.

use serde_json::{Value, json};
use typed_output::Model;
use typed_output::hosted::Hosted;
use typed_output::provider::Cutoff;

use crate::server::{Response, Server, event};
use crate::{City, PARIS, model};

fn openai(server: &Server) -> Model {
    model(Hosted::openai("tiny").base_url(server.url()).key("sk-test"))
}

fn message(phase: &str, text: &str) -> Value {
    let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
    json!({"type": "message", "id": phase, "role": "assistant", "phase": phase, "content": content})
}

fn output(items: &[Value]) -> Response {
    let events = items.iter().flat_map(|item| {
        [
            json!({"type": "response.output_item.added", "item": item}),
            json!({"type": "response.output_text.delta", "delta": item["content"][0]["text"]}),
            json!({"type": "response.output_item.done", "item": item}),
        ]
    });
    let end = json!({"type": "response.completed", "response": {"status": "completed"}});
    Response::stream(events.chain([end]).map(event).collect::<String>())
}

#[tokio::test]
async fn commentary_is_not_the_answer_but_goes_back_with_the_reasoning() {
    let items = [
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "xyz"}),
        message("commentary", r#"Perhaps {"name":"Rome","stars":1}."#),
        message("final_answer", PARIS),
    ];
    let server = Server::start([output(&items)]).await;
    let mut agent = openai(&server).agent().system("Rate cities.").answer::<City>();
    assert_eq!(agent.send("A city?").await.unwrap().text, PARIS);
    agent.send("Again?").await.unwrap();

    let body = &server.received()[1].body;
    assert_eq!(body["store"], false);
    let input = body["input"].as_array().unwrap();
    assert_eq!(input[2..5], items);
    let is_marked = |at: usize| input[at]["content"][0].get("prompt_cache_breakpoint").is_some();
    assert_eq!([0, 1, 5].map(is_marked), [true, true, false]);
}

#[tokio::test]
async fn reasoning_that_is_only_an_id_does_not_go_back() {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": null});
    let server = Server::start([output(&[reasoning, message("final_answer", "Hello.")])]).await;
    let mut agent = openai(&server).agent().prose();
    agent.send("Hi.").await.unwrap();
    agent.send("Hi.").await.unwrap();

    let said = json!({"type": "message", "role": "assistant", "content": "Hello."});
    assert_eq!(server.received()[1].body["input"][1], said);
}

#[tokio::test]
async fn a_model_that_refuses_the_cache_marker_is_not_sent_it_again() {
    let complaint = json!({"message": "prompt_cache_breakpoint is not supported on this model"});
    let refusal = Response::json(400, json!({"error": complaint}));
    let server = Server::start([refusal, output(&[message("final_answer", "Hello.")])]).await;
    let agent = openai(&server).agent().system("Be brief.").prose();
    agent.ask("Hi.").await.unwrap();
    agent.ask("Hi.").await.unwrap();

    let bodies = server.received().into_iter().map(|request| request.body.to_string());
    let marked: Vec<_> = bodies.map(|body| body.contains("prompt_cache_breakpoint")).collect();
    assert_eq!(marked, [true, false, false]);
}

#[tokio::test]
async fn a_context_size_that_fails_to_come_is_not_taken_for_no_limit() {
    let reply = output(&[message("final_answer", "Once upon")]).header("server", "llama.cpp");
    let server = Server::start([reply, Response::json(503, json!({"error": "Busy."}))]).await;
    let [_, provider, ..] = server.providers();
    assert_eq!(crate::failure(provider).await.status, Some(503));
}

#[tokio::test]
async fn a_reply_that_uses_up_a_limit_in_extra_is_cut_off() {
    let outcome = json!({"status": "completed", "usage": {"output_tokens": 2}});
    let stream = event(json!({"type": "response.output_text.delta", "delta": "Once upon"}))
        + &event(json!({"type": "response.completed", "response": outcome}));
    let server = Server::start([Response::stream(stream)]).await;
    let ask = async |limit: u32| {
        let agent =
            openai(&server).agent().max_tokens(2).extra(json!({"max_output_tokens": limit}));
        agent.prose().ask("A story?").await.map_err(|error| error.cutoff().cloned())
    };
    assert_eq!(ask(1).await.unwrap_err(), Some(Cutoff::Tokens(Some(1))));
    assert_eq!(ask(3).await.unwrap().data, "Once upon");
}
