use std::fmt;
use std::sync::Arc;

use schemars::Schema;

use super::rules::Division;

/// A schema in a dialect.
///
/// Displays as the schema that is sent, then the rules that the provider enforces and those that
/// only the reader does.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub(super) schema: Schema,
    pub(crate) prompt: Arc<Schema>,
    pub(super) template: Option<String>,
    pub(super) enforcement: Enforcement,
    /// The value is asked for inside a one-key object.
    pub(crate) wrapped: bool,
    /// Maps are asked for as lists of pairs.
    pub(crate) has_pairs: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Enforcement {
    Unchanged,
    Divided(Division),
    Fallback(String),
}

impl Lowered {
    /// What is sent. On a fallback it is the plain schema, and for a tool it has an object root
    /// and its rules in words.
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

    /// [`for_prompt`](Self::for_prompt) as a template of the reply, unless only JSON Schema can say it.
    #[doc(hidden)]
    pub fn template(&self) -> Option<&str> {
        self.template.as_deref()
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
            Enforcement::Divided(Division { provider, reader }) => {
                f.write_str("The provider enforces:\n- keys and types")?;
                provider.iter().try_for_each(|rule| write!(f, "\n- {rule}"))?;
                f.write_str("\n\nOnly the reader enforces:")?;
                reader.iter().try_for_each(|rule| write!(f, "\n- {rule}"))?;
                f.write_str("\n- refines and conversions, if there are any")
            }
        }
    }
}
