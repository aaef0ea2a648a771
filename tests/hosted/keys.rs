//! A key goes to its server and nowhere else.

use std::env;

use serde_json::json;
use typed_output::hosted::{Hosted, HostedBuilder};
use typed_output::provider::{Fault, Provider};

use crate::server::{Response, Server, event};
use crate::{City, PARIS, failure, model};

/// Everything that a caller could print after a failed call.
async fn printable(builder: HostedBuilder) -> String {
    let provider = builder.clone().build().unwrap();
    let agent = model(builder.clone()).agent().answer::<City>();
    let error = agent.ask("A city?").await.unwrap_err();
    format!("{builder:?} {provider:?} {error} {error:?} {:?}", error.record())
}

#[tokio::test]
async fn a_key_is_sent_and_never_shown_even_if_the_server_quotes_it() {
    let complaint = json!({"error": {"message": "Wrong key: sk-hunter2.", "code": 401}});
    for response in [Response::json(401, complaint.clone()), Response::stream(event(complaint))] {
        let server = Server::start([response.header("x-request-id", "for-sk-hunter2")]).await;
        let shown = printable(server.provider().key("sk-hunter2\n")).await;

        assert_eq!(server.received()[0].headers["authorization"], "Bearer sk-hunter2");
        assert!(shown.contains("Wrong key: ***.") && !shown.contains("hunter2"), "{shown}");
    }
}

#[tokio::test]
async fn credentials_in_the_url_are_sent_and_never_shown() {
    let basic = "bWU6aHVudGVyMkA=";
    let quoted = format!("Denied: hunter2@ {basic} ?key=hunter2-hunter2-hunter2");
    let server = Server::start([Response::new(403, "text/plain", quoted)]).await;
    let url = format!("http://me:hunter2%40@{}/v1?key=hunter2-hunter2-hunter2", server.address);
    let shown = printable(Hosted::compatible("tiny", url)).await;

    assert_eq!(server.received()[0].headers["authorization"], format!("Basic {basic}"));
    assert!(shown.contains("Denied: *** *** ?key=***") && !shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Server::start([Response::says(PARIS)]).await;
    let redirect = Response::new(307, "text/plain", "").header("location", &elsewhere.url());
    let server = Server::start([redirect]).await;
    let error = failure(server.provider().key("sk-hunter2")).await;

    assert_eq!((error.fault, error.status), (Fault::Setup, Some(307)));
    assert!(elsewhere.received().is_empty());
}

#[tokio::test]
async fn a_reqwest_client_is_used_and_follows_no_redirect() {
    let elsewhere = Server::start([Response::says(PARIS)]).await;
    let redirect = Response::new(307, "text/plain", "").header("location", &elsewhere.url());
    let server = Server::start([Response::says(PARIS), redirect]).await;
    let cookie = [(reqwest::header::COOKIE, "mine".try_into().unwrap())];
    let client = || {
        reqwest::Client::builder().no_proxy().default_headers(cookie.clone().into_iter().collect())
    };
    let provider = server.provider().header("api-key", "hunter2").client(client);

    model(provider.clone()).agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!(server.received()[0].headers["cookie"], "mine");
    assert_eq!(failure(provider).await.status, Some(307));
    assert!(elsewhere.received().is_empty());
}

#[tokio::test]
async fn a_header_is_sent_and_its_value_never_shown() {
    let server = Server::start([Response::new(403, "text/plain", "Denied: hunter2")]).await;
    let shown = printable(server.provider().header("X-Gateway", "Token hunter2")).await;

    assert_eq!(server.received()[0].headers["x-gateway"], "Token hunter2");
    assert!(shown.contains("Denied: ***") && !shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn a_missing_key_names_its_variable() {
    let server = Server::start([Response::json(401, json!({"error": "Who are you?"}))]).await;
    let error = failure(server.provider()).await;
    assert_eq!(error.message, "no key was sent, set OUTPUT_API_KEY: Who are you?");
}

/// A test can't safely change its own environment, so this one runs itself as a child.
#[tokio::test]
async fn connect_reads_only_its_own_variable_and_uses_no_proxy_on_loopback() {
    const CHILD_MODEL: &str = "HOSTED_TEST_MODEL";
    if let Ok(name) = env::var(CHILD_MODEL) {
        let model = typed_output::connect(&name).await.unwrap();
        model.agent().answer::<City>().ask("A city?").await.unwrap();
        return;
    }

    let this_test = std::thread::current().name().unwrap().to_owned();
    for (variable, sent) in [("OUTPUT_API_KEY", Some("Bearer sk-env")), ("OPENAI_API_KEY", None)] {
        let server = Server::start([Response::says(PARIS)]).await;
        let proxy = Server::start([Response::says(PARIS)]).await;
        let mut child = std::process::Command::new(env::current_exe().unwrap());
        child
            .args(["--exact", &this_test])
            .env_remove("OUTPUT_API_KEY")
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
            .env("HTTP_PROXY", format!("http://{}", proxy.address))
            .env(variable, "sk-env")
            .env(CHILD_MODEL, format!("compatible:@cf/tiny@{}", server.url()));
        let output = tokio::task::spawn_blocking(move || child.output()).await.unwrap().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));

        assert!(proxy.received().is_empty());
        let request = &server.received()[0];
        assert_eq!(request.body["model"], "@cf/tiny");
        assert_eq!(request.headers.get("authorization").map(String::as_str), sent);
    }
}

/// A test can't safely change its own environment, so this one runs itself as a child.
#[tokio::test]
async fn the_variable_goes_to_the_first_server_alone() {
    if env::var("OUTPUT_API_KEY").as_deref() != Ok("sk-child") {
        let mut child = std::process::Command::new(env::current_exe().unwrap());
        child.args(["--exact", std::thread::current().name().unwrap()]);
        let output = child.env("OUTPUT_API_KEY", "sk-child").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("ok. 1 passed"), "{printed}");
    }
    let who = || Server::start([Response::json(401, json!({"error": "Who are you?"}))]);
    let (first, second) = (who().await, who().await);
    for (server, sent) in [(&first, true), (&second, false), (&first, true)] {
        let error = failure(Hosted::compatible("tiny", server.url())).await;
        assert_eq!(server.received().pop().unwrap().headers.contains_key("authorization"), sent);
        assert_eq!(error.message.contains("OUTPUT_API_KEY goes to one server"), !sent, "{error}");
    }
}

/// A test can't safely change its own environment, so this one runs itself as a child.
#[tokio::test]
async fn the_variable_does_not_follow_your_own_client_through_a_proxy() {
    if let Ok(url) = env::var("HOSTED_TEST_URL") {
        let error = failure(Hosted::compatible("tiny", url).client(reqwest::Client::builder)).await;
        return assert!(error.message.contains("a proxy without https"), "{error}");
    }
    let who = || Server::start([Response::json(401, json!({"error": "Who are you?"}))]);
    let (server, proxy) = (who().await, who().await);
    let mut child = std::process::Command::new(env::current_exe().unwrap());
    child
        .args(["--exact", std::thread::current().name().unwrap()])
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .env("HTTP_PROXY", format!("http://{}", proxy.address))
        .env("OUTPUT_API_KEY", "sk-env")
        .env("HOSTED_TEST_URL", server.url());
    let output = tokio::task::spawn_blocking(move || child.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(!proxy.received()[0].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_key_is_hidden_however_the_server_escapes_it() {
    const KEY: &str = "sk/hunter+2=";
    let echoes = [
        r"sk\/hunter\u002B2=",
        r"sk\\\/hunter\\u002b2\u003D",
        r"\u0073k/hunter 2=",
        "sk%2Fhunter%2b2%3D",
        "sk%252Fhunter%252B2%253D",
        "sk&#x2F;hunter&#43;2&equals;",
    ];
    let body = format!(r#"{{"detail":"{}"}}"#, echoes.join(","));
    let server = Server::start([Response::new(401, "application/json", body)]).await;
    for provider in server.providers() {
        let in_query = format!("{}?api_key=sk%2Fhunter%2B2%3D", server.url());
        for agent in [
            model(provider.clone().key(KEY)).agent(),
            model(provider.clone().header("x-gateway", KEY)).agent(),
            model(provider.clone().base_url(in_query)).agent(),
            model(provider).agent().extra(json!({"upstream": {"api_key": KEY}})),
        ] {
            let error = agent.prose().ask("Hi.").await.unwrap_err().to_string();
            assert!(error.contains(r#"{"detail":"***,***,***,***,***,***"}"#), "{error}");
        }
    }
}

#[tokio::test]
async fn a_servers_identity_tells_it_apart_and_holds_no_secret() {
    let (one, other) = (Server::start([]).await, Server::start([]).await);
    let identity = |url: String| {
        Hosted::compatible("tiny", url).key("").build().unwrap().server().unwrap().to_owned()
    };
    let plain = identity(one.url());
    assert_eq!(plain, format!("http://{}#5ed01aceb5f72824", one.address));
    assert_eq!(plain, identity(format!("http://me:hunter2@{}/v1/?api_key=hunter2", one.address)));
    for url in [other.url(), one.url() + "/hunter2", one.url() + "?deployment=hunter2"] {
        let different = identity(url);
        assert!(different != plain && !different.contains("hunter2"), "{different}");
    }
}
