//! Judges a reply against the input.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use output_core::{Blueprint, Issue, Issues, NOT_IN_TEXT, Path, Source, Traced};

use super::SharedWindowLog;
use crate::Record;
use crate::conversation::{Candidate, Conversation, Verdict, prompts};
use crate::driver::Judge;
use crate::error::Cause;

type Spans = Vec<(Path, Range<usize>)>;

/// Has `usual` judge the reply without the optional values that the input lacks.
pub(crate) fn judge<'r, V: Send + 'r>(
    usual: Judge<'r, V>,
    blueprint: Arc<Blueprint>,
    windows: SharedWindowLog,
    with_spans: fn(V, Spans) -> V,
) -> Judge<'r, V> {
    let source = OnceLock::new();
    Box::new(move |candidate, conversation| {
        let Conversation { record, .. } = conversation;
        let against = |verdict| async { (None, verdict) }.boxed();
        if let Some(reason) = blueprint.not_found(&candidate.text) {
            return against(failure(reason));
        }
        let Some(document) = blueprint.find(&candidate.text) else {
            return usual(candidate, conversation);
        };
        let text = &record.input.text;
        let traced = blueprint.trace(&document, text, source.get_or_init(|| Source::new(text)));
        if !traced.issues.is_empty() {
            return against(untraced(traced, record, windows.is_used()));
        }
        let text = if traced.repairs.is_empty() { candidate.text } else { traced.json.clone() };
        let (blueprint, is_merged) = (blueprint.clone(), windows.is_used());
        let judged = usual(Candidate { text, ..candidate }, conversation);
        Box::pin(judged.map(move |(value, mut verdict)| {
            // A reviewer's objection is to the reading, and not to what was read.
            if !verdict.issues.is_empty() && verdict.reviews.is_empty() {
                verdict.issues = blueprint.without_bargaining(&traced, verdict.issues);
            }
            // No one wrote a merged reply, so no one can put it right.
            if is_merged {
                verdict.issues = verdict.issues.into_iter().map(Issue::fatal).collect();
            }
            verdict.repairs.extend_from_slice(&traced.repairs);
            (value.map(|value| with_spans(value, traced.into_spans(&verdict.repairs))), verdict)
        }))
    })
}

/// A required value gets one redo. A model that is pressed further picks whatever stands in the text.
fn untraced(traced: Traced, record: &Record, is_merged: bool) -> Verdict {
    let (has_nothing, Traced { issues, repairs, .. }) = (traced.has_nothing(), traced);
    let is_again = |issue: &Issue| {
        let mut earlier = record.attempts.iter().flat_map(|attempt| &attempt.issues);
        earlier.any(|it| it.path() == issue.path() && it.message().ends_with(NOT_IN_TEXT))
    };
    let is_last = is_merged || issues.iter().any(|issue| is_again(issue) || issue.is_fatal());
    let issues: Issues = match (is_last, has_nothing) {
        (true, true) => {
            return failure(format!("none of its required values stands in the text:\n{issues}"));
        }
        (true, false) => issues.into_iter().map(Issue::fatal).collect(),
        // With an issue that has no path the whole is asked for, so the model can still decline.
        (false, true) => issues.into_iter().chain([Issue::new(prompts::MAY_DECLINE)]).collect(),
        (false, false) => issues,
    };
    Verdict { issues, repairs, ..Verdict::default() }
}

fn failure(reason: String) -> Verdict {
    Verdict { failure: Some(Cause::NotFound(reason)), ..Verdict::default() }
}
