//! Typed streams.

use typed_output::{Agent, StreamEvent};

use super::{City, PARIS, paris};
use crate::script::{Delivery, calls, says};
use crate::server::Server;
use crate::vendors::Vendor;

for_every_vendor!(an_answer_grows_in_a_stream_split_at_every_byte, a_terminals_arguments_grow);

/// Each name that the stream showed.
async fn names(agent: Agent<City>) -> Vec<String> {
    let (mut stream, mut names) = (agent.ask("A city?").stream(), Vec::new());
    loop {
        match stream.next().await.unwrap().unwrap() {
            StreamEvent::Partial(city) => names.extend(city.name.clone()),
            StreamEvent::Done(reply) => {
                assert_eq!(names.last(), Some(&paris().name));
                assert_eq!(reply.data, paris());
                return names;
            }
            other => panic!("{other:?}"),
        }
    }
}

async fn an_answer_grows_in_a_stream_split_at_every_byte(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).by(Delivery::ByteByByte)]).await;
    let names = names(server.agent().answer::<City>()).await;
    assert!(names.len() > 1 && names.is_sorted_by(|a, b| b.starts_with(a)), "{names:?}");
}

async fn a_terminals_arguments_grow(vendor: Vendor) {
    let turn = calls([("city", serde_json::from_str(PARIS).unwrap())]);
    let server = Server::start(vendor, [turn.by(Delivery::ByteByByte)]).await;
    let names = names(server.agent().terminal::<City>()).await;
    let sends_whole_calls = ["gemini", "ollama"].contains(&vendor.name());
    assert_eq!(names.len() == 1, sends_whole_calls, "{names:?}");
}
