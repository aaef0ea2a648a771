use typed_output::testing::{Scripted, Step};
use typed_output::{Format, Message, RepairKind, Usage};

use crate::{GOOD, Mystery, NO_SUCH_GUEST};

#[tokio::test]
async fn three_mistakes_get_one_correction_that_names_them_all() {
    let bad = r#"{"guests":[{"name":" ","age":31},{"name":"Basil","age":"old"}]}"#;
    let script = Scripted::new([bad, GOOD]);
    let reply = script.model().agent().answer::<Mystery>().send("Go.").await.unwrap();

    let correction = reply.record.attempts[0].correction.as_deref().unwrap();
    assert_eq!(
        correction,
        "That reply was not accepted:\n\
         - guests[0].name: expected 1 to 20 characters, got 0\n\
         - guests[1].age: expected an integer from 18 to 99, got \"old\"\n\
         - culprit_name: is missing; expected a string\n\
         Write the whole reply again, with these put right."
    );
    let requests = script.requests();
    assert_eq!(requests.len(), 2);
    assert_eq!(
        requests[1].messages,
        [Message::user("Go."), Message::assistant(bad), Message::user(correction)]
    );
    assert_eq!((reply.data.culprit_name.as_str(), reply.text.as_str()), ("Ada", GOOD));
}

#[tokio::test(start_paused = true)]
async fn history_keeps_only_what_was_accepted_and_nothing_sleeps() {
    let script = Scripted::new([NO_SUCH_GUEST, GOOD, GOOD]);
    let mut agent = script.model().agent().answer::<Mystery>();
    let virtual_start = tokio::time::Instant::now();
    agent.send("One.").await.unwrap();
    agent.send("Two.").await.unwrap();
    assert_eq!(
        script.requests()[2].messages,
        [Message::user("One."), Message::assistant(GOOD), Message::user("Two.")]
    );
    assert_eq!(agent.history().len(), 4);
    assert!(virtual_start.elapsed().is_zero());
}

#[tokio::test]
async fn asks_run_together_and_can_be_kept_afterwards() {
    let script = Scripted::from_fn(|request| request.turn[0].text().to_uppercase());
    let mut agent = script.model().agent().prose();
    let (first, second) = tokio::try_join!(agent.ask("one").key("k1"), agent.ask("two")).unwrap();
    assert!(agent.history().is_empty());
    assert_eq!((first.data.as_str(), first.record.key.as_deref()), ("ONE", Some("k1")));
    agent.keep(&second);
    assert_eq!(agent.history(), [Message::user("two"), Message::assistant("TWO")]);
    assert!(script.requests()[0].format.is_none());
}

#[tokio::test]
async fn a_refine_for_one_call_can_borrow_and_leaves_the_prefix_alone() {
    let script = Scripted::new([GOOD, &GOOD.replace("Ada", "Cora"), GOOD]);
    let agent = script.model().agent().system("Design.").answer::<Mystery>();
    let innocent = String::from("Ada");
    let spare = |m: &Mystery| {
        if m.culprit_name == innocent { Err(format!("spare {innocent}")) } else { Ok(()) }
    };
    assert_eq!(agent.ask("Go.").refine(spare).await.unwrap().data.culprit_name, "Cora");
    assert_eq!(agent.ask("Go.").await.unwrap().data.culprit_name, "Ada");

    let requests = script.requests();
    assert!(requests[1].messages[2].text().contains("- spare Ada"));
    let prefix =
        |i: usize| (&requests[i].system, requests[i].format.as_ref().unwrap().schema.get());
    assert_eq!(prefix(0), prefix(2));
}

#[tokio::test]
async fn descriptions_reach_a_model_that_is_not_shown_the_schema() {
    let script = Scripted::new([GOOD]);
    script.model().agent().system("Design.").answer::<Mystery>().ask("Go.").await.unwrap();
    let system = &script.requests()[0].system;
    assert!(
        system.starts_with("Design.\n\n") && system.contains("Full name, right for the period"),
        "{system}"
    );
}

#[tokio::test]
async fn the_record_has_repairs_and_the_usage_of_every_attempt() {
    let usage = Usage { input: 10, cached: 4, cache_writes: 0, output: 5, thinking: 1 };
    let script =
        Scripted::new([Step::text("9").usage(usage), Step::text("```json\n3\n```").usage(usage)]);
    let reply =
        script.model().agent().answer_with(Format::range(0..=5_usize)).ask("Pick.").await.unwrap();
    assert_eq!(reply.data, 3);
    assert_eq!(reply.record.usage(), usage + usage);
    assert_eq!(reply.record.attempts[1].repairs[0].kind, RepairKind::Fence);
}

#[tokio::test]
async fn empty_prose_is_corrected() {
    let reply =
        Scripted::new([" \n", "Rain."]).model().agent().prose().ask("Weather?").await.unwrap();
    assert_eq!((reply.data.as_str(), reply.record.attempts.len()), ("Rain.", 2));
}

#[tokio::test]
async fn a_call_can_be_spawned() {
    let mut agent = Scripted::new([GOOD]).model().agent().answer::<Mystery>();
    let reply = tokio::spawn(async move { agent.send("Go.").await }).await.unwrap();
    assert_eq!(reply.unwrap().data.guests.len(), 2);
}

#[tokio::test]
async fn generic_code_gets_its_own_type_from_many_calls_at_once() {
    async fn twice<T: typed_output::bounds::Part + Send + 'static>(script: &Scripted) -> Vec<T> {
        let agent = script.model().agent().answer::<T>();
        let replies =
            futures_util::future::join_all(["One.", "Two."].map(|input| agent.ask(input))).await;
        replies.into_iter().map(|reply| reply.unwrap().data).collect()
    }
    assert_eq!(twice::<u8>(&Scripted::new(["1", "2"])).await, [1, 2]);
}
