use std::collections::HashMap;

use output_core::{Blueprint, Format, Limits, Lowered};

use super::{prompts, size};
use crate::Error;
use crate::provider::Signature;

/// What starts each of an agent's requests. It is made once, so a provider's cache of it holds.
#[derive(Default)]
pub(crate) struct Prefix {
    pub system: String,
    /// How much of `system` the user wrote.
    pub instruction_bytes: usize,
    pub format: Option<Signature>,
    /// The ordinary tools come first, and the terminal last.
    pub tools: Vec<Signature>,
    /// The form of each ordinary tool's arguments.
    pub arguments: HashMap<String, Blueprint>,
    pub terminal: Option<String>,
    pub fallbacks: Vec<String>,
    pub limits: Limits,
    /// Equal for prefixes that a provider caches as one.
    pub digest: String,
}

impl Prefix {
    pub fn instructions(&self) -> &str {
        &self.system[..self.instruction_bytes]
    }

    pub fn tokens(&self) -> u64 {
        let bytes =
            |signature: &Signature| signature.description.len() + signature.schema.get().len();
        let signatures: usize = self.tools.iter().chain(&self.format).map(bytes).sum();
        size::of_bytes(self.system.len() + signatures)
    }

    pub fn add_tool(&mut self, name: &str, about: &str, lowered: &Lowered) -> Result<(), Error> {
        if self.tools.iter().any(|tool| tool.name == name) {
            return Err(Error::setup(format!("two tools are named `{name}`: rename one")));
        }
        let signature = self.signature(name, about, lowered)?;
        self.tools.push(signature);
        Ok(())
    }

    pub fn add_terminal<T>(&mut self, format: &Format<T>, lowered: &Lowered) -> Result<(), Error> {
        let name = format.tool_name();
        self.add_tool(name, description(format).unwrap_or(prompts::TERMINAL_DESCRIPTION), lowered)?;
        self.terminal = Some(name.into());
        prompts::append(&mut self.system, &prompts::terminal(name));
        Ok(())
    }

    /// `is_shown` says that the provider shows the model the schema itself.
    pub fn add_answer<T>(
        &mut self,
        format: &Format<T>,
        lowered: &Lowered,
        is_shown: bool,
        has_tools: bool,
    ) -> Result<(), Error> {
        let about = description(format).unwrap_or_default();
        self.format = Some(self.signature(format.tool_name(), about, lowered)?);
        if !is_shown || lowered.fallback().is_some() {
            prompts::append(&mut self.system, &prompts::schema(lowered, has_tools));
        }
        Ok(())
    }

    fn signature(
        &mut self,
        name: &str,
        about: &str,
        lowered: &Lowered,
    ) -> Result<Signature, Error> {
        let fallback = lowered.fallback();
        self.fallbacks
            .extend(fallback.map(|why| format!("`{name}` is only described to the model: {why}")));
        signature(name, about, lowered)
    }
}

pub(super) fn signature(name: &str, about: &str, lowered: &Lowered) -> Result<Signature, Error> {
    let schema = serde_json::value::to_raw_value(lowered.schema());
    Ok(Signature {
        name: name.into(),
        description: about.into(),
        schema: schema.map_err(|error| Error::setup(error.to_string()))?,
        strict: lowered.fallback().is_none(),
    })
}

pub(crate) fn description<T>(format: &Format<T>) -> Option<&str> {
    format.schema().get("description")?.as_str()
}
