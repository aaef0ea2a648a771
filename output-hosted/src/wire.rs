//! The parts of OpenAI's wire format that several protocols have.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use output_runtime::provider::{Image, Signature};

/// An image as a `data:` URL, written with no copy in between.
pub(super) struct DataUrl<'a>(pub &'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}

/// The parts of an input or output count.
#[derive(Deserialize)]
pub(super) struct TokenDetails {
    pub cached_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Tool<'a> {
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
    pub(super) fn new(tool: &'a Signature, can_be_strict: bool) -> Self {
        let Signature { name, description, schema, strict, .. } = tool;
        Self {
            function: Function {
                name,
                description,
                parameters: schema,
                strict: can_be_strict && *strict,
            },
        }
    }
}
