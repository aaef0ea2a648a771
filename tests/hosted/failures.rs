//! Servers that refuse, break or stall.

use std::error::Error;
use std::time::Duration;

use serde_json::json;
use typed_output::hosted::Hosted;
use typed_output::provider::Fault;

use crate::server::{DONE, Response, Server, Then, event, finish, text};
use crate::{PARIS, failure};

#[tokio::test]
async fn a_status_says_whether_to_try_again() {
    for (status, code, fault) in [
        (400, json!(400), Fault::Request),
        (401, json!("invalid_api_key"), Fault::Setup),
        (402, json!(null), Fault::Quota),
        (404, json!("model_not_found"), Fault::Setup),
        (408, json!(null), Fault::Transient),
        (429, json!("rate_limit_exceeded"), Fault::RateLimit),
        (429, json!("insufficient_quota"), Fault::Quota),
        (503, json!(503), Fault::Transient),
    ] {
        let response = Response::json(status, json!({"error": {"message": "No.", "code": code}}));
        let response = response.header("x-request-id", "req_1").header("retry-after", "0.25");
        let server = Server::start([response]).await;
        let error = failure(server.provider().key("sk-test")).await;

        assert_eq!((error.fault, error.status), (fault, Some(status)));
        let advice = error.message.strip_prefix("No.").unwrap();
        assert_eq!(advice.contains("`/chat/completions` follows the base URL"), status == 404);
        assert_eq!(error.request_id.as_deref(), Some("req_1"));
        assert_eq!(error.retry_after, Some(Duration::from_millis(250)));
    }
}

#[tokio::test]
async fn any_error_body_gives_a_one_line_message() {
    let plain = |body: &str| Response::new(400, "text/plain", body);
    for (response, message) in [
        (Response::json(400, json!({"error": "No."})), "No."),
        (Response::json(400, json!({"object": "error", "message": "No."})), "No."),
        (Response::json(200, json!({"error": {"message": "No.", "code": 400}})), "No."),
        (plain("Not\nnow.\n").header("retry-after", "-1e999"), "Not now."),
        (plain(""), "Bad Request"),
        (plain(&"endless ".repeat(1000)).then(Then::Repeat), "Bad Request"),
    ] {
        let server = Server::start([response]).await;
        let error = failure(server.provider()).await;
        assert_eq!((error.fault, &*error.message), (Fault::Request, message));
    }
}

#[tokio::test]
async fn a_stream_that_goes_wrong_after_a_valid_answer_is_a_failure() {
    let after_answer = |rest: &[u8]| Response::stream([text(PARIS).as_bytes(), rest].concat());
    let complaint = event(json!({"error": {"message": "Out of memory.", "code": 500}}));
    for (response, cause) in [
        (after_answer(b""), "before its final event"),
        (after_answer(finish("stop").as_bytes()), "before its final event"),
        (after_answer(DONE.as_bytes()), "without a finish reason"),
        (after_answer(b"").then(Then::Disconnect), "the stream broke"),
        (after_answer((complaint + DONE).as_bytes()), "Out of memory."),
        (after_answer((finish("error") + DONE).as_bytes()), "the server failed"),
        (after_answer(b"data: {\"choices\n\n"), "not a completion chunk"),
        (after_answer(b"{\n \"error\": \"Bare.\"\n}\n").byte_by_byte(), "Bare."),
        (after_answer(b"data: \xff\n\n"), "malformed"),
    ] {
        let server = Server::start([response.header("x-request-id", "req_2")]).await;
        let error = failure(server.provider()).await;

        assert!(error.message.contains(cause), "{error}");
        assert_eq!((error.fault, error.request_id.as_deref()), (Fault::Transient, Some("req_2")));
    }
}

#[tokio::test]
async fn a_stall_and_a_trickle_time_out() {
    let limit = Duration::from_millis(100);
    let stall = Server::start([Response::stream(text("{")).then(Then::Stall)]).await;
    let trickle = Server::start([Response::stream(": wait\n\n").then(Then::Repeat)]).await;
    for provider in [stall.provider().idle_timeout(limit), trickle.provider().total_timeout(limit)]
    {
        let error = failure(provider).await;
        assert_eq!(error.fault, Fault::Transient);
        assert!(error.message.contains("timed out"), "{error}");
    }
}

#[tokio::test]
async fn an_endless_stream_is_refused_at_the_size_limit() {
    let comment = format!(":{}\n", " ".repeat(1 << 20));
    let server = Server::start([Response::stream(comment).then(Then::Repeat)]).await;
    let error = failure(server.provider()).await;
    assert_eq!(
        (error.fault, &*error.message),
        (Fault::Request, "the stream is longer than 128 MiB")
    );
}

#[tokio::test]
async fn a_web_page_points_at_the_base_url() {
    let server = Server::start([Response::new(200, "text/html", "<h1>Welcome</h1>")]).await;
    let error = failure(server.provider()).await;
    assert_eq!(error.fault, Fault::Setup);
    assert!(error.message.contains("check the base URL"), "{error}");
}

#[tokio::test]
async fn a_refused_connection_names_the_server_and_not_the_login() {
    // Bound, so that the port is ours, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let provider = Hosted::compatible("tiny", format!("http://me:hunter2@{address}?key=hunter2"));
    let error = failure(provider.retry(crate::tries(2))).await;

    assert_eq!(error.fault, Fault::Transient);
    assert!(error.message.starts_with(&format!("no reply from http://{address}: ")), "{error}");
    let causes = Vec::from_iter(std::iter::successors(error.source(), |&cause| cause.source()));
    assert!(causes.iter().any(|cause| cause.is::<std::io::Error>()), "{error:?}");
    assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
}

#[tokio::test]
async fn an_error_in_any_form_outweighs_a_later_stop() {
    let in_choice = event(json!({"choices": [{"delta": {}, "error": {"message": "Broken."}}]}));
    let on_every_protocol = [
        "event: error\ndata: Broken.\n\n",
        "data: {\"reason\": \"Broken.\"}\nevent:error\n\n",
        "error: {\"message\": \"Broken.\"}\n\n",
        "{\"error\": \"Broken.\"}\n\n",
    ];
    let on_chat = [event(json!({"object": "error", "message": "Broken."})), in_choice];
    for error in on_every_protocol.into_iter().chain(on_chat.iter().map(String::as_str)) {
        let stream = Response::stream([error, &text(PARIS), &finish("stop"), DONE].concat());
        let server = Server::start([stream.byte_by_byte()]).await;
        let protocols = if on_every_protocol.contains(&error) { 4 } else { 1 };
        for provider in server.providers().into_iter().take(protocols) {
            let failure = failure(provider).await;
            assert!(failure.message.contains("Broken."), "{error}: {failure}");
        }
    }
}

#[tokio::test]
async fn a_403_inside_a_successful_response_does_not_stop_a_pool() {
    let forbidden = json!({"error": {"message": "Not this one.", "code": 403}});
    for first in [Response::stream(event(forbidden.clone())), Response::json(200, forbidden)] {
        let server = Server::start([first, Response::says(PARIS)]).await;
        let agent = crate::model(server.provider()).agent().prose();
        let outcomes = agent.pool(["Rude.", "A city?"]).concurrency(1).await;
        assert!(outcomes[0].error().is_some() && outcomes[1].read().is_some(), "{outcomes:?}");
    }
}
