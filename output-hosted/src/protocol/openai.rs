//! The parts of OpenAI's wire format that several protocols have.

use output_runtime::provider::{Image, Signature, Usage};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

/// An image as a `data:` URL, written with no copy in between.
pub(crate) struct DataUrl<'a>(pub &'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}

/// Ways to ask for little thinking, from the least.
pub(crate) const LOW_EFFORTS: &[&str] = &["none", "minimal", "low"];

/// Token counts, under their names in Responses and in Chat Completions. Some gateways send both.
#[derive(Deserialize)]
pub(crate) struct Counts {
    input_tokens: Option<u64>,
    prompt_tokens: Option<u64>,
    input_tokens_details: Option<Details>,
    prompt_tokens_details: Option<Details>,
    /// DeepSeek's name for cached tokens.
    prompt_cache_hit_tokens: Option<u64>,
    output_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    output_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
}

#[derive(Default, Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        let input =
            counts.prompt_tokens_details.or(counts.input_tokens_details).unwrap_or_default();
        let output = counts.completion_tokens_details.or(counts.output_tokens_details);
        Self {
            input: counts.prompt_tokens.or(counts.input_tokens).unwrap_or(0),
            cached: input.cached_tokens.or(counts.prompt_cache_hit_tokens).unwrap_or(0),
            cache_writes: input.cache_write_tokens.unwrap_or(0),
            output: counts.completion_tokens.or(counts.output_tokens).unwrap_or(0),
            thinking: output.and_then(|details| details.reasoning_tokens).unwrap_or(0),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(crate) struct Tool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

impl<'a> Tool<'a> {
    /// `can_be_strict` says that the server knows that mark.
    pub(crate) fn new(tool: &'a Signature, can_be_strict: bool) -> Self {
        let Signature { name, description, schema: parameters, .. } = tool;
        let strict = can_be_strict && tool.strict;
        Self { function: Function { name, description, parameters, strict } }
    }
}

/// The `function` of a call that is given back.
#[derive(Serialize)]
pub(crate) struct Invocation<'a, A> {
    pub name: &'a str,
    pub arguments: A,
}
