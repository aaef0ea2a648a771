//! The stored form of messages and options, in format version 1.

use std::borrow::Cow;
use std::sync::Arc;

use output_core::{Dialect, Issues};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::is_default;
use crate::provider::{
    AssistantTurn, Capabilities, Content, Cutoff, Image, Message, Native, Settings, Stop, ToolCall,
    ToolResult, Usage,
};

stored_as! {
    Message => MessageV1, AssistantTurn => AssistantTurnV1, Native => NativeV1, Image => ImageV1,
    ToolCall => ToolCallV1, ToolResult => ToolResultV1, Stop => StopV1, Usage => UsageV1,
    Settings => SettingsV1, Capabilities => CapabilitiesV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Message", rename_all = "snake_case")]
enum MessageV1 {
    User(Content),
    Assistant(AssistantTurn),
    Results(Vec<ToolResult>),
}

#[derive(Serialize, Deserialize)]
struct ContentV1<'a> {
    text: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    images: Vec<PlacedImageV1>,
}

#[derive(Serialize, Deserialize)]
struct PlacedImageV1 {
    #[serde(flatten)]
    image: Image,
    #[serde(default, skip_serializing_if = "is_default")]
    at: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Image")]
struct ImageV1 {
    media_type: String,
    base64: Arc<str>,
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let images = self.images.iter().cloned().map(|(at, image)| PlacedImageV1 { image, at });
        ContentV1 { text: Cow::from(&self.text), images: images.collect() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ContentV1 { text, images } = ContentV1::deserialize(deserializer)?;
        let images = images.into_iter().map(|placed| (placed.at, placed.image));
        Ok(Self { text: text.into(), images: images.collect() })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AssistantTurn")]
struct AssistantTurnV1 {
    text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "is_default")]
    native: Option<Native>,
    #[serde(default, skip_serializing_if = "is_default")]
    moved: bool,
}

/// The JSON is stored as a string, since only serde_json could hold it as it is.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Native")]
struct NativeV1 {
    protocol: String,
    #[serde(serialize_with = "write_json_text", deserialize_with = "read_json_text")]
    json: Arc<RawValue>,
}

fn write_json_text<S: Serializer>(json: &RawValue, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(json.get())
}

fn read_json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<RawValue>, D::Error> {
    RawValue::from_string(String::deserialize(deserializer)?).map(Arc::from).map_err(Error::custom)
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ToolCall")]
struct ToolCallV1 {
    id: String,
    name: String,
    arguments: String,
}

/// Content that is only text is stored as a string.
#[derive(Serialize, Deserialize)]
#[serde(remote = "ToolResult")]
struct ToolResultV1 {
    id: String,
    name: String,
    #[serde(serialize_with = "write_result", deserialize_with = "read_result")]
    content: Content,
    failed: bool,
}

fn write_result<S: Serializer>(content: &Content, serializer: S) -> Result<S::Ok, S::Error> {
    match content.images.is_empty() {
        true => serializer.serialize_str(content),
        false => content.serialize(serializer),
    }
}

fn read_result<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Content, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Either {
        Text(String),
        Parts(Content),
    }
    Ok(match Either::deserialize(deserializer)? {
        Either::Text(text) => text.into(),
        Either::Parts(content) => content,
    })
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stop", rename_all = "snake_case")]
enum StopV1 {
    Done,
    CutOff(#[serde(with = "CutoffV1")] Cutoff),
    Refused(String),
    Malformed(String),
    Abandoned(Issues),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cutoff", rename_all = "snake_case")]
enum CutoffV1 {
    Tokens(Option<u32>),
    Context(Option<u32>),
    Bytes(usize),
    Calls(usize),
    Blanks(usize),
    #[serde(untagged)]
    Other(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Usage")]
struct UsageV1 {
    input: u64,
    cached: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    cache_writes: u64,
    output: u64,
    thinking: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Settings")]
struct SettingsV1 {
    temperature: Option<f64>,
    seed: Option<u64>,
    max_tokens: Option<u32>,
    thinking: Option<bool>,
    extra: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Capabilities")]
struct CapabilitiesV1 {
    dialect: Dialect,
    shows_schema: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    caches_format: bool,
    format_with_tools: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    refuses_temperature: bool,
    #[serde(default = "usual_concurrency")]
    concurrency: usize,
    #[serde(default)]
    fails_early: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    copies_mistakes: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    resumes: bool,
}

fn usual_concurrency() -> usize {
    Capabilities::default().concurrency
}
