//! Fits an agent's tools and format to its provider, once.

use std::sync::Arc;

use output_core::{Allowance, Format, Placement};
use output_derive::Output;

use super::{Config, Ending};
use crate::Error;
use crate::brief::{Brief, Definition};
use crate::conversation::{Form, Goal, Prefix, description, prompts};
use crate::driver::Toolbox;
use crate::extraction::Extraction;
use crate::stored::Digest;

#[derive(Output)]
#[output(crate = output_core, name = "compact")]
#[describe("Replaces the conversation so far with a summary. Call it only when you are asked to.")]
pub(super) struct Summary {
    #[output(trim, len = 1..)]
    pub summary: String,
}

/// What all of an agent's calls share.
pub(super) struct Plan {
    pub brief: Arc<Brief>,
    pub prefix: Arc<Prefix>,
    pub goal: Goal,
    pub toolbox: Arc<Toolbox>,
    pub extraction: Option<Extraction>,
    /// The format of the `compact` tool, if the agent has one.
    pub summary: Option<Format<Summary>>,
}

impl Plan {
    /// Also has `ending` read replies in the form that the provider is asked for.
    pub fn new<T>(config: &Config, ending: &mut Ending<T>) -> Result<Self, Error> {
        let Config { model, options, tools, .. } = config;
        options.check().and(config.mistake.map_or(Ok(()), Err)).map_err(Error::setup)?;
        let (provider, brief) = (model.provider.capabilities(), brief(config, ending));
        let mut prefix = Prefix {
            system: config.system.clone(),
            instruction_bytes: config.system.len(),
            ..Prefix::default()
        };
        let (mut toolbox, mut allowance) = (Toolbox::default(), Allowance::default());

        let has_tools = !tools.is_empty() || options.compact_at.is_some();
        let (format, placement, text) = match ending {
            Ending::Prose(_) => (None, Placement::Answer, Some(Form::Prose)),
            Ending::Terminal(format) => (Some(format), Placement::Tool, None),
            Ending::Answer(format) if has_tools && !provider.format_with_tools => {
                let why = "this provider can't take both tools and a format";
                prefix.fallbacks.push(format!("the answer is a terminal tool: {why}"));
                (Some(format), Placement::Tool, Some(Form::Typed))
            }
            Ending::Answer(format) => (Some(format), Placement::Answer, Some(Form::Typed)),
        };
        // The output has the first claim on what the provider can enforce.
        let mut extraction = None;
        let output = format.map(|format| {
            let asked = options.extracts.then(|| {
                let (asked, can_decline) = format.for_extraction();
                let (has_traced_values, window) = (format.has_traced_values(), format.for_window());
                extraction = Some(Extraction { can_decline, has_traced_values, window });
                asked
            });
            let lowered = asked.as_ref().unwrap_or(format).lower_within(
                provider.dialect,
                placement,
                &mut allowance,
            );
            *format = format.for_wire(&lowered);
            (&*format, lowered)
        });
        for tool in tools {
            let Definition { name, description, .. } = &*tool.definition;
            let (lowered, blueprint, function) = (tool.bind)(provider.dialect, &mut allowance)?;
            prefix.add_tool(name, description, &lowered)?;
            prefix.arguments.insert(name.clone(), blueprint);
            toolbox.usable.insert(name.clone(), (tool.clone(), function));
        }
        let summary = options.compact_at.map(|_| Format::of::<Summary>());
        if let Some(format) = &summary {
            let lowered = format.lower_within(provider.dialect, Placement::Tool, &mut allowance);
            prefix.add_tool(
                format.tool_name(),
                description(format).unwrap_or_default(),
                &lowered,
            )?;
        }
        let blueprint = output
            .as_ref()
            .map(|(format, lowered)| format.blueprint(provider.dialect, lowered).into());
        if let Some((format, lowered)) = output {
            format.check()?;
            prefix.limits = format.reply_limits();
            match placement {
                Placement::Tool => prefix.add_terminal(format, &lowered)?,
                _ => {
                    prefix.add_answer(format, &lowered, provider.shows_schema, !tools.is_empty())?
                }
            }
        }

        if let Some(Extraction { can_decline, .. }) = extraction {
            prompts::append(&mut prefix.system, &prompts::extraction(can_decline));
        }

        let cached = (
            model.name(),
            &prefix.system,
            &prefix.tools,
            &prefix.format,
            options.settings.thinking,
        );
        prefix.digest = Digest::of(&cached).to_string();
        toolbox.declared = prefix.tools.iter().map(|tool| tool.name.clone()).collect();
        let goal = Goal {
            terminal: prefix.terminal.as_deref().map(Arc::from),
            text,
            tools: tools.len(),
            extracts: options.extracts,
            blueprint,
        };
        Ok(Self {
            brief: brief.into(),
            prefix: prefix.into(),
            goal,
            toolbox: toolbox.into(),
            extraction,
            summary,
        })
    }

    /// The plan for asking the agent for a summary. It has the same prefix, so the cache holds.
    pub fn for_summary(&self, format: &Format<Summary>) -> Self {
        let toolbox = Toolbox { declared: self.toolbox.declared.clone(), ..Toolbox::default() };
        Self {
            brief: self.brief.clone(),
            prefix: self.prefix.clone(),
            goal: Goal {
                terminal: Some(format.tool_name().into()),
                text: None,
                tools: 0,
                extracts: false,
                blueprint: None,
            },
            toolbox: toolbox.into(),
            extraction: None,
            summary: None,
        }
    }
}

fn brief<T>(config: &Config, ending: &Ending<T>) -> Brief {
    let output = ending.format().map(Definition::of);
    let (answer, terminal) =
        if matches!(ending, Ending::Answer(_)) { (output, None) } else { (None, output) };
    Brief {
        system: config.system.clone(),
        settings: config.options.settings.without_secrets(),
        tools: config.tools.iter().map(|tool| tool.definition.clone()).collect(),
        answer,
        terminal,
        extracts: config.options.extracts,
        digest: Default::default(),
    }
}
