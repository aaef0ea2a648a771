//! Lowers a schema to what a provider accepts, in passes that follow its [`Profile`]: `normal`
//! leaves one spelling of each thing, `form` settles what the JSON looks like, `rules` decides who
//! enforces what, and `size` checks the provider's limits.

mod form;
#[cfg(feature = "jsonschema")]
pub(crate) mod lift;
mod lowered;
mod merge;
mod node;
mod normal;
mod profile;
mod rules;
mod size;
mod words;

use lowered::Enforcement;
pub use lowered::Lowered;
use profile::Profile;
use schemars::Schema;
use serde_json::Value;
pub use size::Allowance;

use crate::shape::WRAPPER;

/// The subset of JSON Schema that a provider accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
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

/// Where in a request a schema goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The format of the reply.
    Answer,
    /// A tool's parameters, which are an object in every dialect.
    Tool,
}

/// A pass's result, or why the provider can't be asked to enforce the schema.
type Fitted<T> = Result<T, String>;

impl Dialect {
    /// The schema to send. The reader still enforces whatever is left out.
    ///
    /// Use one `allowance` for all the schemas of a request.
    #[doc(hidden)]
    pub fn lower(
        self,
        schema: &Schema,
        placement: Placement,
        allowance: &mut Allowance,
    ) -> Lowered {
        self.lower_choice(schema, false, placement, allowance)
    }

    /// Like [`lower`](Self::lower). With `is_choice`, the schema's range lists a choice's options.
    pub(crate) fn lower_choice(
        self,
        schema: &Schema,
        is_choice: bool,
        placement: Placement,
        allowance: &mut Allowance,
    ) -> Lowered {
        let plain = |fallback| {
            let wrapped = placement == Placement::Tool && !node::is(schema.as_value(), "object");
            let schema = plain(schema, wrapped);
            Lowered::new(schema.clone(), schema, wrapped, fallback)
        };
        match self.profile(placement) {
            Some(profile) => {
                fit(schema, is_choice && self == Self::Llguidance, &profile, placement, allowance)
                    .unwrap_or_else(|reason| plain(Enforcement::Fallback(reason)))
            }
            None if self == Self::Standard => plain(Enforcement::Unchanged),
            None => plain(Enforcement::Fallback("the provider takes no schema".into())),
        }
    }
}

fn fit(
    schema: &Schema,
    keeps_range: bool,
    profile: &Profile,
    placement: Placement,
    allowance: &mut Allowance,
) -> Fitted<Lowered> {
    let normal = normal::normalize(schema.as_value())?;
    size::check_recursion(&normal, profile)?;
    let mut wire = form::encode(&normal, profile)?;
    let is_as_written =
        wire == normal && node::is(&wire, "object") == node::is(schema.as_value(), "object");
    let wrapped =
        (profile.object_root || placement == Placement::Tool) && !node::is(&wire, "object");
    if wrapped {
        wire = form::wrap(wire);
    }
    let prompt = if is_as_written { plain(schema, wrapped) } else { wire.clone() };
    let rules = rules::divide(&mut wire, keeps_range, profile);
    size::admit(&wire, profile, placement, allowance)?;
    Ok(Lowered::new(wire, prompt, wrapped, Enforcement::Divided(rules)))
}

fn plain(schema: &Schema, wrapped: bool) -> Value {
    let schema = schema.as_value().clone();
    if wrapped { form::wrap(schema) } else { schema }
}
