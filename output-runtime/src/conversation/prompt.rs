use std::sync::Arc;

use super::{Prefix, prompts, size};
use crate::messages::Messages;
use crate::provider::{Expected, Message, Request, Settings};

/// How a call may end.
#[derive(Clone)]
pub(crate) struct Goal {
    /// The tool whose arguments are the result.
    pub terminal: Option<Arc<str>>,
    /// What a reply with no tool call is. `None` if it is a mistake.
    pub text: Option<Form>,
    /// How many of the prefix's tools, from the first, the model may work with.
    pub tools: usize,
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
}

impl Prompt {
    pub fn request(&self) -> Request<'_> {
        let Self { prefix, goal, .. } = self;
        let tools = prefix.tools.get(..goal.tools).unwrap_or_default();
        let terminal =
            prefix.tools.iter().find(|tool| Some(&*tool.name) == goal.terminal.as_deref());
        let expected = match (terminal, &prefix.format) {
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
            format: prefix.format.as_ref(),
            expected,
            resume: None,
            settings: &self.settings,
        }
    }

    pub(super) fn tokens(&self) -> u64 {
        self.prefix.tokens() + size::of_messages(self.request().messages())
    }

    /// The notice joins the newest message, since some vendors refuse a user's turn after results.
    pub(super) fn announce_last_turn(&mut self) {
        self.goal.tools = 0;
        let newest = match Arc::make_mut(&mut self.turn).last_mut() {
            Some(Message::User(input)) => Some(input),
            Some(Message::Results(results)) => results.last_mut().map(|result| &mut result.content),
            _ => None,
        };
        if let Some(content) = newest {
            prompts::append(&mut content.text, &prompts::last_turn(self.goal.terminal.as_deref()));
        }
    }
}
