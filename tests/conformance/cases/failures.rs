//! What goes wrong between here and the model.

use std::time::Duration;

use typed_output::ErrorKind;
use typed_output::provider::Fault;

use super::{City, PARIS, failure, paris};
use crate::script::{Delivery, End, Kind, Step, fails, rate_limit, says};
use crate::server::{KEY, REQUEST_ID, Server, agent};
use crate::vendors::{Gemini, Vendor};

for_every_vendor!(
    a_short_retry_after_is_waited_out,
    a_long_retry_after_is_an_error_at_once,
    a_spent_quota_is_not_retried,
    a_bad_request_is_not_retried,
    a_server_error_is_retried,
    a_broken_stream_is_retried_from_the_start,
    a_broken_stream_is_never_an_answer,
    a_clean_stop_does_not_undo_a_failure,
    a_stall_times_out,
    a_wrong_key_is_a_setup_error_without_the_key,
    an_echoed_key_stays_out_of_errors,
    no_key_follows_a_redirect,
);

const ROME: &str = r#"{"name":"Rome","stars":4}"#;
const BREAKS: [Delivery; 3] = [Delivery::Error, Delivery::Disconnect, Delivery::Unfinished];

/// A retry of the transport sends the same bytes, and is not an attempt of the model's.
async fn assert_recovers(vendor: Vendor, step: Step) {
    let server = Server::start(vendor, [step, says(PARIS).whole()]).await;
    let reply = server.agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!((reply.data, reply.text.as_str(), reply.record.attempts.len()), (paris(), PARIS, 1));
    let [first, second] = &server.requests()[..] else { panic!("expected two requests") };
    assert_eq!(first.text, second.text);
}

async fn assert_gives_up_for_an_hour(vendor: Vendor, step: Step) {
    let server = Server::start(vendor, [step, says(PARIS).whole()]).await;
    let error = failure(&server).await;
    let error = error.provider().unwrap();
    assert_eq!((error.fault, error.status), (Fault::RateLimit, Some(429)), "{error}");
    assert!(error.retry_after >= Some(Duration::from_secs(3600)), "{error}");
    assert_eq!(server.requests().len(), 1);
}

async fn a_short_retry_after_is_waited_out(vendor: Vendor) {
    for value in ["0", "0.01", "Sun, 06 Nov 1994 08:49:37 GMT", "soon", "-1"] {
        assert_recovers(vendor, rate_limit("retry-after", value)).await;
    }
    assert_recovers(vendor, rate_limit("retry-after-ms", "3600e-3")).await;
    assert_recovers(vendor, fails(Kind::RateLimit, "Slow down.")).await;
}

async fn a_long_retry_after_is_an_error_at_once(vendor: Vendor) {
    for value in ["3600", "3600.5", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        assert_gives_up_for_an_hour(vendor, rate_limit("retry-after", value)).await;
    }
    assert_gives_up_for_an_hour(vendor, rate_limit("retry-after-ms", "3600000")).await;
}

#[tokio::test]
async fn gemini_gives_its_wait_in_the_body() {
    assert_recovers(&Gemini, fails(Kind::RetryInfo("0.01s"), "Slow down.")).await;
    assert_gives_up_for_an_hour(&Gemini, fails(Kind::RetryInfo("3600s"), "Slow down.")).await;
}

async fn a_spent_quota_is_not_retried(vendor: Vendor) {
    let server = Server::start(vendor, [fails(Kind::Quota, "Nothing is left.")]).await;
    let error = failure(&server).await;
    assert_eq!((error.provider().unwrap().fault, server.requests().len()), (Fault::Quota, 1));
}

async fn a_bad_request_is_not_retried(vendor: Vendor) {
    let server = Server::start(vendor, [fails(Kind::BadRequest, "The prompt is too long.")]).await;
    let error = failure(&server).await;
    let error = error.provider().unwrap();
    assert_eq!((error.fault, error.status), (Fault::Request, Some(400)));
    assert_eq!(error.message, "The prompt is too long.");
    assert_eq!(error.request_id.as_deref(), vendor.request_id_header().and(Some(REQUEST_ID)));
    assert_eq!(server.requests().len(), 1);
}

async fn a_server_error_is_retried(vendor: Vendor) {
    for kind in [Kind::Internal, Kind::Overloaded] {
        assert_recovers(vendor, fails(kind, "Oops.")).await;

        let server = Server::start(vendor, [fails(kind, "Oops.")]).await;
        let error = failure(&server).await;
        let error = error.provider().unwrap();
        assert_eq!((error.fault, error.status), (Fault::Transient, Some(vendor.error(kind, "").0)));
        assert!(error.message.contains("Oops."), "{error}");
        assert_eq!(server.requests().len(), 3);
    }
}

async fn a_broken_stream_is_retried_from_the_start(vendor: Vendor) {
    for delivery in BREAKS {
        assert_recovers(vendor, says(ROME).after_thinking().by(delivery)).await;
    }
}

async fn a_broken_stream_is_never_an_answer(vendor: Vendor) {
    for delivery in BREAKS {
        let server = Server::start(vendor, [says(PARIS).by(delivery)]).await;
        let error = failure(&server).await;
        let error = error.provider().unwrap();
        assert_eq!((error.fault, server.requests().len()), (Fault::Transient, 3), "{error}");
        assert_eq!(error.message.contains("The engine fell over."), delivery == Delivery::Error);
        assert_eq!(error.request_id.as_deref(), vendor.request_id_header().and(Some(REQUEST_ID)));
    }
}

async fn a_clean_stop_does_not_undo_a_failure(vendor: Vendor) {
    for (step, kind) in [
        (says(PARIS).by(Delivery::ErrorThenStop), ErrorKind::Provider),
        (says(PARIS).ending(End::CutOff).by(Delivery::ThenStop), ErrorKind::CutOff),
        (says(PARIS).ending(End::Unknown).by(Delivery::ThenStop), ErrorKind::CutOff),
    ] {
        let server = Server::start(vendor, [step]).await;
        let error = failure(&server).await;
        assert_eq!(error.kind(), kind, "{error}");
    }
}

async fn a_stall_times_out(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).by(Delivery::Stall)]).await;
    let limit = Duration::from_millis(30);
    for provider in [server.provider().idle_timeout(limit), server.provider().total_timeout(limit)]
    {
        let error = agent(provider).answer::<City>().ask("A city?").await.unwrap_err();
        assert_eq!(error.provider().unwrap().fault, Fault::Transient, "{error}");
    }
}

async fn a_wrong_key_is_a_setup_error_without_the_key(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    let guide = agent(server.provider().key("sk-mistyped-key")).answer::<City>();
    let error = guide.ask("A city?").await.unwrap_err();
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::Setup, 1), "{error}");
    let shown = format!("{error} {error:?} {:?} {:?} {guide:?}", error.provider(), error.record());
    assert!(shown.contains("API key not valid") && !shown.contains("mistyped"), "{shown}");
}

async fn an_echoed_key_stays_out_of_errors(vendor: Vendor) {
    for kind in [Kind::BadRequest, Kind::Quota, Kind::Internal] {
        let server = Server::start(vendor, [fails(kind, &format!("You sent {KEY}."))]).await;
        let error = failure(&server).await;
        let shown = format!("{error:?} {:?} {:?}", error.provider(), server.provider());
        assert!(shown.contains("You sent") && !shown.contains(KEY), "{shown}");
    }
}

async fn no_key_follows_a_redirect(vendor: Vendor) {
    let elsewhere = Server::start(vendor, [says(PARIS).whole()]).await;
    let server = Server::start(vendor, [Step::Redirect(elsewhere.origin.clone())]).await;
    let error = failure(&server).await;
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::Setup, 1), "{error}");
    assert!(elsewhere.requests().is_empty());
}
