//! Tells text that a model made up from text that it read or knows. Sampling the first again gives
//! another as good. Sampling the second again gives a guess.

use output_core::Target;

use super::Prompt;
use super::scored::Scored;
use crate::Record;
use crate::provider::Message;

/// A model that gave its text more of a chance than this meant that very text.
const MEANT: f32 = 0.1;

/// Whether the value is only text, which the model might as well not have picked.
pub(super) fn is_unlikely(target: &Target, written: &Scored) -> bool {
    let score: f32 = target.texts.iter().map(|(_, bytes)| written.score(bytes.clone())).sum();
    !target.has_facts && score < MEANT.ln() * target.texts.len() as f32
}

/// Whether at least half of the value's strings stand in what the model was given.
pub(super) fn is_given(target: &Target, prompt: &Prompt, record: &Record) -> bool {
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
