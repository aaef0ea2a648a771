//! A provider that can resume has each value redone as it closes.

use typed_output::{Budget, ErrorKind, Format, Issue, Memo, Output, Wait};

use crate::interfaces::events;
use crate::redone;
use crate::writer::Writer;

/// The probability of each step of text that a model makes up, and of text that it knows.
const UNSURE: f64 = 0.05;
const SURE: f64 = 0.99;

#[derive(Debug, Output)]
struct Card {
    #[output(len = ..=12)]
    name: String,
    #[output(range = 1..=9)]
    cost: u8,
    #[output(len = 2)]
    tags: Vec<String>,
}

const LONG: &str = r#"{"name": "The old grey wolf of the north", "cost": 3, "tags": ["a", "b"]}"#;
const REST: &str = r#""Wolf", "cost": 3, "tags": ["a", "b"]}"#;
const CARD: &str = r#"{"name": "Wolf", "cost": 3, "tags": ["a", "b"]}"#;

fn card(writer: &Writer, input: &str) -> typed_output::Reply<Card> {
    let reply = writer.model().agent().answer::<Card>().ask(input).wait().unwrap();
    assert_eq!(reply.text, CARD);
    assert_eq!((&*reply.data.name, reply.data.cost, reply.data.tags.len()), ("Wolf", 3, 2));
    reply
}

#[test]
fn invented_text_is_stopped_once_too_long_and_sampled_again_in_the_same_attempt() {
    let writer = Writer::new(UNSURE, [LONG, REST]);
    let record = card(&writer, "A card.").record;
    let (redo, (resume, _, messages)) = (&record.attempts[0].redos[0], &writer.asked()[1]);
    assert_eq!(
        (redone(&record), &*redo.rejected, redo.silent),
        (vec!["name".into()], "\"The old grey wolf ", true)
    );
    assert_eq!((&*resume.start, resume.room, *messages), (r#"{"name": "#, Some(12), 1));
    assert_eq!(resume.forbidden, ["\"The "]);
    assert_eq!((record.usage().input, record.usage().output), (101, 8 + 16));
}

#[test]
fn text_that_the_model_knows_or_copied_gets_a_correction_and_is_not_forbidden() {
    for (probability, input) in
        [(SURE, "A card."), (UNSURE, "It is THE OLD GREY WOLF OF THE NORTH.")]
    {
        let writer = Writer::new(probability, [LONG, REST]);
        let (record, (resume, _, messages)) = (card(&writer, input).record, &writer.asked()[1]);
        assert_eq!((redone(&record), *messages), (vec!["".into(), "name".into()], 3));
        assert!(!record.attempts[1].redos[0].silent && resume.forbidden.is_empty());
    }
}

#[test]
fn a_number_gets_its_correction_before_anything_is_built_on_it() {
    let writer = Writer::new(UNSURE, [&CARD.replace('3', "48000"), r#"3, "tags": ["a", "b"]}"#]);
    let record = card(&writer, "A card.").record;
    assert!(record.attempts[0].correction.as_ref().unwrap().contains("got 48000"));
    assert!(!record.attempts[0].text.contains("tags"));
    let resume = &writer.asked()[1].0;
    assert_eq!((&*resume.start, resume.forbidden.len()), (r#"{"name": "Wolf", "cost": "#, 0));
}

#[test]
fn an_invented_list_gains_or_loses_only_its_last_items() {
    let writer = Writer::new(UNSURE, [&CARD.replace(r#", "b""#, ""), r#""b"]}"#]);
    assert_eq!(redone(&card(&writer, "Go.").record), ["tags[1]"]);
    let writer = Writer::new(UNSURE, [&CARD.replace(r#""b""#, r#""b", "c", "d""#), "}"]);
    assert_eq!(redone(&card(&writer, "Go.").record), ["tags[2]"]);
}

#[test]
fn a_list_of_facts_is_never_cut_for_the_model() {
    let writer = Writer::new(UNSURE, [&CARD.replace(r#""b""#, r#""b", "c""#), r#"["a", "b"]}"#]);
    assert_eq!(redone(&card(&writer, "Its tags are a, b and c.").record), ["", "tags"]);
}

#[test]
fn what_follows_a_value_is_kept_and_many_values_share_one_correction() {
    let first = r#"{"name": "Fox", "cost": 5, "tags": ["a", "b"]}"#;
    let writer = Writer::new(SURE, [first, r#""Wolf", "cost": 8"#, r#"3, "tags": []}"#, ""]);
    let is_wolf = |card: &Card| match card.cost {
        3 => Ok(()),
        _ => Err(vec![Issue::new("is taken").at("name"), Issue::new("is too high").at("cost")]),
    };
    let reply =
        writer.model().agent().answer::<Card>().ask("A card.").refine(is_wolf).wait().unwrap();
    assert_eq!((&*reply.text, redone(&reply.record)), (CARD, vec!["".into(), "name cost".into()]));
}

#[test]
fn more_bad_numbers_than_retries_are_all_put_right() {
    let writer = Writer::from_fn(SURE, |start| {
        let done =
            start.matches(' ').count() + usize::from(start.ends_with(|c: char| c.is_numeric()));
        match start {
            _ if start.ends_with(']') => String::new(),
            "" => format!("[{}]", ["300"; 20].join(", ")),
            _ => format!("7{}]", ", 300".repeat(19 - done)),
        }
    });
    assert_eq!(
        writer.model().agent().answer::<Vec<u8>>().ask("Twenty.").wait().unwrap().data,
        [7; 20]
    );
}

#[test]
fn a_hopeless_value_ends_the_call_within_the_retries_and_the_budget() {
    let hopeless = || Writer::from_fn(UNSURE, |start| LONG[start.len()..].into());
    for (retries, budget, requests) in
        [(0, Budget::default(), 1), (2, Budget::default(), 21), (0, Budget::default().tokens(1), 1)]
    {
        let writer = hopeless();
        let error = writer
            .model()
            .agent()
            .retries(retries)
            .budget(budget)
            .answer::<Card>()
            .ask("A card.")
            .wait()
            .unwrap_err();
        assert_eq!((error.kind(), writer.asked().len()), (ErrorKind::Invalid, requests));
        assert_eq!(error.record().unwrap().attempts.len() as u32, retries + 1);
    }
    let writer = hopeless();
    let error = writer
        .model()
        .agent()
        .budget(Budget::default().tokens(120))
        .answer::<Card>()
        .ask("A card.")
        .wait();
    assert_eq!(error.unwrap_err().kind(), ErrorKind::OverBudget);
    assert!(writer.asked().len() < 7);
}

#[test]
fn a_run_time_schema_and_a_terminal_are_redone_in_place_too() {
    let format = Format::from_schema(Card::schema()).unwrap();
    let reply = Writer::new(UNSURE, [LONG, REST])
        .model()
        .agent()
        .answer_with(format)
        .ask("A card.")
        .wait()
        .unwrap();
    assert_eq!((&*reply.text, redone(&reply.record)), (CARD, vec!["name".into()]));
    let reply = Writer::new(UNSURE, [LONG, REST])
        .model()
        .agent()
        .terminal::<Card>()
        .ask("A card.")
        .wait()
        .unwrap();
    assert_eq!((&*reply.text, redone(&reply.record)), (CARD, vec!["name".into()]));
}

#[test]
fn a_field_with_a_catch_is_left_to_it() {
    #[derive(Debug, Output)]
    struct Caught {
        #[output(len = ..=3, catch = String::new())]
        name: String,
    }
    let model = Writer::new(UNSURE, [r#"{"name": "The old grey wolf"}"#]).model();
    assert_eq!(model.agent().answer::<Caught>().ask("A card.").wait().unwrap().data.name, "");
}

#[test]
fn options_go_into_the_grammar_and_cost_no_retry() {
    let writer = Writer::new(SURE, [CARD]);
    writer
        .model()
        .agent()
        .answer::<Card>()
        .ask("A card.")
        .choices("name", ["Wolf", "Fox"])
        .wait()
        .unwrap();
    assert!(writer.asked()[0].1.contains(r#""enum":["Wolf","Fox"]"#));

    let guests = ["Ada", "Bo", "Cy"]
        .map(|name| format!(r#"{{"name": "{name}", "role": "cook", "secret": "none"}}"#));
    let first =
        format!(r#"{{"title": "Fog", "guests": [{}], "culprit": "Di"}}"#, guests.join(", "));
    let (writer, folder) = (Writer::new(SURE, [&first, r#""Bo"}"#]), tempfile::tempdir().unwrap());
    let agent = writer.model().memoized(Memo::new(folder.path())).agent().answer();
    assert_eq!(
        events(&agent),
        ["guests[0] Ada", "guests[1] Bo", "guests[2] Cy", "redo culprit", "done Bo"]
    );
    assert!(writer.asked()[1].1.contains(r#""enum":["Ada","Bo","Cy"]"#));
    let replayed = agent.ask("Write one.").wait().unwrap();
    assert_eq!((&*replayed.data.culprit, redone(&replayed.record)), ("Bo", vec!["culprit".into()]));
}
