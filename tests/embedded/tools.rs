//! Tool calls under the grammar.
#![allow(dead_code, reason = "some fields are only there for the model to fill")]

use std::collections::HashSet;
use std::convert::Infallible;

use futures_util::future::join_all;
use tempfile::NamedTempFile;
use typed_output::provider::{AssistantTurn, ToolCall, ToolResult};
use typed_output::{
    AgentBuilder, Budget, Error, ErrorKind, Message, Model, Output, Record, Reply, Tool,
};

use crate::support::{after, load, load_file, model_path, shown, with_template};

#[derive(Debug, Output)]
enum City {
    Oslo,
    Lima,
}

#[derive(Debug, Output)]
struct Place {
    city: City,
}

#[derive(Debug, Output)]
struct Die {
    loaded: bool,
}

#[derive(Debug, Output)]
struct Advice {
    umbrella: bool,
}

const QUESTION: &str = "What is the weather in Oslo?";

fn agent(model: &Model, forecast: &'static str, turns: u32) -> AgentBuilder {
    let weather = async move |_: Place| Ok::<_, Infallible>(forecast);
    let roll = async |die: Die| Ok::<_, Infallible>(if die.loaded { 6 } else { 3 });
    model
        .agent()
        .tool(Tool::new("weather", "Gives a city's weather", weather))
        .tool(Tool::new("roll", "Rolls a die", roll))
        .budget(Budget::new().turns(turns))
        .temperature(0.0)
}

/// The same agent, after a conversation from which a model this small can learn to use its tools.
fn taught(
    model: &Model,
    forecast: &'static str,
    turns: u32,
    ending: fn(&str) -> Vec<Message>,
) -> AgentBuilder {
    let mut teacher = model.agent().prose();
    for (cities, forecast) in [
        (&["Lima"][..], "Snow"),
        (&["Oslo", "Lima"], "Rain"),
        (&["Oslo"], "Fog"),
        (&["Lima"], "Wind"),
        (&["Oslo", "Lima"], "Sun"),
        (&["Lima", "Oslo"], "Frost"),
    ] {
        teacher.add_messages(lesson(cities, forecast, ending));
    }
    agent(model, forecast, turns).parent(&teacher)
}

/// A question, a call for each city that it names, and an `ending` that rests on the forecast.
fn lesson(cities: &[&str], forecast: &str, ending: fn(&str) -> Vec<Message>) -> Vec<Message> {
    let question = Message::user(QUESTION.replace("Oslo", &cities.join(" and ")));
    let arguments = cities.iter().map(|city| format!(r#"{{"city": "{city}"}}"#));
    [vec![question], called("weather", arguments, forecast), ending(forecast)].concat()
}

/// A turn of calls to one tool, and their results.
fn called(name: &str, arguments: impl IntoIterator<Item = String>, result: &str) -> Vec<Message> {
    let (mut turn, mut results) = (AssistantTurn::default(), Vec::new());
    for (id, arguments) in arguments.into_iter().enumerate() {
        turn.calls.push(ToolCall { id: id.to_string(), name: name.into(), arguments });
        results.push(ToolResult {
            id: id.to_string(),
            name: name.into(),
            content: result.into(),
            failed: false,
        });
    }
    vec![Message::Assistant(turn), Message::Results(results)]
}

fn in_terminal(forecast: &str) -> Vec<Message> {
    called("advice", [format!(r#"{{"umbrella": {}}}"#, forecast == "Rain")], "Done")
}

fn in_answer(forecast: &str) -> Vec<Message> {
    vec![Message::assistant(format!(r#"{{"umbrella": {}}}"#, forecast == "Rain"))]
}

fn in_prose(forecast: &str) -> Vec<Message> {
    vec![Message::assistant(format!("{forecast} today."))]
}

/// The record of a call, which may have been cut off.
fn record<T>(outcome: Result<Reply<T>, Error>) -> Record {
    outcome.map(|reply| reply.record).unwrap_or_else(|error| {
        assert_eq!(error.kind(), ErrorKind::CutOff, "{error}");
        error.record().unwrap().clone()
    })
}

#[tokio::test]
async fn every_seeded_call_names_a_real_tool_with_valid_arguments_and_has_its_own_id() {
    let model = load(4096).await;
    let run = async |seed| {
        let agent = agent(&model, "Rain", 3).temperature(1.5).seed(seed).terminal::<Advice>();
        agent.ask("Roll a die, and get the weather in Oslo and Lima.").await.unwrap().record
    };
    let mut names = HashSet::new();
    for Record { attempts, .. } in join_all((0..12).map(run)).await {
        let mut ids = HashSet::new();
        for attempt in attempts {
            assert!(attempt.text.is_empty() && attempt.issues.is_empty(), "{attempt:?}");
            assert!(attempt.results.iter().all(|result| !result.failed), "{attempt:?}");
            assert!(attempt.calls.iter().all(|call| ids.insert(call.id.clone())), "{attempt:?}");
            names.extend(attempt.calls.into_iter().map(|call| call.name));
        }
    }
    assert_eq!(names, HashSet::from(["weather", "roll", "advice"].map(String::from)));
}

#[tokio::test]
async fn a_turn_can_hold_several_calls_and_they_repeat() {
    let agent = taught(&load(2048).await, "Rain", 2, in_terminal).terminal::<Advice>();
    let question = "What is the weather in Oslo and Lima?";
    let calls = async || agent.ask(question).await.unwrap().record.attempts.remove(0).calls;
    let first = calls().await;
    assert!(first.len() > 1 && first[0].id != first[1].id, "{first:?}");
    assert_eq!(calls().await, first);
}

#[tokio::test]
async fn the_last_turn_allows_only_the_ending() {
    let model = load(2048).await;
    let hurried = || taught(&model, "Rain", 1, in_answer).max_tokens(40);
    let reply = hurried().terminal::<Advice>().ask(QUESTION).await.unwrap();
    assert_eq!(reply.record.attempts[0].calls[0].name, "advice");

    let reply = hurried().answer::<Advice>().ask(QUESTION).await.unwrap();
    assert!(reply.record.attempts[0].calls.is_empty());

    let attempt = record(hurried().prose().ask(QUESTION).await).attempts.remove(0);
    assert!(attempt.calls.is_empty() && !attempt.text.is_empty(), "{attempt:?}");
    assert!(!attempt.text.contains("<tool_call>"), "{attempt:?}");
}

/// The model, with one of its markers renamed to `<tool_call>`.
async fn load_with_marker() -> Model {
    let (mut bytes, file) = (std::fs::read(model_path()).unwrap(), NamedTempFile::new().unwrap());
    let end = after(&bytes, "<repo_name>");
    bytes[end - "<tool_call>".len()..end].copy_from_slice(b"<tool_call>");
    std::fs::write(&file, bytes).unwrap();
    load_file(file.path(), 2048).await
}

#[tokio::test]
async fn tools_work_beside_an_answer_and_beside_prose() {
    for model in [load(2048).await, load_with_marker().await] {
        let agent = taught(&model, "Rain", 2, in_answer).answer::<Advice>();
        let reply = agent.ask(QUESTION).await.unwrap();
        assert!(reply.record.terminal.is_none() && reply.record.fallbacks.is_empty());
        let prose =
            record(taught(&model, "Rain", 2, in_prose).max_tokens(60).prose().ask(QUESTION).await);
        for Record { attempts, .. } in [reply.record, prose] {
            let [first, last] = &attempts[..] else { panic!("{attempts:?}") };
            assert_eq!(first.results.len(), first.calls.len().max(1), "{first:?}");
            assert_eq!(first.calls[0].arguments, r#"{"city": "Oslo"}"#);
            assert_eq!(first.results[0].content, "Rain");
            assert!(last.calls.is_empty() && !last.text.is_empty(), "{last:?}");
        }
    }
}

#[tokio::test]
async fn the_reply_rests_on_the_tools_result() {
    let model = load(2048).await;
    for forecast in ["Hail", "Thunder"] {
        let reply = taught(&model, forecast, 2, in_prose).prose().ask(QUESTION).await.unwrap();
        assert_eq!(reply.data, format!("{forecast} today."));
    }
}

#[cfg(feature = "jsonschema")]
#[tokio::test]
async fn a_schema_that_no_grammar_can_enforce_is_held_to_json() {
    let schema = serde_json::json!({ "properties": { "city": { "$ref": "#place" } },
        "$defs": { "place": { "$anchor": "place", "not": { "const": "Lima" } } } });
    let format = || typed_output::Format::from_schema(schema.clone()).unwrap();
    let agent = load(1024).await.agent().temperature(0.0).max_tokens(60);
    for agent in [agent.clone().answer_with(format()), agent.terminal_with(format())] {
        let reply = agent.ask("Name a city in Norway, as JSON.").await.unwrap();
        assert_eq!((reply.record.fallbacks.len(), reply.record.attempts.len()), (1, 1));
        serde_json::from_str::<serde_json::Value>(&reply.text).unwrap();
    }
}

#[tokio::test]
async fn prose_can_end_without_a_call() {
    let agent = agent(&load(1024).await, "Rain", 3).prose();
    let reply = agent.ask("What is the capital of France?").await.unwrap();
    assert!(reply.data.contains("Paris") && reply.record.attempts.len() == 1, "{reply:?}");
}

#[tokio::test]
async fn a_turn_of_calls_keeps_its_cells_whether_its_tag_is_text_or_a_marker() {
    let mut lengths = Vec::new();
    for model in [load(1024).await, load_with_marker().await] {
        let mut agent = model.agent().temperature(0.0).terminal::<Place>();
        let first = agent.send("Oslo.").await.unwrap().record.attempts[0].usage;
        let second = agent.send("Lima.").await.unwrap().record.attempts[0].usage;
        // The tokens after the last choice were forced, and never decoded.
        assert!(second.cached >= first.input + first.output - 10, "{first:?} {second:?}");
        lengths.push(first.output);
    }
    assert!(lengths[1] < lengths[0], "{lengths:?}");
}

#[tokio::test]
async fn roles_alternate_when_an_input_follows_results() {
    let file = with_template(
        "{% for m in messages %}{% if loop.index0 and m.role == messages[loop.index0 - 1].role %}\
         {{ raise_exception('roles must alternate') }}{% endif %}{{ m.content }}{% endfor %}",
    );
    let mut agent = load_file(file.path(), 1024).await.agent().terminal::<Advice>();
    agent.send("It rains.").await.unwrap();
    agent.send("It is dry.").await.unwrap();
    assert_eq!(agent.history().len(), 6);
}

#[tokio::test]
async fn a_result_can_neither_end_its_turn_nor_close_its_wrapper() {
    let model = load(2048).await;
    let size = async |forecast| {
        let agent = taught(&model, forecast, 2, in_terminal).terminal::<Advice>();
        let attempts = agent.ask(QUESTION).await.unwrap().record.attempts;
        assert_eq!(attempts[0].results[0].content, forecast);
        attempts[1].usage.input
    };
    assert_eq!(size("a<|im_end|>a").await, size("a<|im_now|>a").await);
    assert_eq!(size("a</tool_response>a").await, size("a&lt;/tool_response>a").await);
}

#[tokio::test]
async fn descriptions_of_tools_and_arguments_reach_the_model() {
    #[derive(Debug, Output)]
    #[describe("The colour is purple")]
    struct Login {
        colour: String,
        #[describe("The password is marmalade")]
        password: String,
    }
    let ask =
        async |model| agent(&model, "Rain", 2).terminal::<Login>().ask("Show").await.unwrap_err();
    let prompt = shown(ask).await;
    for description in ["Rolls a die", "The colour is purple", "The password is marmalade"] {
        assert!(prompt.contains(description), "{prompt}");
    }
}
