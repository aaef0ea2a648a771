//! Wrong lengths, which show before a value has ended, and before a run-time schema can be checked.

use super::{Blueprint, Document, Spot};
use crate::shape::Kinds;
use crate::{Issue, Issues, Segment};

impl Blueprint {
    /// The strings and lists that are too long already, and the finished lists that are too short.
    pub fn wrong_lengths(&self, document: &Document) -> Issues {
        let fields = &self.parsed().fields;
        let is_caught = |key: &str| fields.iter().any(|field| field.catch && field.name == key);
        let counts =
            |spot: &Spot<'_>| !matches!(spot.value.step(), Segment::Key(key) if is_caught(key));
        let issue = |spot: Spot<'_>| {
            let (value, len) = (spot.value, spot.len()?);
            let (count, unit) = match value.kind() {
                Kinds::LIST => (value.members().len(), ["item", "items"]),
                // `trim` may yet remove white space.
                _ => (value.string()?.trim().chars().count(), ["character", "characters"]),
            };
            let is_short = count < len.min && value.kind() == Kinds::LIST;
            let complaint = match value.is_finished() {
                true => (is_short || count > len.max).then(|| len.complaint(count, unit)),
                false => (count > len.max).then(|| len.complaint("more", unit)),
            };
            Some(Issue::new(complaint?).at(spot.path))
        };
        self.root(document).walk(counts).filter_map(issue).collect()
    }
}
