//! Text, with how likely the model found it.

use std::ops::Range;

#[derive(Clone, Default)]
pub(super) struct Scored {
    text: String,
    /// For each byte, the logarithm of the probability of the step that began there, if one did.
    scores: Vec<Option<f32>>,
}

impl Scored {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push(&mut self, text: &str, score: Option<f32>) {
        self.scores.extend((!text.is_empty()).then_some(score));
        self.text.push_str(text);
        self.scores.resize(self.text.len(), None);
    }

    pub fn append(&mut self, other: Self) {
        self.text.push_str(&other.text);
        self.scores.extend(other.scores);
    }

    pub fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        self.scores.truncate(len);
    }

    pub fn split_off(&mut self, at: usize) -> Self {
        Self { text: self.text.split_off(at), scores: self.scores.split_off(at) }
    }

    /// The logarithm of the probability of these bytes.
    pub fn score(&self, bytes: Range<usize>) -> f32 {
        self.scores[bytes].iter().flatten().sum()
    }

    /// Each step that began in these bytes: where it ends within them, and its score.
    pub fn steps(&self, bytes: Range<usize>) -> impl Iterator<Item = (usize, f32)> {
        let end = move |start: usize| (start + 1..bytes.end).find(|&at| self.scores[at].is_some());
        bytes.clone().filter_map(move |at| {
            self.scores[at].map(|score| (end(at).unwrap_or(bytes.end), score))
        })
    }
}
