//! Guesses a reply's next tokens from the part of the prompt that it seems to be copying.
//!
//! A batch of several tokens costs little more than one. So a draft is decoded with the reply's last
//! token, and its scores serve for as long as the model picks what was drafted.

use llguidance::toktrie::TokenId;

/// The most tokens in a draft. By then a step's fixed cost is small beside that of its tokens.
const MAX_DRAFT: usize = 32;

pub struct Drafter {
    /// How many tokens the record of earlier drafts is good for.
    credit: usize,
}

impl Drafter {
    pub fn new() -> Self {
        Self { credit: MAX_DRAFT / 8 }
    }

    /// What follows the longest run of `prompt` that `reply` ends with, and the last of several.
    ///
    /// A longer run earns a longer draft. The more tokens the batch has already, the less a draft saves.
    pub fn draft<'a>(
        &self,
        prompt: &'a [TokenId],
        reply: &[TokenId],
        batch: usize,
    ) -> &'a [TokenId] {
        let run = |end: usize| {
            let pairs = prompt[..end].iter().rev().zip(reply.iter().rev());
            pairs.take(MAX_DRAFT).take_while(|(a, b)| a == b).count()
        };
        let Some((run @ 1.., end)) = (1..prompt.len()).map(|end| (run(end), end)).max() else {
            return &[];
        };
        let length = (self.credit + run - 1).min(MAX_DRAFT) / batch;
        &prompt[end..prompt.len().min(end + length)]
    }

    /// Each token that was taken adds to the credit, and a miss halves it.
    pub fn learn(&mut self, drafted: usize, taken: usize) {
        self.credit = (self.credit + taken).min(MAX_DRAFT) / if taken < drafted { 2 } else { 1 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_goes_on_from_the_longest_run() {
        let prompt = [1, 2, 3, 4, 9, 2, 5];
        assert_eq!(Drafter::new().draft(&prompt, &[7, 1, 2], 1), [3, 4, 9, 2, 5]);
        assert_eq!(Drafter::new().draft(&prompt, &[7, 2], 1), [5]);
        assert!(Drafter::new().draft(&prompt, &[2, 7], 1).is_empty());
    }

    #[test]
    fn drafts_grow_when_taken_and_stop_after_misses_or_in_a_full_batch() {
        let (prompt, mut drafter) = (Vec::from_iter(0..100), Drafter::new());
        drafter.learn(MAX_DRAFT, MAX_DRAFT);
        let lengths = [1, 8, 40].map(|batch| drafter.draft(&prompt, &[3], batch).len());
        assert_eq!(lengths, [MAX_DRAFT, MAX_DRAFT / 8, 0]);
        (0..6).for_each(|_| drafter.learn(1, 0));
        assert!(drafter.draft(&prompt, &[3], 1).is_empty());
        assert_eq!(drafter.draft(&prompt, &[1, 2, 3], 1), [4, 5]);
    }
}
