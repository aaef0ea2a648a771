//! The request body, borrowed from the neutral request.

use output_runtime::provider::Request;
use serde::Serialize;
use serde_json::value::RawValue;

use super::DEFAULT_MAX_TOKENS;
use super::content::{self, Block, CacheMark, Turn};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[Block<'a>; 1]>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Thinking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    stream: bool,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    input_schema: &'a RawValue,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheMark>,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a RawValue,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Thinking {
    Adaptive,
    Disabled,
    BetweenTools,
}

impl<'a> Body<'a> {
    pub(super) fn new(model: &'a str, request: &Request<'a>, step: u8) -> serde_json::Result<Self> {
        let settings = request.settings;
        let (thinking, effort) = match (settings.thinking, step) {
            (None, _) => (None, None),
            (Some(true), _) => (Some(Thinking::Adaptive), None),
            (Some(false), 0) => (Some(Thinking::Disabled), None),
            (Some(false), 1) => (Some(Thinking::BetweenTools), None),
            (Some(false), _) => (None, Some("low")),
        };
        let format = request.format.filter(|format| format.strict);
        let format = format.map(|format| Format { schema: &format.schema });

        // The cache holds tools, then the system prompt, so a mark on the later covers both.
        let mut tools = Vec::from_iter(request.tools.iter().map(|tool| Tool {
            name: &tool.name,
            description: &tool.description,
            input_schema: &tool.schema,
            strict: tool.strict,
            cache_control: None,
        }));
        let system = (!request.system.trim().is_empty()).then(|| {
            [Block::Text { text: request.system.into(), cache_control: Some(CacheMark::Ephemeral) }]
        });
        if let (None, Some(last)) = (&system, tools.last_mut()) {
            last.cache_control = Some(CacheMark::Ephemeral);
        }

        Ok(Self {
            model,
            max_tokens: settings.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
            tools,
            system,
            messages: content::turns(request)?,
            output_config: (format.is_some() || effort.is_some())
                .then_some(OutputConfig { format, effort }),
            thinking,
            temperature: settings.temperature,
            stream: true,
        })
    }
}
