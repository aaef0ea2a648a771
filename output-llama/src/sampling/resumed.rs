//! What a resumed reply is held to, beyond its grammar: its given start, and a better next value.

use llguidance::toktrie::{SimpleVob, TokTrie, TokenId};
use output_runtime::provider::Resume;

use super::cursor::{Cursor, Place};
use super::sampler::Scores;

/// The share of its room from which a string takes a plausible ending.
const ENDS_FROM: f64 = 1.0 / 3.0;
/// An ending is plausible if it has this share of the likeliest token's probability.
const PLAUSIBLE: f64 = 0.02;

/// The default holds a reply to nothing.
#[derive(Default)]
pub struct Resumed {
    /// The text that the reply begins with.
    given: Vec<u8>,
    /// Texts that must not follow it.
    forbidden: Vec<Vec<u8>>,
    room: Option<usize>,
}

impl Resumed {
    /// `head` is what comes before the JSON.
    pub fn new(head: &str, resume: &Resume) -> Self {
        Self {
            given: [head, &resume.start].concat().into_bytes(),
            forbidden: resume.forbidden.iter().map(|json| json.clone().into_bytes()).collect(),
            room: resume.room,
        }
    }

    /// The given text that has no token yet.
    pub fn owed(&self, cursor: &Cursor) -> &[u8] {
        self.given.get(cursor.text.len()..).unwrap_or_default()
    }

    /// Takes the tokens that would change the given text, or its last number, out of `mask`.
    pub fn narrow(&self, mask: &mut SimpleVob, cursor: &Cursor, trie: &TokTrie) {
        let owed = self.owed(cursor);
        let ends_in_number = cursor.text.len() == self.given.len()
            && cursor.place == Place::Json
            && cursor.number().is_some();
        if owed.is_empty() && !ends_in_number {
            return;
        }
        mask.clone().iter_set_entries(|token| {
            let spelling = trie.token(token as TokenId);
            let adds_to_number = matches!(spelling, [b'0'..=b'9' | b'.' | b'e' | b'E', ..]);
            mask.set(token, agree(spelling, owed) && !(ends_in_number && adds_to_number));
        });
    }

    /// The tokens, in order, that would complete a forbidden text.
    pub fn repeats(&self, cursor: &Cursor, trie: &TokTrie) -> Vec<TokenId> {
        let written = cursor.text.get(self.given.len()..).unwrap_or_default();
        let rests = self.forbidden.iter().filter_map(|text| text.strip_prefix(written));
        // Forced or escaped text can complete one all the same, and must not then forbid every token.
        let rests = rests.filter(|rest| !rest.is_empty());
        let rests = Vec::from_iter(rests.map(|rest| [self.owed(cursor), rest].concat()));
        let tokens = 0..if rests.is_empty() { 0 } else { trie.vocab_size() as TokenId };
        tokens
            .filter(|&token| rests.iter().any(|rest| trie.token(token).starts_with(rest)))
            .collect()
    }

    /// A token that ends the next value within its room, if the model finds one plausible here.
    pub fn early_ending(
        &self,
        cursor: &Cursor,
        mask: &SimpleVob,
        scores: Scores<'_>,
        trie: &TokTrie,
    ) -> Option<TokenId> {
        let is_next_value = cursor.place == Place::String && cursor.quote == self.given.len();
        let room = self.room.filter(|_| is_next_value)?;
        let used = String::from_utf8_lossy(&cursor.text[cursor.quote + 1..]).chars().count();
        let left = room.checked_sub(used).filter(|_| used as f64 >= ENDS_FROM * room as f64)?;
        let ends = |token| {
            let spelling = trie.token(token);
            let quote = spelling.iter().position(|&byte| byte == b'"');
            // After a space or a bracket, a quote opens a quotation.
            quote.is_some_and(|at| {
                at <= left && !matches!(spelling[..at], [.., b' ' | b'(' | b'\\'])
            })
        };
        let allowed = |token| mask.is_allowed(token);
        let ending = scores.likeliest(|token| allowed(token) && ends(token))?;
        let odds =
            scores.log_probability(ending) - scores.log_probability(scores.likeliest(allowed)?);
        (odds >= PLAUSIBLE.ln()).then_some(ending)
    }
}

/// Whether a token's spelling begins `text`, or begins with it.
fn agree(spelling: &[u8], text: &[u8]) -> bool {
    !spelling.is_empty() && spelling.iter().zip(text).all(|(a, b)| a == b)
}
