use std::sync::Arc;

use output_core::Blueprint;

use super::{Prefix, prefix, prompts, size};
use crate::messages::Messages;
use crate::provider::{Expected, Message, Request, Resume, Settings, Signature};

/// How a call may end.
#[derive(Clone)]
pub(crate) struct Goal {
    /// The tool whose arguments are the result.
    pub terminal: Option<Arc<str>>,
    /// What a reply with no tool call is. `None` if it is a mistake.
    pub text: Option<Form>,
    /// How many of the prefix's tools, from the first, the model may work with.
    pub tools: usize,
    /// The result must say what the input does, so no value is sampled again or forced into an option.
    pub extracts: bool,
    /// The form of the result, with this call's choices in it. `None` if no part of it is redone alone.
    pub blueprint: Option<Arc<Blueprint>>,
}

/// How a result is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// In the agent's format.
    Typed,
    Prose,
}

/// A [`Request`] that owns its parts, so that it can be sent from anywhere. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Prompt {
    pub prefix: Arc<Prefix>,
    pub history: Arc<Messages>,
    /// This call's messages, starting with its input.
    pub turn: Arc<Vec<Message>>,
    pub goal: Goal,
    pub settings: Settings,
    /// The result's schema with options in it, for a provider that takes one beside its prefix.
    pub narrowed: Option<Arc<Signature>>,
    /// The schema of a reply that is only some values of an earlier one.
    pub values: Option<Arc<Signature>>,
    pub resume: Option<Arc<Resume>>,
}

impl Prompt {
    pub fn request(&self) -> Request<'_> {
        let Self { prefix, goal, .. } = self;
        let tools = prefix.tools.get(..goal.tools).unwrap_or_default();
        let (terminal, values) = (self.terminal(), self.values.as_deref());
        let [terminal, format] = [terminal, prefix.format.as_ref()]
            .map(|own| own.map(|own| self.narrowed.as_deref().unwrap_or(own)));
        let expected = match (terminal, format) {
            _ if let Some(format) = values => Expected::Answer { format, tools: &[] },
            (Some(terminal), _) if goal.text == Some(Form::Prose) => {
                Expected::TerminalOrProse { terminal, tools }
            }
            (Some(terminal), _) => Expected::Terminal { terminal, tools },
            (None, Some(format)) => Expected::Answer { format, tools },
            (None, None) => Expected::Prose { tools },
        };
        Request {
            system: &prefix.system,
            history: &self.history,
            turn: &self.turn,
            tools: &prefix.tools,
            format: prefix.format.as_ref().map(|format| values.unwrap_or(format)),
            expected,
            resume: self.resume.as_deref(),
            open_options: goal.extracts,
            settings: &self.settings,
        }
    }

    /// Has the provider hold the result to `blueprint`'s options.
    pub(super) fn hold_to(&mut self, blueprint: &Blueprint) {
        let own = self.terminal().or(self.prefix.format.as_ref());
        let narrowed = |own: &Signature| {
            prefix::signature(&own.name, &own.description, &blueprint.lower()).ok()
        };
        self.narrowed = own.and_then(narrowed).map(Arc::new);
    }

    fn terminal(&self) -> Option<&Signature> {
        self.prefix.tools.iter().find(|tool| Some(&*tool.name) == self.goal.terminal.as_deref())
    }

    pub(super) fn tokens(&self) -> u64 {
        self.prefix.tokens() + size::of_messages(self.request().messages())
    }

    pub(super) fn announce_last_turn(&mut self, asks_for_values: bool) {
        self.goal.tools = 0;
        let terminal = self.goal.terminal.clone().filter(|_| !asks_for_values);
        self.add_note(&prompts::last_turn(terminal.as_deref()));
    }

    /// It joins the newest message, since some vendors refuse a user's turn after results.
    pub(super) fn add_note(&mut self, note: &str) {
        let newest = match Arc::make_mut(&mut self.turn).last_mut() {
            Some(Message::User(input)) => Some(input),
            Some(Message::Results(results)) => results.last_mut().map(|result| &mut result.content),
            _ => None,
        };
        if let Some(content) = newest {
            prompts::append(&mut content.text, note);
        }
    }
}
