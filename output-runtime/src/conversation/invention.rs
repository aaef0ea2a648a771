//! Tells text that a model made up from text that it read or knows. Sampling the first again gives
//! another as good. Sampling the second again gives a guess.

use std::ops::Range;

use output_core::Target;

use super::Prompt;
use super::scored::Scored;
use crate::Record;
use crate::provider::Message;

/// A model that gave its text more of a chance than this meant that very text.
const MEANT: f32 = 0.1;
/// At a step with less of a chance than this, the model had another way to go.
const FORK: f32 = 0.5;

/// Where a rejected value came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// It holds a number, a bool, an option or a date, or the model copied it from what it was given.
    Fact,
    /// It is text that the model was fairly sure of.
    Meant,
    Invented,
}

pub(super) fn source(
    target: &Target,
    written: &Scored,
    prompt: &Prompt,
    record: &Record,
) -> Source {
    // A model is sure of whatever it repeats, so what counts is how it came by the text at first.
    let score = |bytes: &Range<usize>| {
        let first = written.text().find(&written.text()[bytes.clone()]).unwrap_or(bytes.start);
        written.score(bytes.clone()).min(written.score(first..first + bytes.len()))
    };
    let score: f32 = target.texts.iter().map(|(_, bytes)| score(bytes)).sum();
    if target.has_facts || is_given(target, prompt, record) {
        Source::Fact
    } else if score < MEANT.ln() * target.texts.len() as f32 {
        Source::Invented
    } else {
        Source::Meant
    }
}

/// How the value's JSON began, through the step at which a new one should part from it.
///
/// A fact has none, and nor has text with no other way to go: to forbid it would force a wrong one.
pub(super) fn beginning(target: &Target, written: &Scored, source: Source) -> Option<String> {
    let mut steps =
        target.texts.iter().flat_map(|(_, bytes)| written.steps(bytes.start + 1..bytes.end));
    let (end, _) = match source {
        Source::Fact => None,
        Source::Meant => steps.find(|(_, score)| *score < FORK.ln()),
        Source::Invented => steps.next(),
    }?;
    Some(written.text()[target.span.start..end].into())
}

/// Whether at least half of the value's strings stand in what the model was given.
fn is_given(target: &Target, prompt: &Prompt, record: &Record) -> bool {
    let results = record.attempts.iter().flat_map(|attempt| &attempt.results);
    let contents = (prompt.history.iter().flat_map(Message::contents))
        .chain([&record.input])
        .chain(results.filter(|result| !result.failed).map(|result| &result.content));
    let texts = contents.map(|content| &*content.text).chain([prompt.prefix.instructions()]);
    let given = Vec::from_iter(texts).join("\n").to_lowercase();
    let is_copied = |text: &str| !text.is_empty() && given.contains(&text.to_lowercase());
    let copied = target.texts.iter().filter(|(text, _)| is_copied(text.trim())).count();
    copied > 0 && 2 * copied >= target.texts.len()
}
