//! Text, with how likely the model found it.

use std::ops::Range;

#[derive(Clone, Default)]
pub(super) struct Scored {
    text: String,
    /// For each byte, the logarithm of the probability of the step that began there. Any other has 0.
    scores: Vec<f32>,
}

impl Scored {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push(&mut self, text: &str, log_probability: f64) {
        self.scores.extend((!text.is_empty()).then_some(log_probability as f32));
        self.text.push_str(text);
        self.scores.resize(self.text.len(), 0.0);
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
        self.scores[bytes].iter().sum()
    }
}
