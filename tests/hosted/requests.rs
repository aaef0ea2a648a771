//! What goes over the wire.

use std::time::Duration;

use serde_json::json;
use typed_output::hosted::Hosted;
use typed_output::provider::Fault;

use crate::server::{Response, Server};
use crate::{City, PARIS, model, tries};

#[tokio::test]
async fn a_request_has_the_schema_and_no_option_that_was_not_set() {
    let server = Server::start([Response::says(PARIS)]).await;
    let agent = model(server.provider()).agent().system("You rate cities.").answer::<City>();
    agent.ask("A city?").await.unwrap();

    let request = &server.received()[0];
    assert_eq!(request.line, "POST /v1/chat/completions HTTP/1.1");
    assert!(!request.headers.contains_key("authorization"));
    let body = &request.body;
    let keys: Vec<_> = body.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["model", "messages", "response_format", "stream", "stream_options"]);
    assert_eq!(body["model"], "tiny");
    assert_eq!(body["messages"][1], json!({"role": "user", "content": "A city?"}));

    let system = body["messages"][0]["content"].as_str().unwrap();
    assert!(system.contains("You rate cities.") && system.contains("The name in English"));
    let format = &body["response_format"];
    assert_eq!(format["type"], "json_schema");
    assert_eq!(format["json_schema"]["name"], "city");
    let stars = &format["json_schema"]["schema"]["properties"]["stars"];
    assert!(stars["description"].as_str().unwrap().ends_with("to 5."), "{stars}");
}

#[tokio::test]
async fn options_are_sent_when_set() {
    let server = Server::start([Response::says("Hello.")]).await;
    let builder = model(server.provider()).agent();
    let agent = builder.temperature(0.5).seed(7).max_tokens(64).thinking(false).prose();
    agent.ask("Hi.").await.unwrap();

    let expected = json!({
        "model": "tiny",
        "messages": [{"role": "user", "content": "Hi."}],
        "temperature": 0.5,
        "seed": 7,
        "max_tokens": 64,
        "chat_template_kwargs": {"enable_thinking": false},
        "stream": true,
        "stream_options": {"include_usage": true},
    });
    assert_eq!(server.received()[0].body, expected);
}

#[tokio::test]
async fn a_correction_follows_the_rejected_reply_on_the_same_connection() {
    let wrong = r#"{"name":"Paris","stars":9}"#;
    let server = Server::start([Response::says(wrong).byte_by_byte(), Response::says(PARIS)]).await;
    let reply = model(server.provider()).agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!(reply.data.stars, 5);

    let second = &server.received()[1];
    assert_eq!(second.connection, 0);
    assert_eq!(second.body["messages"][2], json!({"role": "assistant", "content": wrong}));
    assert!(second.body["messages"][3]["content"].as_str().unwrap().contains("stars"));
}

#[tokio::test]
async fn the_base_url_may_have_a_trailing_slash_and_a_query() {
    let server = Server::start([Response::says("Hello.")]).await;
    let provider = Hosted::compatible("tiny", server.url() + "/?api-version=1").key("");
    model(provider).agent().prose().ask("Hi.").await.unwrap();
    assert_eq!(server.received()[0].line, "POST /v1/chat/completions?api-version=1 HTTP/1.1");
}

#[tokio::test]
async fn bad_options_are_refused_without_quoting_secrets() {
    let server = Server::start([Response::says("Hello.")]).await;
    let at = |prefix| Hosted::compatible("tiny", format!("{prefix}{}/v1", server.address));
    for (builder, cause) in [
        (Hosted::compatible(" ", server.url()), "name is empty"),
        (at(""), "should look like"),
        (at("ftp://me:hunter2@"), "http:// or https://"),
        (at("http://me:hunter2@["), "should look like"),
        (Hosted::compatible("tiny", format!("http://{}x", server.address)), "should look like"),
        (at("http://").header("x-key: hunter2", ""), "name is malformed"),
        (at("http://").header("x-key", "hunter2\r\nx-admin: 1"), "`x-key`"),
        (at("http://me:hunter2@").key("hunter2"), "not both"),
        (at("http://").key("hunter2\r\nx-admin: 1"), "HTTP header"),
    ] {
        let error = builder.build().unwrap_err();
        assert_eq!(error.fault, Fault::Setup);
        assert!(error.message.contains(cause) && !error.message.contains("hunter2"), "{error}");
    }
}

/// The first call's connection belongs to the test's runtime, which `wait` then blocks.
#[test]
fn waiting_works_inside_a_runtime_that_has_made_a_call() {
    use typed_output::Wait;
    let server = Server::start([Response::says(PARIS)]).wait();
    let agent = model(server.provider()).agent().answer::<City>();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        assert_eq!(agent.ask("A city?").await.unwrap().data.stars, 5);
        assert_eq!(agent.ask("Another?").wait().unwrap().data.stars, 5);
    });
}

/// Such a refine blocks the worker that its own connection's task is queued on.
#[test]
fn a_spawned_calls_refine_can_wait_for_a_hosted_agent() {
    use typed_output::Wait;
    let server = Server::start([Response::says(PARIS)]).wait();
    let agent = model(server.provider().idle_timeout(Duration::from_secs(20)).retry(tries(1)))
        .agent()
        .answer::<City>();
    let judge = agent.fork();
    let agrees = move |city: &City| {
        (judge.ask("Yours?").wait().unwrap().data == *city).then_some(()).ok_or("no")
    };
    assert_eq!(agent.ask("A city?").refine(agrees).spawn().wait().unwrap().data.stars, 5);
}
