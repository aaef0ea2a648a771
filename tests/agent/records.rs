//! What a call reports is what happened in it.

use std::error::Error as _;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use typed_output::provider::{
    Cutoff, Event, Events, Fault, Finish, ProviderError, Request, Stop, ToolCall,
};
use typed_output::testing::{Scripted, Step};
use typed_output::{
    Budget, Format, Issues, Message, Model, Output, Provider, Review, Spent, Tool, Usage,
};

use crate::{Query, results};

/// Gives these events for every request.
struct Replaying(Vec<Event>);

impl Provider for Replaying {
    fn name(&self) -> &str {
        "replaying"
    }

    fn generate<'a>(&'a self, _: Request<'a>) -> Events<'a> {
        stream::iter(self.0.clone()).map(Ok).boxed()
    }
}

fn finish(stop: Stop) -> Event {
    Event::Finish(Finish::new(stop, Usage::default()))
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_is_restarted_or_never_ends_counts_its_tokens() {
    let words = || Event::Text("word ".repeat(80));
    let ask = async |events| Model::new(Replaying(events)).agent().prose().ask("Go on.").await;
    let restarted =
        ask(vec![words(), Event::Restart, Event::Text("Yes.".into()), finish(Stop::Done)])
            .await
            .unwrap();
    let broken = ask(vec![words()]).await.unwrap_err();
    let budget = Budget::new().time(Duration::from_secs(1));
    let stalled =
        Scripted::new([Step::stalled("word ".repeat(80))]).model().agent().budget(budget).prose();
    let late = stalled.ask("Go on.").await.unwrap_err();
    for usage in
        [restarted.usage(), broken.record().unwrap().usage(), late.record().unwrap().usage()]
    {
        assert!(usage.input > 0 && usage.output == 100, "{usage}");
    }
    assert_eq!(late.spent(), Some(Spent::Time(Duration::from_secs(1))));
}

#[tokio::test]
async fn calls_count_only_after_a_clean_stop() {
    let call =
        Event::Call(ToolCall { id: "1".into(), name: "answer".into(), arguments: "7".into() });
    for stop in [
        Stop::CutOff(Cutoff::Tokens(Some(9))),
        Stop::Refused("no".into()),
        Stop::Malformed("bad".into()),
    ] {
        let agent = Model::new(Replaying(vec![call.clone(), finish(stop)]))
            .agent()
            .retries(0)
            .terminal::<u8>();
        assert_eq!(agent.ask("Go.").await.unwrap_err().record().unwrap().attempts[0].calls, []);
    }
}

#[tokio::test]
async fn causes_are_typed() {
    let fail = async |step: Step| {
        Scripted::new([step])
            .model()
            .agent()
            .retries(0)
            .answer::<u8>()
            .ask("Go.")
            .await
            .unwrap_err()
    };
    assert!(fail("300".into()).await.source().unwrap().is::<Issues>());
    assert!(
        fail(Step::error(ProviderError::new(Fault::Quota, "no credit")))
            .await
            .source()
            .unwrap()
            .is::<ProviderError>()
    );
    assert_eq!(fail(Step::text(" ".repeat(3000))).await.cutoff(), Some(&Cutoff::Blanks(2048)));
}

#[tokio::test]
async fn a_reviewed_value_is_read_once_and_captured_only_when_accepted() {
    static READS: AtomicU32 = AtomicU32::new(0);
    #[derive(Output)]
    struct Ticket {
        #[output(skip = READS.fetch_add(1, Ordering::Relaxed))]
        serial: u32,
        topic: String,
    }
    let (captured, captures) = mpsc::channel();
    let format = Format::of::<Ticket>().capture(move |ticket| {
        captured.send(ticket.serial).unwrap();
        ticket.topic
    });
    let verdicts =
        [r#"{"objection":"Too vague.","approved":false}"#, r#"{"objection":"","approved":true}"#];
    let checker = Scripted::new(verdicts).model().agent().answer::<Review>();
    let agent = Scripted::from_fn(|_| Step::call("ticket", r#"{"topic":"tea"}"#))
        .model()
        .agent()
        .terminal_with(format);
    let refined = Mutex::new(Vec::new());
    let note = |ticket: &Ticket| {
        refined.lock().map(|mut seen| seen.push(ticket.serial)).map_err(|_| "poisoned")
    };
    agent.ask("File it.").refine(note).review(&checker).await.unwrap();
    assert_eq!(
        (refined.into_inner().unwrap(), Vec::from_iter(captures.try_iter())),
        (vec![0, 1], vec![1])
    );
}

/// The test has one thread, and the tools end only after it has had its reply.
#[tokio::test]
async fn tools_that_block_their_threads_hold_up_no_timeout() {
    let gate = std::sync::Arc::new(std::sync::RwLock::new(()));
    let (closed, (close, is_closed)) = (gate.clone(), mpsc::sync_channel(0));
    let keeper = std::thread::spawn(move || {
        let _closed = closed.write().unwrap();
        [(); 2].map(|()| close.send(()).unwrap())
    });
    is_closed.recv().unwrap();
    let blocks =
        Tool::new("block", "", async move |_: Query| gate.read().map(drop).map_err(|_| "poisoned"));
    let calls = (0..16).fold(Step::text(""), |step, _| step.and_call("block", r#"{"text":"a"}"#));
    let script = Scripted::new([calls, "Done.".into()]);
    script
        .model()
        .agent()
        .tool(blocks.timeout(Duration::from_millis(20)))
        .prose()
        .ask("Go.")
        .await
        .unwrap();
    assert!(results(&script, 1).iter().all(|result| result.content.contains("no result within")));
    is_closed.recv().unwrap();
    keeper.join().unwrap();
}

#[tokio::test]
async fn history_can_be_cut_at_an_input_or_cleared() {
    let mut agent = Scripted::from_fn(|_| "Yes.").model().agent().prose();
    for input in ["One.", "Two.", "Three."] {
        agent.send(input).await.unwrap();
    }
    agent.cut_history(9);
    assert_eq!(agent.history().len(), 6);
    agent.cut_history(2);
    assert_eq!(
        Vec::from_iter(agent.history().iter().map(Message::text)),
        ["Two.", "Yes.", "Three.", "Yes."]
    );
    agent.clear_history();
    assert_eq!(agent.history(), []);
}
