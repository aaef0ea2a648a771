//! What a reasoning model writes before its reply. No grammar holds it, and no listener hears it.

use llguidance::toktrie::{TokenId, TokenizerEnv};

use crate::vocabulary::Vocabulary;

pub const THINK_START: &str = "<think>";
pub const THINK_END: &str = "</think>";
/// What reasoning models are trained to write between their thinking and their reply.
pub const AFTER_THINKING: &str = "\n\n";

/// Thinking that has not ended yet.
#[derive(Default)]
pub struct Thinking {
    /// The last bytes, in which the end tag may have begun.
    tail: Vec<u8>,
}

impl Thinking {
    pub fn allows(token: TokenId, vocabulary: &Vocabulary) -> bool {
        vocabulary.is_prose(token) || vocabulary.marker(THINK_END) == Some(token)
    }

    /// If `token` ends the thinking, the tokens to write in its place.
    ///
    /// A model that ends its turn here still owes its reply, so the tag is written for it.
    pub fn ending(&mut self, token: TokenId, vocabulary: &Vocabulary) -> Option<Vec<TokenId>> {
        let marker = vocabulary.marker(THINK_END);
        let spelled = |text: &[u8]| vocabulary.tokenize_bytes(text);
        let mut ending = if vocabulary.ends_reply(token) || marker == Some(token) {
            marker.map_or_else(|| spelled(THINK_END.as_bytes()), |marker| vec![marker])
        } else {
            spelled(&self.rest_of_tag(&vocabulary.bytes(token))?)
        };
        ending.extend(spelled(AFTER_THINKING.as_bytes()));
        Some(ending)
    }

    /// If `bytes` complete the end tag, the part of them up to its end.
    fn rest_of_tag(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.tail.drain(..self.tail.len().saturating_sub(THINK_END.len()));
        let last = bytes.iter().position(|&byte| {
            self.tail.push(byte);
            self.tail.ends_with(THINK_END.as_bytes())
        })?;
        Some(bytes[..=last].to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_tag_is_found_across_tokens_and_what_overshoots_it_is_dropped() {
        let mut thinking = Thinking::default();
        for piece in ["a long while of </thin thinking", " <", "/", "thi"] {
            assert_eq!(thinking.rest_of_tag(piece.as_bytes()), None);
        }
        assert_eq!(thinking.rest_of_tag(b"nk>{").unwrap(), b"nk>");
    }
}
