//! What is redone, what is refused, and what is not bargained over.

use serde_json::json;
use typed_output::provider::{Capabilities, Event, Events, Finish, Request, Stop};
use typed_output::testing::Scripted;
use typed_output::{ErrorKind, Issue, Model, Provider, Usage, Wait};

use crate::{Invoice, TEXT, invoice, read, with};

#[test]
fn a_required_value_that_is_not_there_is_redone_once_and_then_fails() {
    let part = with("/grandTotal", 4800);
    let reply = read([part.clone(), invoice()]).0.unwrap();
    assert_eq!(
        reply.record.attempts[0].issues.to_string(),
        "- grandTotal: 4800 does not stand in the text"
    );
    let (error, script) = read([part, with("/grandTotal", 1234), invoice()]);
    assert_eq!((error.unwrap_err().kind(), script.requests().len()), (ErrorKind::Invalid, 2));
}

#[test]
fn a_model_can_say_that_nothing_is_there() {
    for reply in [
        json!({ "not_found": "It is a shopping list." }),
        json!({ "value": { "not_found": "It is a shopping list." } }),
    ] {
        let (error, script) = read([reply]);
        let error = error.unwrap_err();
        assert_eq!(
            (error.kind(), &*error.to_string()),
            (ErrorKind::NotFound, "nothing to extract: It is a shopping list.")
        );
        assert!(script.requests()[0].format.as_ref().unwrap().schema.get().contains("not_found"));
    }
}

#[test]
fn a_model_that_invents_all_that_is_required_has_found_nothing() {
    let mut invented = with("/vendor", "John Doe");
    invented["grandTotal"] = 350.into();
    let error = read([invented.clone(), invented]).0.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("vendor: \"John Doe\" does not stand"), "{error}");
}

#[test]
fn a_type_that_can_be_empty_is_not_offered_a_refusal() {
    let script = Scripted::new([json!(["Zed"])]);
    assert!(
        script.model().agent().extract::<Vec<String>>().ask(TEXT).wait().unwrap().data.is_empty()
    );
    assert!(!format!("{:?}", script.requests()).contains("not_found"));
}

#[test]
fn what_the_text_says_is_not_corrected_when_it_breaks_a_rule() {
    let nails = json!([{ "name": "drills", "count": 7 }, { "name": "nails", "count": 300 }]);
    for (written, words) in [
        (with("/lines", nails), ["lines[1].count", "300", "99"]),
        (with("/currency", "JPY"), ["currency", "JPY", "EUR"]),
    ] {
        let (error, script) = read([written, invoice()]);
        let error = error.unwrap_err();
        assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Invalid, 1));
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
    let sums = |_: &Invoice| Err(Issue::new("should be 12").at("grand_total"));
    let error = Scripted::new([invoice()])
        .model()
        .agent()
        .extract::<Invoice>()
        .ask(TEXT)
        .refine(sums)
        .wait()
        .unwrap_err();
    assert_eq!(
        error.issues().unwrap().to_string(),
        "- grandTotal: should be 12; the text says 1234.5"
    );
}

#[test]
fn how_a_value_is_written_and_what_is_inferred_are_corrected() {
    let mut missing = invoice();
    missing.as_object_mut().unwrap().remove("vendor");
    for first in [
        with("/due", "4 May 1998"),
        with("/grandTotal", "1.234,50"),
        with("/summary", "x".repeat(21)),
        missing,
    ] {
        let reply =
            read([first.clone(), invoice()]).0.unwrap_or_else(|error| panic!("{first}: {error}"));
        assert_eq!(reply.record.attempts.len(), 2);
    }
}

#[test]
fn a_provider_that_leaves_its_options_ends_the_call_with_what_the_model_meant() {
    struct Yen;
    impl Provider for Yen {
        fn name(&self) -> &str {
            "yen"
        }

        fn capabilities(&self) -> Capabilities {
            Capabilities { resumes: true, ..Default::default() }
        }

        fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
            assert!(request.open_options && request.turn.len() == 1);
            let finish = Finish::new(Stop::Malformed("it is no option".into()), Usage::default());
            let events = [
                Event::Text(r#"{"vendor": "Acme", "currency": "yen""#.into()),
                Event::Finish(finish),
            ];
            Box::pin(futures_util::stream::iter(events.map(Ok)))
        }
    }
    let error = Model::new(Yen).agent().extract::<Invoice>().ask(TEXT).wait().unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with(r#"currency: the model reads "yen", which is not one of "USD", "EUR""#),
        "{error}"
    );
}
