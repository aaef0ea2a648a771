//! The cases. Each is written once and runs for every vendor.

mod controls;
mod failures;
mod history;
mod redos;
mod replies;
mod requests;
mod schemas;
mod streams;
mod tools;

use serde_json::json;
use typed_output::{Error, Output, Tool};

use crate::http::Request;
use crate::server::Server;
use crate::vendors::Vendor;

#[derive(Debug, PartialEq, Output)]
pub struct City {
    #[describe("The name in English")]
    name: String,
    #[output(range = 1..=5)]
    stars: u8,
}

#[derive(Output)]
struct Query {
    #[output(len = 1..=20)]
    topic: String,
}

pub const PARIS: &str = r#"{"name":"Paris","stars":5}"#;
const OVERRATED: &str = r#"{"name":"Gotham","stars":9}"#;

fn paris() -> City {
    City { name: "Paris".into(), stars: 5 }
}

/// A call of the terminal tool.
fn city(name: &str, stars: u8) -> (&'static str, serde_json::Value) {
    ("city", json!({"name": name, "stars": stars}))
}

fn search_for(topic: &str) -> (&'static str, serde_json::Value) {
    ("search", json!({"topic": topic}))
}

fn search() -> Tool {
    Tool::new("search", "Search the atlas", async |query: Query| match query.topic.as_str() {
        "Mordor" => Err("the atlas is torn there"),
        topic => Ok(format!("facts about {topic}")),
    })
}

/// The error of one call that must fail.
async fn failure(server: &Server) -> Error {
    server.agent().answer::<City>().ask("A city?").await.unwrap_err()
}

/// Asserts how many pieces of signed thinking a request replays, where the vendor signs any.
#[track_caller]
fn assert_signatures(vendor: Vendor, request: &Request, expected: usize) {
    if let Some(signature) = vendor.places().signature {
        assert_eq!(request.text.matches(signature).count(), expected, "{}", request.text);
    }
}
