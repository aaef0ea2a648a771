use std::fmt;

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::Value;

use super::rules::Division;
use super::{node, words};

/// A schema in a dialect.
///
/// Displays as the schema that is sent, then the rules that the provider enforces and those that
/// only the reader does.
#[derive(Clone, Debug)]
pub struct Lowered {
    schema: Schema,
    prompt: Schema,
    enforcement: Enforcement,
    pub(crate) wrapped: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Enforcement {
    Unchanged,
    Divided(Division),
    Fallback(String),
}

impl Lowered {
    pub(super) fn new(sent: Value, prompt: Value, wrapped: bool, enforcement: Enforcement) -> Self {
        let [schema, mut prompt] =
            [sent, prompt].map(|schema| Schema::try_from(schema).unwrap_or_default());
        prompt.ensure_object().shift_remove("$schema");
        RecursiveTransform(spell_out_form).transform(&mut prompt);
        Self { schema, prompt, enforcement, wrapped }
    }

    /// What is sent. On a fallback it is the plain schema, with an object root for a tool.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Why the provider can't be asked to enforce the schema, which then goes in the prompt.
    pub fn fallback(&self) -> Option<&str> {
        match &self.enforcement {
            Enforcement::Fallback(reason) => Some(reason),
            _ => None,
        }
    }

    /// The same form as [`schema`](Self::schema), with every rule as it really is.
    #[doc(hidden)]
    pub fn for_prompt(&self) -> &Schema {
        &self.prompt
    }
}

fn spell_out_form(schema: &mut Schema) {
    let form =
        ["format", "pattern"].iter().find_map(|rule| words::form(schema.get(*rule)?.as_str()?));
    if let Some((form, node)) = form.zip(schema.pointer_mut("")) {
        node::describe(node, &words::sentence(form));
    }
}

impl fmt::Display for Lowered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}\n\n", self.schema.as_value())?;
        match &self.enforcement {
            Enforcement::Unchanged => f.write_str("The provider is sent every rule."),
            Enforcement::Fallback(reason) => {
                write!(
                    f,
                    "The schema goes in the prompt and only the reader enforces it: {reason}."
                )
            }
            Enforcement::Divided(Division { provider, reader, .. }) => {
                f.write_str("The provider enforces:\n- keys and types")?;
                provider.iter().try_for_each(|rule| write!(f, "\n- {rule}"))?;
                f.write_str("\n\nOnly the reader enforces:")?;
                reader.iter().try_for_each(|rule| write!(f, "\n- {rule}"))?;
                f.write_str("\n- refines and conversions, if there are any")
            }
        }
    }
}
