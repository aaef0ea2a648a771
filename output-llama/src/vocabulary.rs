//! The model's tokenizer, with text and markers kept apart.

use std::sync::Arc;

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token_type::LlamaTokenAttr as Attr;
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenId, TokenizerEnv};

/// A token that only a chat template or one of our own tags may spell, such as `<|im_end|>` or `<tool_call>`.
pub struct Marker {
    pub token: TokenId,
    pub text: String,
    pub trims_before: bool,
    pub trims_after: bool,
}

pub struct Vocabulary {
    model: Arc<LlamaModel>,
    trie: TokTrie,
    pub markers: Vec<Marker>,
}

impl Vocabulary {
    pub fn new(model: Arc<LlamaModel>) -> Result<Self, String> {
        let vocab = model.vocab();
        let (mut words, mut markers, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for id in vocab.tokens() {
            let (token, attrs) = (id.0 as TokenId, vocab.attr(id));
            let mut word = vocab.token_to_piece(id, true, None);
            // Some vocabularies add runs of white space as user-defined tokens. Those are text.
            let added = attrs.contains(Attr::UserDefined) && !word.trim_ascii().is_empty();
            if added || attrs.intersects(Attr::Control | Attr::Unknown) || vocab.is_eog(id) {
                let text = String::from_utf8_lossy(&word).into_owned();
                let (trims_before, trims_after) =
                    (attrs.contains(Attr::LStrip), attrs.contains(Attr::RStrip));
                markers.push(Marker { token, text, trims_before, trims_after });
                word.insert(0, TokTrie::SPECIAL_TOKEN_MARKER);
            }
            if vocab.is_eog(id) {
                ends.push(token);
            }
            words.push(word);
        }
        markers.retain(|marker| !marker.text.is_empty());
        let end = *ends.first().ok_or("it has no token that ends a reply")?;
        let trie =
            TokTrie::from(&TokRxInfo::new(words.len() as u32, end), &words).with_eos_tokens(&ends);
        Ok(Self { model, trie, markers })
    }

    /// The tokens of `text`, none of which is a marker.
    pub fn encode(&self, text: &str) -> Vec<TokenId> {
        let mut tokens = Vec::new();
        for LlamaToken(token) in self.model.vocab().tokenize(text.as_bytes(), false, false) {
            match self.trie.token(token as TokenId) {
                // llama.cpp matches user-defined tokens even when it is told not to parse special ones.
                [TokTrie::SPECIAL_TOKEN_MARKER, spelling @ ..] if !spelling.is_empty() => {
                    tokens.extend(self.trie.greedy_tokenize(spelling));
                }
                _ => tokens.push(token as TokenId),
            }
        }
        tokens
    }

    /// What a token adds to a reply.
    pub fn bytes(&self, token: TokenId) -> Vec<u8> {
        self.model.vocab().token_to_piece(LlamaToken(token as i32), true, None)
    }

    /// The marker that is spelled `text`, if there is one.
    pub fn marker(&self, text: &str) -> Option<TokenId> {
        self.markers.iter().find(|marker| marker.text == text).map(|marker| marker.token)
    }

    pub fn ends_reply(&self, token: TokenId) -> bool {
        self.trie.eos_tokens().contains(&token)
    }

    /// Whether prose may hold `token`: no marker but one that ends it, so no `<think>` block and no new turn.
    pub fn is_prose(&self, token: TokenId) -> bool {
        !self.trie.is_special_token(token) || self.ends_reply(token)
    }

    /// The token that every prompt must begin with, if the model has one.
    pub fn required_start(&self) -> Option<TokenId> {
        let vocab = self.model.vocab();
        TokenId::try_from(vocab.bos().0).ok().filter(|_| vocab.should_add_bos())
    }

    /// The spellings that a template knows as `bos_token` and `eos_token`.
    pub fn bos_and_eos(&self) -> [String; 2] {
        let vocab = self.model.vocab();
        [vocab.bos(), vocab.eos()].map(|id| {
            let marker = self.markers.iter().find(|marker| marker.token as i32 == id.0);
            marker.map(|marker| marker.text.clone()).unwrap_or_default()
        })
    }

    /// The tokens of `text` in the middle of a reply, where they must spell exactly that.
    fn encode_exactly(&self, text: &str) -> Vec<TokenId> {
        // SentencePiece puts a space before the first word, so give it another word to put it before.
        let after_lead = |lead: &str| {
            let mut tokens = self.encode(&format!("{lead}{text}"));
            let rest = tokens.split_off(self.encode(lead).len().min(tokens.len()));
            (self.trie.decode(&rest) == text.as_bytes()).then_some(rest)
        };
        after_lead("")
            .or_else(|| after_lead("\u{2}"))
            .unwrap_or_else(|| self.trie.greedy_tokenize(text.as_bytes()))
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<TokenId> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| self.encode_exactly(text))
    }
}
