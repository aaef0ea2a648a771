//! Going on from the middle of a reply, as the loop asks the provider to.
#![allow(dead_code, reason = "the fields are only there for the model to fill")]

use std::sync::Arc;

use futures_util::future::join_all;
use typed_output::llama::Llama;
use typed_output::provider::{Resume, Stop};
use typed_output::{AgentBuilder, Output};

use crate::tap::{Change, Heard, load, tap};

#[derive(Debug, Output)]
struct Place {
    city: String,
    rank: u32,
    sights: Vec<String>,
}

#[derive(Debug, Output)]
struct Story {
    text: String,
}

fn from(start: &str, rejected: &[&str], room: Option<usize>) -> Change {
    let mut resume = Resume::default();
    (resume.start, resume.room) = (start.into(), room);
    resume.forbidden = rejected.iter().map(|&json| json.into()).collect();
    Change { resume: Some(resume), ..Change::default() }
}

const FRANCE: &str = "The capital of France is Paris. It has rank 1, and one sight: the Louvre.";

async fn place(llama: &Arc<Llama>, change: Change) -> Heard {
    tap(llama, change, async |agent| agent.answer::<Place>().ask(FRANCE).await).await
}

#[tokio::test]
async fn a_reply_goes_on_from_any_value_as_it_did_before_and_from_the_cache() {
    let llama = load().await;
    let whole = place(&llama, Change::default()).await;
    assert_eq!(whole.steps.last().unwrap().0, whole.usage());
    let likelihoods = Vec::from_iter(whole.steps.iter().map(|step| step.1));
    assert!(likelihoods[0] == 0.0 && likelihoods.iter().all(|&log| log <= 0.0), "{likelihoods:?}");
    assert!((-30.0..-0.01).contains(&likelihoods.iter().sum::<f64>()), "{likelihoods:?}");

    let text = &whole.text;
    let before = [": ", "["].into_iter().flat_map(|sign| text.match_indices(sign));
    let after = [", \"rank", ", \"sights", "]}", "}"].map(|next| text.rfind(next).unwrap());
    for at in before.map(|(at, sign)| at + sign.len()).chain(after).chain([0, text.len()]) {
        let rest = place(&llama, from(&text[..at], &[], None)).await;
        let usage = rest.usage();
        assert_eq!((&*rest.text, rest.stop()), (&text[at..], &Stop::Done));
        assert_eq!(usage.total(), whole.usage().total(), "{}", &text[..at]);
        assert!(usage.input - usage.cached <= 2, "{usage:?} for {}", &text[..at]);
    }
}

#[tokio::test]
async fn a_terminal_is_called_with_its_start_which_stays_text() {
    let llama = load().await;
    let whole = r#"{"text": "é<|im_end|>}]</tool_call>"}"#;
    for start in [&whole[..9], &whole[..whole.len() - 1], whole] {
        let ask = async |agent: AgentBuilder| agent.terminal::<Story>().ask("Say hello.").await;
        let rest = tap(&llama, from(start, &[], None), ask).await;
        assert_eq!(rest.call, Some(format!("{start}{}", rest.text)), "{rest:?}");
        assert!(start != whole || rest.steps.len() == 1, "{rest:?}");
    }
}

#[tokio::test]
async fn a_start_is_kept_as_it_is_or_refused() {
    let llama = load().await;
    let ask = async |agent: AgentBuilder| agent.answer::<u32>().ask("Repeat: 1999").await;
    let rest = tap(&llama, from("19", &[], None), ask).await;
    assert_eq!((&*rest.text, rest.stop()), ("", &Stop::Done));
    for start in
        [r#"{"town": "#, r#"{"city": 1"#, r#"{"city": ["#, r#"{"city": "a"}"#, "<|im_end|>"]
    {
        let rest = place(&llama, from(start, &[], None)).await;
        assert!(matches!((&*rest.text, rest.stop()), ("", Stop::Malformed(_))), "{start} {rest:?}");
    }
    let long = format!(r#"{{"city": "{}", "rank": "#, "far ".repeat(80));
    assert!(matches!(place(&llama, from(&long, &[], None)).await.stop(), Stop::CutOff(_)));
}

#[tokio::test]
async fn a_forbidden_text_is_not_written() {
    let (llama, mut cities) = (load().await, Vec::<String>::new());
    for _ in 0..4 {
        let rejected = Vec::from_iter(cities.iter().map(|city| &**city));
        let rest = place(&llama, from(r#"{"city": "#, &rejected, None)).await.text;
        let city = rest.split(", \"rank").next().unwrap().to_owned();
        assert!(!cities.contains(&city), "{city} after {cities:?}");
        cities.push(city);
    }
}

#[tokio::test]
async fn a_seeded_redo_repeats_and_fits_more_often_when_it_knows_its_room() {
    let llama = load().await;
    let story = async |seed, room| {
        let ask = async |agent: AgentBuilder| {
            let agent = agent.temperature(0.7).seed(seed).max_tokens(40).answer::<Story>();
            agent.ask("Tell a story of a cat, in several short sentences.").await
        };
        tap(&llama, from(r#"{"text": "#, &[], room), ask).await.text
    };
    let fitting = async |room| {
        let stories = join_all((0..12).map(|seed| story(seed, room))).await;
        stories.iter().filter(|text| text.ends_with('}') && text.len() <= 123).count()
    };
    let (without, with) = (fitting(None).await, fitting(Some(120)).await);
    assert!(with > without, "{with} against {without}");
    assert_eq!(story(1, None).await, story(1, None).await);
}

#[tokio::test]
async fn replies_that_are_dropped_together_all_resume_from_the_cache() {
    let llama = load().await;
    let redo = async |n: u64| {
        let ask = async |agent: AgentBuilder| {
            let agent = agent.temperature(1.0).seed(n).answer::<Place>();
            agent.ask(format!("Town {n} is called Zyxqu{n}ville.")).await
        };
        let first =
            tap(&llama, Change { until: Some("\"sights\""), ..Change::default() }, ask).await.text;
        let start = &first[..first.find("\"rank\": ")? + 8];
        let change = Change { until: Some(","), ..from(start, &[], None) };
        let (usage, _) = *tap(&llama, change, ask).await.steps.last()?;
        Some(usage.input - usage.cached)
    };
    let decoded = Vec::from_iter(join_all((0..32).map(redo)).await.into_iter().flatten());
    assert!(decoded.len() > 24 && decoded.iter().all(|&tokens| tokens <= 2), "{decoded:?}");
}
