//! The servers themselves: a request that passes is refused once it has a known mistake in it.

use serde_json::{Value, json};

use super::{City, PARIS, city, search, search_for};
use crate::http::Request;
use crate::script::{calls, says};
use crate::server::Server;
use crate::vendors::{Anthropic, Gemini, Ollama, Responses, Vendor};

for_every_vendor!(a_broken_tool_loop_is_refused, a_schema_beyond_the_dialect_is_refused);

/// A request with a signed call and its result.
async fn tool_loop(vendor: Vendor) -> Request {
    let turns = [[search_for("France")], [city("Paris", 5)]].map(calls);
    let server = Server::start(vendor, turns.map(|turn| turn.after_thinking().whole())).await;
    server.agent().tool(search()).terminal::<City>().ask("A city?").await.unwrap();
    server.last()
}

#[track_caller]
fn assert_refused(vendor: Vendor, request: &Request, mistake: impl FnOnce(&mut Value)) {
    let mut request = request.clone();
    assert_eq!(vendor.admit(&request), Ok(()));
    mistake(&mut request.body);
    assert!(vendor.admit(&request).is_err(), "{}", request.body);
}

async fn a_broken_tool_loop_is_refused(vendor: Vendor) {
    let (request, messages) = (tool_loop(vendor).await, vendor.places().messages);
    assert_refused(vendor, &request, |body| body["temprature"] = json!(1));
    assert_refused(vendor, &request, |body| {
        let messages = body[messages].as_array_mut().unwrap();
        let question = messages.iter().find(|message| message["role"] == "user").unwrap().clone();
        *messages.last_mut().unwrap() = question;
    });
    if let Some(signature) = vendor.places().signature {
        let forged = request.text.replace(signature, "FAKE");
        assert_refused(vendor, &request, |body| *body = serde_json::from_str(&forged).unwrap());
    }
}

async fn a_schema_beyond_the_dialect_is_refused(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    server.agent().answer::<City>().ask("A city?").await.unwrap();
    assert_refused(vendor, &server.last(), |body| {
        let schema = body.pointer_mut(vendor.places().schema).unwrap();
        schema["properties"]["name"] = json!({"$ref": "#", "uniqueItems": true});
    });
}

#[tokio::test]
async fn each_vendors_own_rules_are_enforced() {
    let request = tool_loop(&Anthropic).await;
    assert_refused(&Anthropic, &request, |body| body["tool_choice"] = json!({"type": "any"}));
    assert_refused(&Anthropic, &request, |body| body["system"] = json!("Something else."));
    assert_refused(&Anthropic, &request, |body| {
        body["messages"][1]["content"].as_array_mut().unwrap().remove(0);
    });
    assert_refused(&Responses, &tool_loop(&Responses).await, |body| {
        body["input"].as_array_mut().unwrap().retain(|item| item["type"] != "reasoning");
    });
    assert_refused(&Gemini, &tool_loop(&Gemini).await, |body| {
        body["contents"][0]["parts"] = json!([]);
    });
    assert_refused(&Ollama, &tool_loop(&Ollama).await, |body| body["truncate"] = json!(true));
}
