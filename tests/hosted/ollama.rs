//! Where Ollama is, and its versions that cut a conversation without saying so.

use serde_json::json;
use typed_output::{ErrorKind, Model};

use crate::model;
use crate::server::{Response, Server, Then};

/// A server of this version, each of whose replies takes so many tokens.
async fn ollama(version: &'static str, tokens: u32) -> (Server, Model) {
    let server = Server::answering(move |request| match &*request.line {
        "GET /v1/api/version HTTP/1.1" => Response::json(200, json!({"version": version})),
        _ => {
            let message = json!({"content": "Hello."});
            let line = json!({"message": message, "done": true, "done_reason": "stop", "eval_count": tokens});
            Response::json(200, line)
        }
    });
    let server = server.await;
    let [.., provider] = server.providers();
    (server, model(provider))
}

#[tokio::test]
async fn an_old_version_is_refused_whatever_may_not_fit() {
    let long = "word ".repeat(1000);
    let small_context = json!({"options": {"num_ctx": 16}});
    for (version, input, extra, tokens, sent) in [
        ("0.12.5", &*long, json!({}), 1, 0),
        ("0.9.30-rc1", "Hi.", small_context, 1, 0),
        ("0.5.7", "Hi.", json!({}), 5000, 1),
    ] {
        let (server, model) = ollama(version, tokens).await;
        let error = model.agent().extra(extra).prose().ask(input).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Setup);
        assert!([version, "0.12.6"].iter().all(|v| error.to_string().contains(v)), "{error}");
        assert_eq!(server.received().iter().filter(|r| r.line.starts_with("POST")).count(), sent);
    }
    let (_server, model) = ollama("0.12.5", 1).await;
    assert_eq!(model.agent().prose().ask("Hi.").await.unwrap().data, "Hello.");
}

#[tokio::test]
async fn a_later_version_is_asked_once() {
    for version in ["0.12.6", "0.12.10", "0.100.0-rc0", "1.0.0", "0.0.0"] {
        let (server, model) = ollama(version, 1).await;
        for _ in 0..2 {
            model.agent().prose().ask("word ".repeat(1000)).await.unwrap();
        }
        assert_eq!(server.received().len(), 3, "{version}");
    }
}

/// A test can't safely change its own environment, so this one runs itself as a child.
#[tokio::test]
async fn a_short_host_in_the_variable_is_completed() {
    if std::env::var("HOSTED_TEST_CHILD").is_ok() {
        let model = typed_output::connect("ollama:tiny").await.unwrap();
        return assert_eq!(model.agent().prose().ask("Hi.").await.unwrap().data, "Hello.");
    }
    let (server, _) = ollama("1.0.0", 1).await;
    let port = server.address.trim_start_matches("127.0.0.1");
    for (host, path) in [(format!("{}/llm", server.address), "/llm"), (port.into(), "")] {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", std::thread::current().name().unwrap()]);
        child.env("HOSTED_TEST_CHILD", "1").env("OLLAMA_HOST", host);
        let output = tokio::task::spawn_blocking(move || child.output()).await.unwrap().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        assert_eq!(server.received().pop().unwrap().line, format!("POST {path}/api/chat HTTP/1.1"));
    }
}

#[tokio::test]
async fn a_version_that_breaks_off_is_asked_for_again() {
    let version = Response::json(200, json!({"version": "0.12.5"}));
    let server = Server::start([version.clone().then(Then::Disconnect), version]).await;
    let [.., provider] = server.providers();
    let agent = model(provider.retry(crate::tries(2))).agent().prose();
    let error = agent.ask("word ".repeat(1000)).await.unwrap_err();
    assert!(error.to_string().contains("0.12.6"), "{error}");
    assert!(server.received().iter().all(|request| request.line.starts_with("GET")));
}
