//! Everything that the library itself says to a model.

use output_core::{Issues, Schema};

use crate::provider::Signature;

pub const TERMINAL_DESCRIPTION: &str = "Gives your final result.";
pub const ACCEPTED: &str = "Accepted.";

pub fn append(text: &mut String, paragraph: &str) {
    if !text.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}

pub fn schema(schema: &Schema, has_tools: bool) -> String {
    let lead = if has_tools { "When you need no more tools, reply" } else { "Reply" };
    format!(
        "{lead} with JSON only. It must fit this JSON Schema, whose descriptions say what to write:\n{}",
        schema.as_value()
    )
}

pub fn terminal(name: &str) -> String {
    format!(
        "When your work is done, give the result by calling the `{name}` tool. That ends your turn."
    )
}

pub fn correction(issues: &Issues, terminal: Option<&str>) -> String {
    match terminal {
        Some(name) => {
            format!("That was not accepted:\n{issues}\nCall `{name}` with these put right.")
        }
        None => format!(
            "That reply was not accepted:\n{issues}\nWrite the whole reply again, with these put right."
        ),
    }
}

pub fn bad_arguments(issues: &Issues) -> String {
    format!(
        "The tool was not run, because of its arguments:\n{issues}\nCall it again with these put right."
    )
}

pub fn last_turn(terminal: Option<&str>) -> String {
    match terminal {
        Some(name) => format!(
            "This is your last turn. Call `{name}` now, and no other tool, with the best result that you have."
        ),
        None => {
            "This is your last turn. Call no tool, and give the best answer that you have.".into()
        }
    }
}

pub fn offered(tools: &[Signature]) -> String {
    match Vec::from_iter(tools.iter().map(|tool| format!("`{}`", tool.name))).as_slice() {
        [] => "There are no tools; answer directly.".into(),
        names => format!("The tools are {}.", names.join(", ")),
    }
}

pub const NOT_NOW: &str = "That tool can't be used in this turn.";

pub fn summarize(tokens: u64) -> String {
    let words = tokens / 2;
    format!(
        "Pause here. The conversation above is about to be replaced by a summary, so call `compact` with one, of at most \
         {words} words. Keep each name, fact, promise and open question that you will need to carry on."
    )
}

pub fn summary(summary: &str) -> String {
    format!("Your own summary of the conversation so far:\n{summary}")
}

/// Both texts are quoted as JSON, so that neither can pass for the instruction.
pub fn review(input: &str, reply: &str) -> String {
    let [input, reply] = [input, reply].map(serde_json::Value::from);
    format!(
        "Another writer was asked: {input}\nIt proposes this reply: {reply}\nJudge that reply against what you know."
    )
}
