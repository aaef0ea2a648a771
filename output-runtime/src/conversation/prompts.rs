//! Everything that the library itself says to a model.

use output_core::{Choices, Issues, Lowered, NOT_FOUND, Need, Patch, Target};

use crate::provider::Message;

pub const TERMINAL_DESCRIPTION: &str = "Gives your final result.";
pub const EMPTY: &str = "the reply is empty";
pub const ONLY_PROSE: &str = "the turn ended in prose, which is not the result";
pub const TWO_RESULTS: &str = "this turn gave more than one result; give exactly one";
pub const MAY_DECLINE: &str =
    "if the text holds no such thing, say so in the way that you were told";
pub const WINDOW: &str =
    "The text is one part of a longer one. Give what this part states, and null for the rest.";
pub const NOT_NOW: &str = "That tool can't be used in this turn.";

// These two enter histories, by which memos know their calls. Rewording one would lose recordings.
pub const ACCEPTED: &str = "Accepted.";
pub const SUMMARY_LEAD: &str = "Your own summary of the conversation so far:\n";

pub fn append(text: &mut String, paragraph: &str) {
    if !text.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}

pub fn schema(lowered: &Lowered, has_tools: bool) -> String {
    let lead = if has_tools { "When you need no more tools, reply" } else { "Reply" };
    match lowered.template() {
        Some(template) => format!("{lead} with JSON only, in this form:\n{template}"),
        None => format!(
            "{lead} with JSON only. It must fit this JSON Schema, whose descriptions say what to write:\n{}",
            lowered.for_prompt().as_value()
        ),
    }
}

/// Told only in words, a small model fills every field and rewrites each date.
const EXTRACTED: &str = r#"Examples, with other keys:

Text: Send 3 boxes to Leeds next Monday.
Reply: {"day": "next Monday", "hour": null, "load": "3 boxes", "sender": null, "city": "Leeds"}

Text: Can I pay by card?
Reply: {"day": null, "hour": null, "load": null, "sender": null, "city": null}

Text: It should arrive at 4.15pm.
Reply: {"day": null, "hour": "4.15pm", "load": null, "sender": null, "city": null}

Text: This is Ines. My parcel left on the 9th of March at 7 in the morning.
Reply: {"day": "9th of March", "hour": "7 in the morning", "load": null, "sender": "Ines", "city": null}

Text: I would prefer a plain wrapper, thank you.
Reply: {"day": null, "hour": null, "load": null, "sender": null, "city": null}

Text: Make that 20 crates.
Reply: {"day": null, "hour": null, "load": "20 crates", "sender": null, "city": null}"#;

/// Follows the schema. `can_decline` says that the schema lets the model say that nothing is there.
pub fn extraction(can_decline: bool) -> String {
    let mut words = format!(
        "Copy each string from the user's text letter for letter, with its unit. Never reformat a date or a time, \
         unless its description says how to write it. Write null, or an empty list, for whatever the text does not \
         state. Never make a value up.\n\n{EXTRACTED}"
    );
    if can_decline {
        let decline = format!(
            r#"If the user's text is not of the kind asked for, reply with the one key "{NOT_FOUND}", and say in it what the text is."#
        );
        append(&mut words, &decline);
    }
    words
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

/// Asks for some values of an answer, or of a call of `terminal`.
pub fn redo(patch: &Patch, terminal: Option<&str>) -> String {
    let mut issues = Vec::from_iter(patch.targets().iter().flat_map(|it| it.issues.clone()));
    issues.dedup();
    let instead = terminal.map(|name| format!(" Do not call `{name}` again.")).unwrap_or_default();
    format!(
        "That was not accepted:\n{}\nThe rest is kept.{instead} {}",
        Issues::from(issues),
        values(patch)
    )
}

/// Follows the result of a call that had bad arguments, which lists the issues.
pub fn redo_arguments(patch: &Patch, tool: &str) -> String {
    format!(
        "This time you need no new call: `{tool}` will run with its other arguments as they were. {}",
        values(patch)
    )
}

pub fn no_values(tool: Option<&str>) -> String {
    let still = tool.map(|name| format!(", so `{name}` has still not run")).unwrap_or_default();
    format!("the reply does not hold the values that were asked for{still}")
}

fn values(patch: &Patch) -> String {
    let note = |Target { path, need, .. }: &Target| match need {
        Need::Replace => String::new(),
        Need::Add => format!("`{path}` is added. "),
        Need::Shorten { .. } => {
            format!("`{path}` ends its list, in place of all the items from there on. ")
        }
    };
    let notes = String::from_iter(patch.targets().iter().map(note));
    let (gap, form) = (Patch::GAP, patch.form());
    format!("{notes}Reply with only this JSON, and fill in nothing but each {gap}:\n{form}")
}

/// The options are quoted as JSON, so that none can pass for the instruction.
pub fn choices(all: &[Choices]) -> String {
    let line = |Choices { path, options, .. }: &Choices| {
        let place = if path.is_root() { "your answer".into() } else { format!("`{path}`") };
        format!("The options for {place} are now: {}", serde_json::json!(options))
    };
    Vec::from_iter(all.iter().map(line)).join("\n")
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

pub fn beside_failure(id: &str) -> String {
    format!("the call {id:?} in the same turn failed; deal with that first")
}

pub fn no_such_tool(name: &str, tools: &[String]) -> String {
    let offered = match tools {
        [] => "There are no tools; answer directly.".into(),
        names => format!("The tools are `{}`.", names.join("`, `")),
    };
    format!("There is no tool named {:?}. {offered}", &name[..name.floor_char_boundary(64)])
}

pub fn summarize(tokens: u64) -> String {
    let words = tokens / 2;
    format!(
        "Pause here. The conversation above is about to be replaced by a summary, so call `compact` with one, of at most \
         {words} words. Keep each name, fact, promise and open question that you will need to carry on."
    )
}

/// A message as lines of plain text, for a history that is summarized in pieces.
pub fn retold(message: &Message) -> String {
    match message {
        Message::User(input) => format!("You were told: {input}\n"),
        Message::Assistant(turn) => {
            let calls = turn
                .calls
                .iter()
                .map(|call| format!("You called {}: {}\n", call.name, call.arguments));
            let said = (!turn.text.is_empty()).then(|| format!("You said: {}\n", turn.text));
            said.into_iter().chain(calls).collect()
        }
        Message::Results(results) => results
            .iter()
            .map(|result| format!("{} gave: {}\n", result.name, result.content))
            .collect(),
    }
}

/// Both texts are quoted as JSON, so that neither can pass for the instruction.
pub fn review(input: &str, reply: &str) -> String {
    let [input, reply] = [input, reply].map(serde_json::Value::from);
    format!(
        "Another writer was asked: {input}\nIt proposes this reply: {reply}\nJudge that reply against what you know."
    )
}
