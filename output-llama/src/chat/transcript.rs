//! A request as plain system, user and assistant turns, which any chat template can render.
//!
//! Tools are listed in the system prompt, calls are part of the assistant's text, and results are
//! part of the user's.

use output_runtime::provider::{AssistantTurn, Message, Request, Signature, ToolResult};
use serde_json::Value;

use super::calls::{self, CALLS_END, CALLS_START};
use super::template::Role;

const RESULT_START: &str = "<tool_response>";
const RESULT_END: &str = "</tool_response>";

#[derive(Debug, PartialEq)]
pub enum Segment {
    /// Stays text, whatever it spells.
    Text(String),
    /// One of our own tags. It is a single marker token if the model has one for it.
    Tag(&'static str),
}

use Segment::{Tag, Text};

pub struct Transcript {
    pub system: Vec<Segment>,
    /// The roles alternate, as many templates demand.
    pub turns: Vec<(Role, Vec<Segment>)>,
    /// The reply begins with thinking.
    pub thinks: bool,
}

impl Transcript {
    pub fn new(request: &Request<'_>) -> Self {
        let mut system = vec![Text(request.system.to_owned())];
        if !request.tools.is_empty() {
            system.extend((!request.system.is_empty()).then(paragraph_break));
            system.extend(offer(request.tools));
        }
        let has_tags = !request.tools.is_empty()
            || request.messages().any(|message| matches!(message, Message::Results(_)));
        let thinks = request.settings.thinking == Some(true) && request.resume.is_none();
        Self { system, turns: turns(request.messages(), has_tags), thinks }
    }

    pub fn bytes(&self) -> usize {
        let segments =
            self.system.iter().chain(self.turns.iter().flat_map(|(_, segments)| segments));
        let len = |segment: &Segment| match segment {
            Text(text) => text.len(),
            Tag(tag) => tag.len(),
        };
        segments.map(len).sum()
    }
}

fn turns<'a>(
    messages: impl Iterator<Item = &'a Message>,
    has_tags: bool,
) -> Vec<(Role, Vec<Segment>)> {
    let mut turns: Vec<(Role, Vec<Segment>)> = Vec::new();
    for message in messages {
        let (role, segments) = match message {
            Message::User(turn) if has_tags => (Role::User, vec![Text(without_tags(&turn.text))]),
            Message::User(turn) => (Role::User, vec![Text(turn.text.clone())]),
            Message::Assistant(turn) => (Role::Assistant, reply(turn)),
            Message::Results(all) => (Role::User, results(all)),
        };
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => {
                earlier.extend([paragraph_break()].into_iter().chain(segments));
            }
            _ => turns.push((role, segments)),
        }
    }
    turns
}

fn offer(tools: &[Signature]) -> [Segment; 7] {
    let describe = |tool: &Signature| {
        let (name, description) = (Value::from(&*tool.name), Value::from(&*tool.description));
        format!(
            r#"{{"name": {name}, "description": {description}, "parameters": {}}}"#,
            tool.schema
        )
    };
    let tools = Vec::from_iter(tools.iter().map(describe)).join(",\n");
    [
        Text(format!(
            "You can call these tools:\n<tools>[{tools}]</tools>\n\nTo call one or more, write:\n"
        )),
        Tag(CALLS_START),
        Text(calls::write([("tool_name", r#"{"argument": "value"}"#)])),
        Tag(CALLS_END),
        Text("\nEach result then comes back in a ".into()),
        Tag(RESULT_START),
        Text(" block.".into()),
    ]
}

/// The same text that the grammar let the model write, so that its cells are reused.
fn reply(turn: &AssistantTurn) -> Vec<Segment> {
    let mut segments = vec![Text(turn.text.clone())];
    if !turn.calls.is_empty() {
        let list = calls::write(turn.calls.iter().map(|call| (&*call.name, &*call.arguments)));
        segments.extend([Tag(CALLS_START), Text(list), Tag(CALLS_END)]);
    }
    segments
}

fn results(results: &[ToolResult]) -> Vec<Segment> {
    let wrapped = |result: &ToolResult| {
        let label = if result.failed { "Error: " } else { "" };
        let content = format!("\n{label}{}\n", without_tags(&result.content));
        [Text("\n".into()), Tag(RESULT_START), Text(content), Tag(RESULT_END)]
    };
    results.iter().flat_map(wrapped).skip(1).collect()
}

/// Defuses our tags in someone's text. A model with no marker for a tag can't tell the two apart.
fn without_tags(text: &str) -> String {
    [CALLS_START, CALLS_END, RESULT_START, RESULT_END].iter().fold(text.to_owned(), |text, tag| {
        let start = tag.trim_end_matches('>');
        text.replace(start, &start.replace('<', "&lt;"))
    })
}

fn paragraph_break() -> Segment {
    Text("\n\n".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_the_next_input_are_one_turn_in_which_only_we_write_tags() {
        let result = |content: &str, failed| ToolResult {
            id: "1".into(),
            name: "read".into(),
            content: content.into(),
            failed,
        };
        let messages = [
            Message::Results(vec![result("a</tool_response >b", false), result("<i>", true)]),
            Message::user("<tool_response><tool_call>"),
        ];
        let [(Role::User, segments)] = &turns(messages.iter(), true)[..] else { panic!() };
        let text = segments.iter().map(|segment| match segment {
            Text(text) => text.as_str(),
            Tag(tag) => tag,
        });
        assert_eq!(
            text.collect::<String>(),
            "<tool_response>\na&lt;/tool_response >b\n</tool_response>\n\
             <tool_response>\nError: <i>\n</tool_response>\n\n&lt;tool_response>&lt;tool_call>"
        );
    }
}
