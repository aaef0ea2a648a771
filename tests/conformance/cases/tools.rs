//! Tool loops.

use serde_json::json;
use typed_output::{ErrorKind, Output, Tool};

use super::{City, PARIS, assert_signatures, city, paris, search, search_for};
use crate::script::{Delivery, End, Turn, calls, says};
use crate::server::Server;
use crate::vendors::Vendor;

for_every_vendor!(
    a_tool_goes_with_a_typed_answer,
    every_call_of_a_turn_is_answered,
    a_tool_may_have_no_parameters,
    a_cut_off_call_is_not_accepted,
    a_broken_streams_calls_are_forgotten,
);

async fn a_tool_goes_with_a_typed_answer(vendor: Vendor) {
    // Elsewhere not every model can call a tool under a format, so the answer is a tool as well.
    let native = ["anthropic", "chat", "responses"].contains(&vendor.name());
    let answer = if native { says(PARIS) } else { calls([city("Paris", 5)]) };
    let lookup = Turn { text: "Let me look.".into(), ..calls([search_for("France")]) };
    let server = Server::start(vendor, [lookup.after_thinking().whole(), answer.whole()]).await;
    let reply = server.agent().tool(search()).answer::<City>().ask("A city?").await.unwrap();
    assert_eq!((reply.data, reply.record.attempts.len()), (paris(), 2));

    let request = server.last();
    assert_eq!(request.body.pointer(vendor.places().schema).is_some(), native);
    assert!(request.text.contains("facts about France"), "{}", request.text);
    assert_signatures(vendor, &request, 1);
}

async fn every_call_of_a_turn_is_answered(vendor: Vendor) {
    let turn = calls([
        search_for("France"),
        ("search", json!({"topic": 7})),
        ("teleport", json!({})),
        search_for("Mordor"),
        search_for("Italy"),
    ]);
    for turn in [turn.clone(), turn.after_thinking()] {
        let script = [turn.by(Delivery::ByteByByte), calls([city("Paris", 5)]).whole()];
        let server = Server::start(vendor, script).await;
        let mut guide = server.agent().tool(search()).terminal::<City>();
        let reply = guide.send("A city?").await.unwrap();
        assert_eq!(reply.data, paris());

        let results = &reply.record.attempts[0].results;
        let failed: Vec<_> = results.iter().map(|result| result.failed).collect();
        assert_eq!(failed, [false, true, true, true, false]);
        assert!(results[1].content.contains("topic"), "{results:?}");
        let request = server.last().text;
        let places = ["about France", "is torn", "about Italy"].map(|s| request.find(s).unwrap());
        assert!(places.is_sorted(), "{request}");

        guide.send("Another?").await.unwrap();
        assert!(server.last().text.contains("facts about Italy"));
    }
}

async fn a_tool_may_have_no_parameters(vendor: Vendor) {
    #[derive(Output)]
    struct Nothing {}
    let clock = Tool::new("clock", "", async |_: Nothing| Ok::<_, String>("teatime"));
    let script = [calls([("clock", json!({}))]).whole(), says("Tea!").whole()];
    let server = Server::start(vendor, script).await;
    assert_eq!(server.agent().tool(clock).prose().ask("When?").await.unwrap().data, "Tea!");
    assert!(server.last().text.contains("teatime"), "{}", server.last().text);
}

async fn a_cut_off_call_is_not_accepted(vendor: Vendor) {
    let turn = calls([city("Paris", 5)]).ending(End::CutOff);
    let server = Server::start(vendor, [turn.whole()]).await;
    let error = server.agent().terminal::<City>().ask("A city?").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CutOff, "{error}");
    assert_eq!(error.record().unwrap().attempts[0].calls, []);
}

async fn a_broken_streams_calls_are_forgotten(vendor: Vendor) {
    let script = [
        calls([city("Gotham", 3)]).after_thinking().by(Delivery::Disconnect),
        calls([city("Paris", 5)]).after_thinking().whole(),
    ];
    let server = Server::start(vendor, script).await;
    let mut guide = server.agent().terminal::<City>();
    assert_eq!(guide.send("A city?").await.unwrap().data, paris());
    guide.send("Another?").await.unwrap();
    assert!(!server.last().text.contains("Gotham"));
}
