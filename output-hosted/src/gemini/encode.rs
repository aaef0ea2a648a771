//! The request body, borrowed from the neutral request.

use output_runtime::provider::Request;
use serde::Serialize;
use serde_json::value::RawValue;

use super::content::{self, Content, Part};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Instruction<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tool<'a>; 1]>,
    contents: Vec<Content<'a>>,
    generation_config: Config<'a>,
}

#[derive(Serialize)]
struct Instruction<'a> {
    parts: [Part<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tool<'a> {
    function_declarations: Vec<Function<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: &'a RawValue,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    response_mime_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_json_schema: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking_config: Option<Thinking>,
}

#[derive(Serialize)]
enum Thinking {
    #[serde(rename = "thinkingLevel")]
    Level(&'static str),
    #[serde(rename = "thinkingBudget")]
    Budget(u32),
}

impl<'a> Body<'a> {
    pub(super) fn new(request: &Request<'a>, step: u8) -> serde_json::Result<Self> {
        let functions = request.tools.iter().map(|tool| Function {
            name: &tool.name,
            description: &tool.description,
            parameters_json_schema: &tool.schema,
        });
        let schema = request.format.filter(|format| format.strict).map(|format| &*format.schema);
        let settings = request.settings;
        Ok(Self {
            system_instruction: (!request.system.trim().is_empty())
                .then_some(Instruction { parts: [Part::Text { text: request.system }] }),
            tools: (!request.tools.is_empty())
                .then(|| [Tool { function_declarations: functions.collect() }]),
            contents: content::contents(request)?,
            generation_config: Config {
                response_mime_type: schema.and(Some("application/json")),
                response_json_schema: schema,
                temperature: settings.temperature,
                seed: settings.seed,
                max_output_tokens: settings.max_tokens,
                thinking_config: settings.thinking.map(|wanted| Thinking::new(wanted, step)),
            },
        })
    }
}

impl Thinking {
    /// A model that has levels can't stop thinking, and an older one refuses every level. So the
    /// first of these that a model accepts is the least that it allows.
    fn new(wanted: bool, step: u8) -> Self {
        match step {
            _ if wanted => Self::Level("HIGH"),
            0 => Self::Level("MINIMAL"),
            1 => Self::Level("LOW"),
            2 => Self::Budget(0),
            _ => Self::Budget(128),
        }
    }
}
