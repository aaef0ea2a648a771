//! What a mask of allowed tokens says about a reply.

use llguidance::toktrie::{SimpleVob, TokTrie, TokenId};

/// Whether most tokens are allowed, as only free text has it.
pub fn is_free(mask: &SimpleVob) -> bool {
    mask.num_set() > mask.len() / 2
}

/// The longest start of `text` that closes something and is an allowed token.
///
/// `"]}` still ends its list, though the object has more keys.
pub fn allowed_start(text: &[u8], mask: &SimpleVob, trie: &TokTrie) -> Option<TokenId> {
    let starts = (1..=text.len()).rev().filter(|&len| br#"",]}"#.contains(&text[len - 1]));
    starts.filter_map(|len| trie.token_id(&text[..len])).find(|&start| mask.is_allowed(start))
}
