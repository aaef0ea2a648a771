use std::error::Error;

use output_core::{Allowance, Format, Kind, Limits, Lowered, Placement};

use super::compact::Summary;
use super::toolbox::Toolbox;
use super::{Config, Ending, prompts};
use crate::digest::digest;
use crate::provider::Signature;

/// What starts each of an agent's requests. It is made once, so a provider's cache of it holds.
#[derive(Default)]
pub(super) struct Prefix {
    pub system: String,
    pub format: Option<Signature>,
    /// The terminal, if there is one, is last.
    pub tools: Vec<Signature>,
    pub terminal: Option<String>,
    pub toolbox: Toolbox,
    pub fallbacks: Vec<String>,
    pub limits: Limits,
    /// The format of the `compact` tool, if the agent has one.
    pub summary: Option<Format<Summary>>,
    /// Equal for prefixes that a provider caches as one.
    pub digest: String,
}

type Mistake = Box<dyn Error>;

impl Prefix {
    /// Also has `ending` read replies in the form that the provider is asked for.
    pub fn new<T: 'static, K: Kind>(
        config: &Config,
        ending: &mut Ending<T, K>,
    ) -> Result<Self, Mistake> {
        config.check()?;
        let capabilities = config.model.provider.capabilities();
        let mut prefix = Self { system: config.system.clone(), ..Self::default() };
        let mut allowance = Allowance::default();
        let has_tools = !config.tools.is_empty() || config.options.compact_at.is_some();
        let needs_tool = has_tools && !capabilities.format_with_tools;
        let (format, placement) = match ending {
            Ending::Prose(..) => (None, Placement::Answer),
            Ending::Answer(format) if !needs_tool => (Some(format), Placement::Answer),
            Ending::Answer(format) => {
                prefix.fallbacks.push("the answer is a terminal tool: this provider can't take both tools and a format".into());
                (Some(format), Placement::Tool)
            }
            Ending::Terminal(format) => (Some(format), Placement::Tool),
        };
        // The output has the first claim on what the provider can enforce.
        let output = format.map(|format| {
            let lowered = format.lower_within(capabilities.dialect, placement, &mut allowance);
            *format = format.for_wire(&lowered);
            (&*format, lowered)
        });
        for tool in &config.tools {
            let (lowered, function) = (tool.bind)(capabilities.dialect, &mut allowance)?;
            prefix.offer(&tool.name, &tool.description, &lowered)?;
            prefix.toolbox.add(tool, function);
        }
        if config.options.compact_at.is_some() {
            let format = Format::of::<Summary>();
            let lowered =
                format.lower_within(capabilities.dialect, Placement::Tool, &mut allowance);
            prefix.offer(format.tool_name(), description(&format).unwrap_or_default(), &lowered)?;
            prefix.summary = Some(format);
        }
        if let Some((format, lowered)) = output {
            prefix.end_on(format, &lowered, placement, capabilities.shows_schema)?;
        }
        let Self { system, tools, format, .. } = &prefix;
        prefix.digest =
            digest(&(config.model.name(), system, tools, format, config.options.settings.thinking));
        Ok(prefix)
    }

    pub fn compact_tool(&self) -> Option<&str> {
        self.summary.as_ref().map(Format::tool_name)
    }

    pub fn bytes(&self) -> usize {
        let size =
            |signature: &Signature| signature.description.len() + signature.schema.get().len();
        self.system.len() + self.tools.iter().chain(&self.format).map(size).sum::<usize>()
    }

    fn end_on<T, K: Kind>(
        &mut self,
        format: &Format<T, K>,
        lowered: &Lowered,
        placement: Placement,
        shown: bool,
    ) -> Result<(), Mistake> {
        format.check()?;
        self.limits = format.reply_limits();
        let name = format.tool_name();
        let description = description(format);
        if matches!(placement, Placement::Tool) {
            self.offer(name, description.unwrap_or(prompts::TERMINAL_DESCRIPTION), lowered)?;
            self.terminal = Some(name.into());
            prompts::append(&mut self.system, &prompts::terminal(name));
            return Ok(());
        }
        self.format = Some(self.signature(name, description.unwrap_or_default(), lowered)?);
        if !shown || lowered.fallback().is_some() {
            prompts::append(
                &mut self.system,
                &prompts::schema(lowered.for_prompt(), !self.toolbox.is_empty()),
            );
        }
        Ok(())
    }

    fn offer(&mut self, name: &str, description: &str, lowered: &Lowered) -> Result<(), Mistake> {
        if self.tools.iter().any(|tool| tool.name == name) {
            return Err(format!("two tools are named `{name}`: rename one").into());
        }
        let signature = self.signature(name, description, lowered)?;
        self.tools.push(signature);
        Ok(())
    }

    fn signature(
        &mut self,
        name: &str,
        description: &str,
        lowered: &Lowered,
    ) -> Result<Signature, Mistake> {
        self.fallbacks.extend(
            lowered.fallback().map(|why| format!("`{name}` is only described to the model: {why}")),
        );
        Ok(Signature {
            name: name.into(),
            description: description.into(),
            schema: serde_json::value::to_raw_value(lowered.schema())?,
            strict: lowered.fallback().is_none(),
        })
    }
}

fn description<T, K: Kind>(format: &Format<T, K>) -> Option<&str> {
    format.schema().get("description")?.as_str()
}
