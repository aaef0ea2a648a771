//! Thinking and signatures on their way back. The servers refuse a replay that is wrong.

use super::{City, OVERRATED, PARIS, assert_signatures, city, paris, search, search_for};
use crate::script::{Turn, calls, says};
use crate::server::Server;
use crate::vendors::Vendor;

for_every_vendor!(
    thinking_is_replayed,
    thinking_survives_a_rejected_attempt_being_left_out,
    a_signed_call_that_fails_a_refine_is_corrected,
    a_tool_call_beside_a_rejected_terminal_is_kept,
    thinking_goes_with_a_terminal,
    exchanges_can_be_kept_out_of_order,
);

async fn thinker(vendor: Vendor, turns: impl IntoIterator<Item = Turn>) -> Server {
    Server::start(vendor, turns.into_iter().map(|turn| turn.after_thinking().whole())).await
}

async fn thinking_is_replayed(vendor: Vendor) {
    let server = thinker(vendor, [says(PARIS)]).await;
    let mut guide = server.agent().system("Be a guide.").answer::<City>();
    for earlier in 0..3 {
        guide.send("A city?").await.unwrap();
        assert_signatures(vendor, &server.last(), earlier);
        assert_eq!(server.last().text.matches("Paris").count(), earlier);
    }
}

async fn thinking_survives_a_rejected_attempt_being_left_out(vendor: Vendor) {
    let server = thinker(vendor, [says(PARIS), says(OVERRATED), says(PARIS)]).await;
    let mut guide = server.agent().system("Be a guide.").answer::<City>();
    guide.send("A city?").await.unwrap();
    guide.send("Another?").await.unwrap();
    assert_signatures(vendor, &server.last(), 2);

    for kept in 2..4 {
        assert_eq!(guide.send("And another?").await.unwrap().data, paris());
        let request = server.last().text;
        assert!(!request.contains("Gotham"), "{request}");
        assert_eq!(request.matches("Paris").count(), kept, "{request}");
    }
}

async fn a_signed_call_that_fails_a_refine_is_corrected(vendor: Vendor) {
    let turns = [[city("Gotham", 3)], [search_for("France")], [city("Paris", 5)]].map(calls);
    let server = thinker(vendor, turns).await;
    let mut guide = server.agent().tool(search()).terminal::<City>();
    let real = |city: &City| if city.name == "Gotham" { Err("must be on a map") } else { Ok(()) };
    assert_eq!(guide.send("A city?").refine(real).await.unwrap().data, paris());
    let retry = &server.requests()[1];
    assert!(retry.text.contains("must be on a map"), "{}", retry.text);
    assert_signatures(vendor, retry, 1);
    assert_signatures(vendor, &server.last(), 2);

    guide.send("Another?").await.unwrap();
    let request = server.last().text;
    assert!(request.contains("facts about France") && !request.contains("Gotham"), "{request}");
}

async fn a_tool_call_beside_a_rejected_terminal_is_kept(vendor: Vendor) {
    let turns = [calls([city("Gotham", 9), search_for("France")]), calls([city("Paris", 5)])];
    let server = thinker(vendor, turns).await;
    let mut guide = server.agent().tool(search()).terminal::<City>();
    guide.send("A city?").await.unwrap();
    guide.send("Another?").await.unwrap();
    let request = server.last().text;
    assert!(request.contains("facts about France") && !request.contains("Gotham"), "{request}");
}

async fn thinking_goes_with_a_terminal(vendor: Vendor) {
    let server = thinker(vendor, [says("Paris, I'd say."), calls([city("Paris", 5)])]).await;
    let mut guide = server.agent().thinking(true).terminal::<City>();
    let reply = guide.send("A city?").await.unwrap();
    assert_eq!((reply.data, reply.record.attempts.len()), (paris(), 2));
    assert_eq!(guide.send("Another?").await.unwrap().data, paris());
}

async fn exchanges_can_be_kept_out_of_order(vendor: Vendor) {
    let server = thinker(vendor, [says(PARIS)]).await;
    let mut guide = server.agent().answer::<City>();
    let (first, second) = (guide.ask("One?").await.unwrap(), guide.ask("Two?").await.unwrap());
    guide.keep(&second);
    guide.keep(&first);
    guide.send("Three?").await.unwrap();
    assert_eq!(server.last().text.matches("Paris").count(), 2);
}
