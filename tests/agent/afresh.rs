//! Asking afresh is the loop's decision, and is in the record.

use typed_output::provider::Capabilities;
use typed_output::testing::Scripted;

fn stubborn(copies_mistakes: bool) -> Scripted {
    Scripted::new(["300", "300", "300", "30"])
        .with_capabilities(Capabilities { copies_mistakes, ..Default::default() })
}

#[tokio::test]
async fn a_repeated_mistake_is_left_out_and_then_sampled_anew() {
    let script = stubborn(true);
    let reply =
        script.model().agent().temperature(0.0).answer::<u8>().ask("How many?").await.unwrap();
    let sent = script
        .requests()
        .into_iter()
        .map(|sent| (sent.messages.len(), sent.settings.temperature, sent.settings.seed));
    assert_eq!(
        Vec::from_iter(sent),
        [(1, Some(0.0), None), (3, Some(0.0), None), (2, Some(0.0), None), (2, None, Some(1))]
    );
    let recorded = reply
        .record
        .attempts
        .iter()
        .map(|attempt| attempt.afresh.map(|afresh| (afresh.temperature, afresh.seed)));
    assert_eq!(
        Vec::from_iter(recorded),
        [None, None, Some((Some(0.0), None)), Some((None, Some(1)))]
    );
    assert!(reply.record.to_string().contains("attempt 4 accepted, asked afresh"));
}

#[tokio::test]
async fn other_providers_get_the_whole_conversation() {
    let script = stubborn(false);
    script.model().agent().answer::<u8>().ask("How many?").await.unwrap();
    assert_eq!(
        Vec::from_iter(script.requests().iter().map(|sent| sent.messages.len())),
        [1, 3, 5, 7]
    );
}
