//! Thinking is no part of prose.

use typed_output::StreamEvent;
use typed_output::testing::{Scripted, Step};

const REPLIES: [&str; 4] = [
    "<think>The butler lies.</think>\nGood evening.",
    "<thinking>The butler lies.</thinking>Good evening.",
    "[THINK]The butler lies.[/THINK] Good evening.",
    "The butler lies.\n</think>\n\nGood evening.",
];

#[tokio::test]
async fn it_stays_in_the_record_and_out_of_the_reply_and_history() {
    for text in REPLIES {
        let mut agent = Scripted::new([text]).model().agent().prose();
        let reply = agent.send("Hello.").await.unwrap();
        assert_eq!([&reply.data, &reply.text, agent.history()[1].text()], ["Good evening."; 3]);
        assert_eq!(reply.record.attempts[0].text, text);
    }
}

#[tokio::test]
async fn a_stream_leaves_it_out_or_takes_it_back() {
    for text in REPLIES {
        let agent = Scripted::new([Step::text(text).in_pieces(3)]).model().agent().prose();
        let (mut stream, mut shown) = (agent.ask("Hello.").stream(), String::new());
        while let Some(event) = stream.next().await {
            match event.unwrap() {
                StreamEvent::Text(more) => shown.push_str(&more),
                StreamEvent::Restarted => shown.clear(),
                _ => {}
            }
        }
        assert_eq!(shown, "Good evening.");
    }
}

#[tokio::test]
async fn a_reply_of_nothing_else_is_corrected() {
    let agent = Scripted::new(["<think>Hm.</think>", "Yes."]).model().agent().prose();
    assert_eq!(
        agent.ask("Tea?").await.unwrap().record.attempts[0].issues.to_string(),
        "- the reply is empty"
    );
}
