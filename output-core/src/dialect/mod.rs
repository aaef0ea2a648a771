use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};

/// The subset of JSON Schema that a provider accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// JSON Schema 2020-12, unchanged.
    #[default]
    Standard,
    /// The llguidance grammar engine.
    Llguidance,
    /// llama.cpp's own grammar converter, as in `llama-server`.
    LlamaCpp,
    /// OpenAI's strict mode, which most hosted Chat Completions services follow.
    OpenAi,
    /// OpenAI's strict mode, with the tighter limits that Azure documents.
    Azure,
    /// Anthropic's structured outputs.
    Anthropic,
    /// Gemini's `responseJsonSchema`.
    Gemini,
    /// Ollama: llama.cpp's converter for a format, and fewer keywords in a tool.
    Ollama,
    /// No schema at all. It always goes in the prompt.
    Prompt,
}

/// A grammar closes a string at `maxLength`, even mid-word. With this much more room, a string that
/// it had to close is too long for the reader.
pub(crate) const LENGTH_MARGIN: usize = 32;

/// llama.cpp refuses a grammar that repeats a rule more often than this.
const LLAMA_CPP_REPETITIONS: u64 = 1000;

impl Dialect {
    /// The schema to send. The reader still enforces whatever is left out.
    pub fn lower(self, schema: &Schema, placement: Placement, _: &mut Allowance) -> Lowered {
        let mut schema = schema.clone();
        let wrapped =
            placement == Placement::Tool && schema.get("type").is_none_or(|name| name != "object");
        if wrapped {
            schema.remove("$schema");
            let definitions = schema.remove("$defs");
            schema = schemars::json_schema!({ "type": "object", "properties": { WRAPPER: schema }, "required": [WRAPPER], "additionalProperties": false });
            schema.ensure_object().extend(definitions.map(|all| ("$defs".into(), all)));
        }
        let mut prompt = schema.clone();
        prompt.remove("$schema");
        if self != Self::Standard {
            schema.remove("$schema");
            RecursiveTransform(|node: &mut Schema| self.lower_node(node)).transform(&mut schema);
        }
        let fallback = (self == Self::Prompt).then(|| "the provider takes no schema".into());
        Lowered { schema, prompt, fallback, wrapped }
    }

    fn lower_node(self, node: &mut Schema) {
        let Some(node) = node.as_object_mut() else { return };
        if let Some(max) = node.get_mut("maxLength")
            && let Some(len) = max.as_u64()
        {
            *max = len.saturating_add(LENGTH_MARGIN as u64).into();
        }
        node.retain(|keyword, value| match keyword.as_str() {
            "uniqueItems" | "not" | "propertyNames" | "minProperties" | "maxProperties" => false,
            "pattern" => self == Self::Llguidance && !value.as_str().is_some_and(limits_length),
            "minLength" | "maxLength" | "minItems" | "maxItems" if self == Self::LlamaCpp => {
                value.as_u64().is_some_and(|count| count <= LLAMA_CPP_REPETITIONS)
            }
            _ => true,
        });
    }
}

/// Whether a pattern has a repeat like `{1,20}`, at whose end a grammar would cut a word.
fn limits_length(pattern: &str) -> bool {
    let is_count = |text: &str| text.parse::<u32>().is_ok();
    let mut repeats =
        pattern.split('{').skip(1).filter_map(|rest| rest.split_once('}')?.0.split_once(','));
    repeats.any(|(min, max)| is_count(min) && is_count(max))
}

/// The one key of the object that holds a value which can't be the root.
pub(crate) const WRAPPER: &str = "value";

/// Where in a request a schema goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The format of the reply.
    Answer,
    /// A tool's parameters, which are an object in every dialect.
    Tool,
}

/// What one request's schemas have used of the limits that a provider sums over them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {}

/// A schema in a dialect.
#[derive(Clone, Debug)]
pub struct Lowered {
    schema: Schema,
    prompt: Schema,
    fallback: Option<String>,
    pub(crate) wrapped: bool,
}

impl Lowered {
    /// What is sent.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Why the provider can't be asked to enforce the schema.
    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_deref()
    }

    /// The same form with the true rules, for a prompt.
    pub fn for_prompt(&self) -> &Schema {
        &self.prompt
    }
}
