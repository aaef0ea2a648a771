//! Replies that arrive whole.

use typed_output::ErrorKind;

use super::{City, OVERRATED, PARIS, failure, paris};
use crate::script::{Delivery, End, says};
use crate::server::Server;
use crate::vendors::Vendor;

for_every_vendor!(
    accepted,
    corrected,
    an_empty_reply_is_corrected,
    never_valid,
    cut_off,
    cut_off_while_thinking,
    refused,
    an_unknown_stop_reason_is_not_a_finish,
    split_at_every_byte,
);

async fn accepted(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).after_thinking().whole()]).await;
    let reply = server.agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!((reply.data, reply.text.as_str()), (paris(), PARIS));
    assert_eq!(reply.record.usage(), vendor.usage());
    assert_eq!(reply.record.fallbacks, [""; 0]);
    assert_eq!(server.requests().len(), 1);
}

async fn corrected(vendor: Vendor) {
    let server = Server::start(vendor, [says(OVERRATED).whole(), says(PARIS).whole()]).await;
    let reply = server.agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!(reply.data, paris());
    assert_eq!(reply.record.usage(), vendor.usage() + vendor.usage());

    let correction = serde_json::to_string(&reply.record.attempts[0].correction).unwrap();
    assert!(correction.contains("stars"), "{correction}");
    let retry = server.last().text;
    assert!(retry.find("Gotham").unwrap() < retry.find(&correction).unwrap(), "{retry}");
}

async fn an_empty_reply_is_corrected(vendor: Vendor) {
    for empty in [says(""), says(" \n"), says("").after_thinking()] {
        let server = Server::start(vendor, [empty.whole(), says(PARIS).whole()]).await;
        let reply = server.agent().answer::<City>().ask("A city?").await.unwrap();
        assert_eq!((reply.data, reply.record.attempts.len()), (paris(), 2));
    }
}

async fn never_valid(vendor: Vendor) {
    let server = Server::start(vendor, [says(OVERRATED).whole()]).await;
    let error = server.agent().retries(2).answer::<City>().ask("A city?").await.unwrap_err();
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::Invalid, 3), "{error}");
}

/// The text happens to be valid, so only the stop reason can tell.
async fn cut_off(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).ending(End::CutOff).whole()]).await;
    let error = failure(&server).await;
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::CutOff, 1), "{error}");
    assert_eq!(error.record().unwrap().usage(), vendor.usage());
}

async fn cut_off_while_thinking(vendor: Vendor) {
    let turn = says("").after_thinking().ending(End::CutOff);
    let server = Server::start(vendor, [turn.whole()]).await;
    let error = failure(&server).await;
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::CutOff, 1), "{error}");
}

async fn refused(vendor: Vendor) {
    let server = Server::start(vendor, [says("Not that.").ending(End::Refused).whole()]).await;
    let error = server.agent().retries(1).answer::<City>().ask("A city?").await.unwrap_err();
    // Ollama has no signal for a refusal, so there it is a reply that isn't JSON.
    let expected =
        if vendor.name() == "ollama" { (ErrorKind::Invalid, 2) } else { (ErrorKind::Refused, 1) };
    assert_eq!((error.kind(), server.requests().len()), expected, "{error}");
}

async fn an_unknown_stop_reason_is_not_a_finish(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).ending(End::Unknown).whole()]).await;
    let error = failure(&server).await;
    assert!(error.to_string().to_lowercase().contains("novel_reason"), "{error}");
}

async fn split_at_every_byte(vendor: Vendor) {
    let name = "São \"Paulo\"\n東京 🗼\u{2028}";
    let text = serde_json::json!({"name": name, "stars": 4}).to_string();
    let step = says(&text).after_thinking().by(Delivery::ByteByByte);
    let server = Server::start(vendor, [step]).await;
    let reply = server.agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!((reply.data.name.as_str(), reply.text), (name, text));
    assert_eq!((reply.record.usage(), server.requests().len()), (vendor.usage(), 1));
}
