//! A reply that is only a label or a scalar, written as prose would have it: `TWO`, `False.`, `**7**`.

use std::ops::Range;

use super::{Answer, Expected};
use crate::RepairKind::{BareLabel, Prose};
use crate::read::{find_label, quote, strict_len};
use crate::shape::Kinds;

pub(super) fn label(text: &str, content: &Range<usize>, expected: &Expected) -> Option<Answer> {
    let whole = &text[content.clone()];
    let labels = expected.labels.iter().map(|label| (label, label.as_str()));
    let label = [whole, undecorated(whole)]
        .into_iter()
        .find(|written| !written.is_empty() && find_label(written, labels.clone()).is_some())?;
    Some(Answer { json: quote(label), span: content.clone(), repairs: vec![BareLabel] })
}

pub(super) fn scalar(text: &str, content: &Range<usize>, kinds: Kinds) -> Option<Answer> {
    let whole = &text[content.clone()];
    let written = undecorated(whole);
    let word = ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(written));
    let (json, repair) = word.map_or((written, Prose), |word| (word, BareLabel));
    // `3.` could be a fraction that was cut off.
    let is_open = whole.trim_end_matches('.').ends_with(|c: char| c.is_ascii_digit());
    (kinds.meets(Kinds::starting(json.bytes().next()?))
        && !is_open
        && strict_len(json, 0) == Some(json.len()))
    .then(|| Answer { json: json.into(), span: content.clone(), repairs: vec![repair] })
}

/// Without Markdown's emphasis, and without a full stop inside or outside it.
fn undecorated(text: &str) -> &str {
    text.trim_end_matches('.').trim_matches(['*', '`']).trim_end_matches('.')
}
