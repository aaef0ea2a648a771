//! One bad field in a long reply.

use serde_json::{Value, json};
use typed_output::Output;

use crate::script::{calls, says};
use crate::server::Server;
use crate::vendors::{Vendor, list};

for_every_vendor!(an_answer_is_redone_on_the_same_prefix, a_terminal_is_redone_on_the_same_prefix);

#[derive(Debug, Output)]
struct Stop {
    city: String,
    #[output(len = ..=40)]
    motto: String,
    notes: String,
}

#[derive(Debug, Output)]
struct Tour {
    title: String,
    stops: Vec<Stop>,
}

const MOTTO: &str = "Tossed by the waves, and never sunk";

fn tour(motto: &str) -> Value {
    let stop = |at| {
        let (motto, notes) =
            (if at == 3 { motto } else { "Welcome" }, "Walk along the river at dusk. ".repeat(7));
        json!({ "city": format!("City {at}"), "motto": motto, "notes": notes })
    };
    json!({ "title": "Eight cities", "stops": Vec::from_iter((0..8).map(stop)) })
}

/// The second request is the first with two more messages. A schema that is only a grammar may differ.
#[track_caller]
fn assert_same_prefix(vendor: Vendor, server: &Server, schema_may_differ: bool) {
    let [first, second] = [0, 1].map(|at| {
        let mut body: Value = serde_json::from_str(&server.requests()[at].text).unwrap();
        body.pointer_mut(vendor.places().schema).filter(|_| schema_may_differ).map(Value::take);
        let messages = body[vendor.places().messages].take();
        // Where the cache ends is marked on a message, and is no part of it.
        let plain =
            |it: &Value| it.to_string().replace(r#","cache_control":{"type":"ephemeral"}"#, "");
        (body.to_string(), Vec::from_iter(list(&messages).iter().map(plain)))
    });
    assert_eq!((&first.0, &first.1[..]), (&second.0, &second.1[..first.1.len()]));
}

async fn an_answer_is_redone_on_the_same_prefix(vendor: Vendor) {
    let (bad, good) = (tour(&MOTTO.repeat(4)).to_string(), tour(MOTTO).to_string());
    // The model fills in the form that a first run shows it.
    let trial = Server::start(vendor, [says(&bad).whole(), says(&good).whole()]).await;
    let record = trial.agent().answer::<Tour>().ask("A tour?").await.unwrap().record;
    let form = record.attempts[0].correction.as_ref().unwrap().lines().last().unwrap();
    let values = form.replace("<new value>", &json!(MOTTO).to_string());
    assert!(good.len() > 2000 && values.len() * 10 < good.len(), "{values}");
    println!("{} of {} bytes", values.len(), good.len());

    let server =
        Server::start(vendor, [says(&bad).after_thinking().whole(), says(&values).whole()]).await;
    assert_eq!(server.agent().answer::<Tour>().ask("A tour?").await.unwrap().text, good);
    assert_same_prefix(vendor, &server, form.starts_with(r#"{"stops[3].motto""#));
}

async fn a_terminal_is_redone_on_the_same_prefix(vendor: Vendor) {
    let (bad, values) =
        (calls([("tour", tour(&MOTTO.repeat(4)))]), json!({ "stops[3].motto": MOTTO }));
    let steps = [
        bad.after_thinking(),
        says(&values.to_string()).after_thinking(),
        calls([("tour", tour("Hi"))]),
    ];
    let server = Server::start(vendor, steps.map(|turn| turn.whole())).await;
    let mut guide = server.agent().terminal::<Tour>();
    assert_eq!(
        serde_json::from_str::<Value>(&guide.send("A tour?").await.unwrap().text).unwrap(),
        tour(MOTTO)
    );
    assert_same_prefix(vendor, &server, false);
    // The vendor takes a history with the call that was put together.
    guide.send("Another?").await.unwrap();
    assert!(server.last().text.contains(MOTTO));
}
