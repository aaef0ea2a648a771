//! What is sent.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use typed_output::provider::{AssistantTurn, ContentPart, ToolCall, ToolResult};
use typed_output::{Image, Message};

use super::{City, PARIS, city, search};
use crate::script::{calls, says};
use crate::server::{Server, agent};
use crate::vendors::{Anthropic, Vendor, list};

for_every_vendor!(
    no_unset_option_is_sent,
    an_option_is_sent_or_is_an_error,
    thinking_off_is_the_least_that_the_model_allows,
    an_image_is_sent,
    a_tools_image_is_sent,
    vendor_fields_and_headers_pass_through,
    the_prefix_is_the_same_bytes_under_ten_refines,
);

async fn no_unset_option_is_sent(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    server.agent().system("Be a guide.").answer::<City>().ask("A city?").await.unwrap();
    let (body, places) = (server.last().body, vendor.places());
    for member in body.as_object().unwrap().keys() {
        assert!(places.bare.contains(&member.as_str()), "{member} in {body}");
    }
    // Anthropic insists on a token limit.
    let limit = Some(places.max_tokens).filter(|_| vendor.name() != "anthropic");
    for option in [places.temperature, places.seed, limit, Some(places.thinking)] {
        assert_eq!(option.and_then(|option| body.pointer(option)), None, "{body}");
    }
    assert!(body.pointer(places.system).unwrap().to_string().contains("Be a guide."), "{body}");
    let schema = body.pointer(places.schema).unwrap();
    assert_eq!(schema["properties"]["name"]["description"], "The name in English");
}

async fn an_option_is_sent_or_is_an_error(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    let places = vendor.places();
    for (name, agent, place, value) in [
        ("temperature", server.agent().temperature(0.5), places.temperature, json!(0.5)),
        ("seed", server.agent().seed(7), places.seed, json!(7)),
        ("max_tokens", server.agent().max_tokens(321), Some(places.max_tokens), json!(321)),
    ] {
        let outcome = agent.answer::<City>().ask("A city?").await;
        match place {
            Some(place) => {
                outcome.unwrap();
                assert_eq!(server.last().body.pointer(place), Some(&value), "{name}");
            }
            None => assert!(outcome.unwrap_err().to_string().contains(name)),
        }
    }
}

/// The hosted vendors' servers play models whose thinking can't be turned off.
async fn thinking_off_is_the_least_that_the_model_allows(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    let thinking = || server.last().body.pointer(vendor.places().thinking).cloned();
    let guide = server.agent().thinking(false).answer::<City>();
    guide.ask("A city?").await.unwrap();
    let least = thinking();
    assert!(least.is_some(), "{}", server.last().text);

    // Finding the least may take refusals, but only once.
    server.take_refusals();
    guide.ask("Another?").await.unwrap();
    assert_eq!(thinking(), least);

    server.agent().thinking(true).answer::<City>().ask("A city?").await.unwrap();
    assert_ne!(thinking(), least);
}

async fn an_image_is_sent(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    let mut guide = server.agent().answer::<City>();
    guide.send("Where is this?").image(Image::new("image/png", b"\x89PNG\r\n")).await.unwrap();
    guide.send("").image(Image::new("image/jpeg", b"\xff\xd8\xff")).await.unwrap();
    let request = server.last().text;
    for part in ["Where is this?", "iVBORw0K\"", "/9j/\""] {
        assert_eq!(request.matches(part).count(), 1, "{part} in {request}");
    }
}

async fn a_tools_image_is_sent(vendor: Vendor) {
    let (id, name) = (String::from("call_1"), String::from("search"));
    let mut turn = AssistantTurn::default();
    turn.calls.push(ToolCall { id: id.clone(), name: name.clone(), arguments: "{}".into() });
    let image = Image::new("image/png", b"\x89PNG\r\n");
    let content = [ContentPart::Text("A map."), ContentPart::Image(&image)].into_iter().collect();
    let results = Message::Results(vec![ToolResult { id, name, content, failed: false }]);

    let server = Server::start(vendor, [calls([city("Paris", 5)]).whole()]).await;
    let mut guide = server.agent().tool(search()).terminal::<City>();
    guide.add_messages([Message::user("Look."), Message::Assistant(turn), results]);
    guide.ask("Where is it?").await.unwrap();
    let request = server.last().text;
    let places = ["A map.", "iVBORw0K\"", "Where is it?"].map(|part| request.find(part).unwrap());
    assert!(places.is_sorted(), "{request}");
}

async fn vendor_fields_and_headers_pass_through(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    let places = vendor.places();
    let (place, value) = &places.passthrough;
    let (outer, inner) = place[1..].split_once('/').unwrap();
    let extra = json!({outer: {inner: value}});
    let guide = agent(server.provider().header("x-team", "maps")).max_tokens(321).extra(extra);
    let reply = guide.answer::<City>().ask("A city?").await.unwrap();

    let request = server.last();
    assert_eq!(request.header("x-team"), "maps");
    assert_eq!(request.body.pointer(place), Some(value));
    assert_eq!(request.text, request.body.to_string(), "a key is there twice");
    // What the library put in the same object is still there.
    assert!(request.body.pointer(places.schema).is_some(), "{}", request.text);
    assert_eq!(request.body.pointer(places.max_tokens), Some(&json!(321)));
    assert_eq!(reply.record.usage(), vendor.usage());
}

async fn the_prefix_is_the_same_bytes_under_ten_refines(vendor: Vendor) {
    let names: Vec<_> = (0..10).map(|n| format!("City {n}")).collect();
    for terminal in [false, true] {
        let script = names.iter().map(|name| match terminal {
            true => calls([city(name, 3)]).whole(),
            false => says(&city(name, 3).1.to_string()).whole(),
        });
        let server = Server::start(vendor, script).await;
        let builder = server.agent().system("Be a guide.");
        if terminal {
            let mut guide = builder.tool(search()).terminal::<City>();
            for name in &names {
                guide.send("Another.").refine(|city: &City| named(city, name)).await.unwrap();
            }
        } else {
            let mut guide = builder.answer::<City>();
            for name in &names {
                guide.send("Another.").refine(|city: &City| named(city, name)).await.unwrap();
            }
        }

        let requests = server.requests();
        assert_eq!(requests.len(), 10);
        let first = prefix(vendor, &requests[0].text);
        assert!(first.contains("Be a guide.") && first.contains("The name in English"), "{first}");
        assert_eq!(first.contains("Search the atlas"), terminal);
        for pair in requests.windows(2) {
            assert_eq!(prefix(vendor, &pair[1].text), first);
            let [before, after] = [0, 1].map(|n| &pair[n].body[vendor.places().messages]);
            assert!(list(before).len() < list(after).len());
        }
    }
}

fn named(city: &City, name: &str) -> Result<(), String> {
    if city.name == name { Ok(()) } else { Err(format!("the name must be {name}")) }
}

/// The bytes of a request with its conversation cut out, all but a leading system message.
fn prefix(vendor: Vendor, request: &str) -> String {
    let members: HashMap<&str, &RawValue> = serde_json::from_str(request).unwrap();
    let conversation = members[vendor.places().messages].get();
    let messages: Vec<&RawValue> = serde_json::from_str(conversation).unwrap();
    let first: Value = serde_json::from_str(messages[0].get()).unwrap();
    request.replace(conversation, if first["role"] == "user" { "" } else { messages[0].get() })
}

#[tokio::test]
async fn anthropic_marks_what_calls_share_for_caching() {
    let server = Server::start(&Anthropic, [says(PARIS).whole()]).await;
    let mut guide = server.agent().system("Be a guide.").answer::<City>();
    guide.send("A city?").await.unwrap();
    assert!(server.last().body["system"].to_string().contains("cache_control"));
    guide.ask("Another?").await.unwrap();
    assert!(server.last().body["messages"][1].to_string().contains("cache_control"));
}
