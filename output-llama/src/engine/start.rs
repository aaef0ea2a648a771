//! The given start of a resumed reply, as the tokens that the model wrote or would write.

use llguidance::toktrie::{TokenId, TokenizerEnv};
use output_runtime::provider::Resume;

use super::cache::Cache;
use crate::chat::calls::{self, CALLS_START};
use crate::sampling::cursor::{Cursor, Place};
use crate::sampling::resumed::Resumed;
use crate::vocabulary::Vocabulary;

/// The most tokens at the end of a start that could be part of one longer token.
const MAX_OPEN: usize = 4;

pub struct Start {
    /// The tokens that stand, whatever follows.
    pub settled: Vec<TokenId>,
    /// The last tokens, which the model writes again, since it may join them to what follows.
    pub open: Vec<TokenId>,
    pub resumed: Resumed,
}

impl Start {
    pub fn new(
        resume: &Resume,
        terminal: Option<&str>,
        prompt: &[TokenId],
        cache: &Cache<'_>,
        vocabulary: &Vocabulary,
    ) -> Self {
        let head = terminal.map(calls::opening).unwrap_or_default();
        let marker = terminal.and_then(|_| vocabulary.marker(CALLS_START));
        let text = [&head[marker.map_or(0, |_| CALLS_START.len())..], &resume.start].concat();
        let mut settled = Vec::from_iter(marker);
        let before = [prompt, &settled].concat();
        settled.extend(spell(text.as_bytes(), cache.continuations(&before), vocabulary));

        let mut cursor = Cursor::new(Place::Json);
        cursor.advance(resume.start.as_bytes());
        let is_whole = !resume.start.is_empty() && cursor.open.is_empty();
        let trie = vocabulary.tok_trie();
        let may_grow = |&at: &usize| trie.has_extensions(&trie.decode_raw(&settled[at..]));
        let first_open = (settled.len().saturating_sub(MAX_OPEN)..settled.len())
            .find(may_grow)
            .filter(|_| !is_whole && cursor.number().is_none());
        let open = settled.split_off(first_open.unwrap_or(settled.len()));
        Self { settled, open, resumed: Resumed::new(&head, resume) }
    }
}

/// The tokens of `text`, taken from one of the `earlier` replies as far as that spells it.
///
/// A model doesn't always split its text as the tokenizer would, and only its own tokens are cached.
fn spell<'a>(
    text: &[u8],
    earlier: impl Iterator<Item = &'a [TokenId]>,
    vocabulary: &Vocabulary,
) -> Vec<TokenId> {
    let trie = vocabulary.tok_trie();
    let matching = |reply: &'a [TokenId]| {
        let (mut count, mut rest) = (0, text);
        while let Some(after) =
            reply.get(count).and_then(|&next| rest.strip_prefix(trie.token(next)))
        {
            (count, rest) = (count + 1, after);
        }
        (&reply[..count], rest.len())
    };
    let best = earlier.map(matching).min_by_key(|&(_, unmatched)| unmatched);
    // Where the texts part, the last token in common may be only a piece of the new word.
    let kept = best.and_then(|(tokens, _)| tokens.split_last()).map_or(&[][..], |(_, kept)| kept);
    let spelled: usize = kept.iter().map(|&token| trie.token(token).len()).sum();
    [kept, &vocabulary.tokenize_bytes(&text[spelled..])].concat()
}
