//! What is returned, and where it stands.

use std::collections::BTreeMap;

use serde_json::json;
use typed_output::provider::Capabilities;
use typed_output::testing::Scripted;
use typed_output::{
    Dialect, ErrorKind, Format, Image, Memo, Output, RepairKind, Roster, StreamEvent, Wait,
};

use crate::{Invoice, TEXT, invoice, read, with};

#[test]
fn each_value_has_its_bytes_however_the_text_writes_it() {
    let (reply, script) = read([invoice()]);
    let reply = reply.unwrap();
    let at = |path: &str| reply.span(path).map(|span| &TEXT[span]);
    assert_eq!((at("vendor"), at("due")), (Some("ACME  Tools"), Some("4 May 1998")));
    assert_eq!((at("grand_total"), at("grandTotal")), (Some("1.234,50"), Some("1.234,50")));
    assert_eq!((at("lines[0].count"), at("lines[1].count")), (Some("2"), Some("two")));
    assert_eq!([at("contact"), at("currency"), at("summary"), at("lines")], [None; 4]);
    assert_eq!(script.requests()[0].settings.temperature, Some(0.0));
}

#[test]
fn an_optional_value_or_an_item_that_is_not_there_is_dropped_on_the_record() {
    let mut written = with("/contact", "John Doe");
    written["due"] = "N/A".into();
    written["lines"].as_array_mut().unwrap().insert(0, json!({ "name": "drills", "count": 7 }));
    let reply = read([written]).0.unwrap();
    assert_eq!((&reply.data.contact, reply.data.due, reply.data.lines.len()), (&None, None, 2));
    assert_eq!(Invoice::parse(&reply.text).as_ref(), Ok(&reply.data));
    assert_eq!(&TEXT[reply.span("lines[1].name").unwrap()], "saws");
    let repairs = &reply.record.attempts[0].repairs;
    assert!(repairs.iter().all(|repair| repair.kind == RepairKind::NotInInput));
    assert_eq!(
        Vec::from_iter(repairs.iter().map(|it| it.path.to_string())),
        ["due", "contact", "lines[0]"]
    );
}

#[test]
fn a_date_that_reads_two_ways_is_not_guessed() {
    #[derive(Debug, Output)]
    struct Dates {
        maybe: Option<chrono::NaiveDate>,
    }
    let script = Scripted::new([json!({ "maybe": "2023-04-03" }), json!("2023-04-03")]);
    let reply = script.model().agent().extract::<Dates>().ask("On 03/04/2023.").wait();
    assert_eq!(reply.unwrap().data.maybe, None);
    let error = script
        .model()
        .agent()
        .extract::<chrono::NaiveDate>()
        .ask("On 03/04/2023.")
        .wait()
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Invalid && error.to_string().contains("two ways"),
        "{error}"
    );
}

#[test]
fn a_list_loses_what_is_invented_or_repeated_but_nothing_that_is_there() {
    #[derive(Debug, Output)]
    struct Guest {
        name: Option<String>,
        is_late: bool,
    }
    let guests = ["Zed", "Ada", "Ada", "Ada"].map(|name| json!({ "name": name, "is_late": false }));
    let model =
        Scripted::new([json!(guests), json!(["2023-04-03"]), json!(["ada@example.co"])]).model();
    let guests =
        model.agent().extract::<Vec<Guest>>().ask("Ada came, and then Ada again.").wait().unwrap();
    assert_eq!((guests.data.len(), guests.span("[1].name")), (2, Some(19..22)));
    let dates = model.agent().extract::<Vec<chrono::NaiveDate>>().ask("On 03/04/2023.").wait();
    assert_eq!(dates.unwrap_err().kind(), ErrorKind::Invalid);
    assert!(
        model
            .agent()
            .extract::<Vec<String>>()
            .ask("jo.ada@example.co.uk")
            .wait()
            .unwrap()
            .data
            .is_empty()
    );
}

#[test]
fn one_inferred_variant_exempts_no_other_and_a_caught_value_has_no_span() {
    #[derive(Debug, Output)]
    #[serde(untagged)]
    enum Price {
        Guess(#[output(inferred)] String),
        Amount(u32),
    }
    #[derive(Debug, Output)]
    struct Offer {
        price: Option<Price>,
        #[output(range = 1..=3, catch = 1)]
        stars: u8,
    }
    let model = Scripted::new(
        [json!(777), json!("cheap")].map(|price| json!({ "price": price, "stars": 5 })),
    )
    .model();
    let ask = || model.agent().extract::<Offer>().ask("5 stars").wait().unwrap();
    assert!(matches!(ask(), reply if reply.data.price.is_none() && reply.span("stars").is_none()));
    assert!(matches!(ask().data.price, Some(Price::Guess(_))));
}

#[test]
fn no_form_that_the_reader_takes_lets_an_invention_through() {
    #[derive(Debug, Output)]
    enum Pay {
        Card { holder: String },
    }
    #[derive(Debug, Output)]
    struct Note {
        summary: String,
    }
    #[derive(Debug, Default, Output)]
    #[serde(default)]
    struct Any {
        #[serde(alias = "who")]
        name: Option<String>,
        pay: Option<Pay>,
        pair: Option<(String, u8)>,
        counts: BTreeMap<String, u8>,
        note: Option<Note>,
        #[output(inferred)]
        summary: String,
        #[output(coerce)]
        code: Option<String>,
    }
    for dialect in [Dialect::Standard, Dialect::OpenAi, Dialect::Llguidance, Dialect::Prompt] {
        for written in [
            json!({ "who": "Zed" }),
            json!({ "pay": { "card": { "holder": "Zed" } } }),
            json!({ "pair": { "0": "Zed", "1": 3 } }),
            json!({ "pair": ["Zed", 3] }),
            json!({ "counts": { "Zed": 3 } }),
            json!({ "counts": [{ "key": "Zed", "value": 3 }] }),
            json!({ "note": { "summary": "Zed" } }),
            json!({ "note": json!({ "summary": "Zed" }).to_string() }),
            json!({ "code": 77 }),
        ] {
            let again = written.clone();
            let script = Scripted::from_fn(move |_| again.clone());
            let model =
                script.with_capabilities(Capabilities { dialect, ..Default::default() }).model();
            let data = format!(
                "{:?}",
                model.agent().extract::<Any>().ask("Ada has 3.").wait().map(|it| it.data).ok()
            );
            assert!(!data.contains("Zed") && !data.contains("77"), "{dialect:?} {written}: {data}");
        }
    }
}

#[test]
fn a_wrapped_reply_and_a_bare_one_have_the_same_spans() {
    let cloud =
        Capabilities { dialect: Dialect::OpenAi, refuses_temperature: true, ..Default::default() };
    for written in [json!({ "value": with("/contact", "Zed") }), with("/contact", "Zed")] {
        let script = Scripted::new([written]).with_capabilities(cloud);
        let reply = script.model().agent().extract::<Invoice>().ask(TEXT).wait().unwrap();
        assert_eq!((reply.span("vendor"), reply.data.contact), (Some(0..11), None));
        assert!(
            reply.record.fallbacks.is_empty()
                && script.requests()[0].settings.temperature.is_none()
        );
    }
}

#[test]
fn a_run_time_schema_is_traced_but_for_what_it_marks() {
    let properties =
        json!({ "who": { "type": "string" }, "mood": { "type": "string", "x-inferred": true } });
    let format =
        Format::from_schema(json!({ "type": "object", "properties": properties })).unwrap();
    let model =
        Scripted::new(["Ada", "Zed"].map(|who| json!({ "who": who, "mood": "glad" }))).model();
    let agent = model.agent().extract_with(format);
    assert_eq!(agent.ask("Hi, Ada!").wait().unwrap().span("who"), Some(4..7));
    assert_eq!(agent.ask("Hi, Ada!").wait().unwrap().data, json!({ "mood": "glad" }));
}

#[test]
fn an_image_needs_every_value_to_be_inferred() {
    #[derive(Debug, Output)]
    struct Seen {
        #[output(inferred)]
        names: Vec<String>,
        is_paid: bool,
    }
    let (script, image) = (
        Scripted::new([json!({ "names": ["Ada"], "is_paid": true })]),
        Image::new("image/png", [1]),
    );
    let error = script
        .model()
        .agent()
        .extract::<Invoice>()
        .ask("")
        .image(image.clone())
        .wait()
        .unwrap_err();
    assert!(error.kind() == ErrorKind::Setup && error.to_string().contains("inferred"), "{error}");
    assert_eq!(
        script.model().agent().extract::<Seen>().ask("").image(image).wait().unwrap().data.names,
        ["Ada"]
    );
}

#[test]
fn pools_streams_memos_and_rosters_trace_too() {
    let (folder, script) =
        (tempfile::tempdir().unwrap(), Scripted::from_fn(|_| with("/contact", "Zed")));
    let model = script.model().memoized(Memo::new(folder.path()));
    let clerk = model.agent().extract::<Invoice>();
    assert_eq!(clerk.pool([TEXT]).wait()[0].read().unwrap().contact, None);
    let mut stream = clerk.ask(TEXT).stream();
    let streamed = loop {
        if let StreamEvent::Done(reply) = stream.next().wait().unwrap().unwrap() {
            break reply;
        }
    };
    let roster = Roster::default();
    roster.create("clerk", clerk).unwrap();
    let loaded: Roster = serde_json::from_str(&serde_json::to_string(&roster).unwrap()).unwrap();
    loaded.attach([&model], []).unwrap();
    let replayed = loaded.get::<Invoice>("clerk").unwrap().ask(TEXT).wait().unwrap();
    assert_eq!((&replayed.record.spans, &replayed.data), (&streamed.record.spans, &streamed.data));
    assert!(replayed.record.attempts[0].replayed && replayed.data.contact.is_none());
    // An answer is another call, though all else is equal.
    assert!(
        !model.agent().answer::<Invoice>().ask(TEXT).wait().unwrap().record.attempts[0].replayed
    );
}
