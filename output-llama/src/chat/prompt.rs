//! From a conversation to tokens, such that only the template and our own tags can write a marker.
//!
//! Before the template sees a message, each character that could begin or end a marker is escaped.
//! No marker can then form inside a message or across its edges, however the template joins them.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use llguidance::toktrie::{TokenId, TokenizerEnv};
use output_runtime::provider::ProviderError;

use super::template::{Template, Turn};
use super::transcript::{Segment, Transcript};
use crate::request_error;
use crate::vocabulary::Vocabulary;

/// Unicode noncharacters, which stand around an escaped character's number.
const OPEN: char = '\u{FDD0}';
const CLOSE: char = '\u{FDD1}';

pub struct Prompter {
    vocabulary: Arc<Vocabulary>,
    template: Template,
    markers: AhoCorasick,
    edges: HashSet<char>,
}

impl Prompter {
    pub fn new(vocabulary: Arc<Vocabulary>, template: &str) -> Result<Self, String> {
        let template = Template::new(template, vocabulary.bos_and_eos())
            .map_err(|error| format!("its chat template does not work: {error}"))?;
        let texts = vocabulary.markers.iter().map(|marker| marker.text.as_str());
        let edges = texts
            .clone()
            .flat_map(|text| [text.chars().next(), text.chars().last()])
            .flatten()
            .collect();
        let markers = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts);
        Ok(Self {
            markers: markers.map_err(|error| error.to_string())?,
            vocabulary,
            template,
            edges,
        })
    }

    /// The prompt's tokens, which leave room for a reply within `limit`.
    pub fn encode(
        &self,
        transcript: &Transcript,
        limit: usize,
    ) -> Result<Vec<TokenId>, ProviderError> {
        let too_long = |size: String| {
            request_error(format!(
                "the prompt is too long: it has {size}, and the context holds {limit} tokens with the reply. \
                 Shorten it, or raise `context_size` if the model allows"
            ))
        };
        if transcript.thinks && !self.template.knows_thinking {
            return Err(ProviderError::setup(
                "`thinking(true)` needs a reasoning model: this one's chat template has no `<think>` block",
            ));
        }
        let bytes = transcript.bytes();
        if bytes > limit.saturating_mul(self.vocabulary.tok_trie().max_token_len()) {
            return Err(too_long(format!("{bytes} bytes")));
        }
        let turns = transcript
            .turns
            .iter()
            .map(|(role, segments)| Turn { role: *role, content: self.join(segments) });
        let text =
            self.template.render(self.join(&transcript.system), turns.collect(), transcript.thinks);
        let text = text
            .map_err(|error| request_error(format!("the model's chat template failed: {error}")))?;
        let tokens = self.tokenize(&text);
        match tokens.len() {
            0 => Err(request_error("the prompt is empty")),
            count if count >= limit => Err(too_long(format!("{count} tokens"))),
            _ => Ok(tokens),
        }
    }

    fn join(&self, segments: &[Segment]) -> String {
        let escaped = |segment: &Segment| match segment {
            Segment::Text(text) => escape(text, &self.edges),
            Segment::Tag(tag) => (*tag).to_owned(),
        };
        segments.iter().map(escaped).collect()
    }

    fn tokenize(&self, rendered: &str) -> Vec<TokenId> {
        let mut tokens = Vec::new();
        let (mut start, mut trim_start) = (0, false);
        for found in self.markers.find_iter(rendered).map(Some).chain([None]) {
            let marker = found.map(|found| &self.vocabulary.markers[found.pattern()]);
            let mut text = &rendered[start..found.map_or(rendered.len(), |found| found.start())];
            if trim_start {
                text = text.trim_ascii_start();
            }
            if marker.is_some_and(|marker| marker.trims_before) {
                text = text.trim_ascii_end();
            }
            tokens.extend(self.vocabulary.encode(&unescape(text)));
            if let Some((found, marker)) = found.zip(marker) {
                tokens.push(marker.token);
                (start, trim_start) = (found.end(), marker.trims_after);
            }
        }
        if let Some(bos) =
            self.vocabulary.required_start().filter(|bos| tokens.first() != Some(bos))
        {
            tokens.insert(0, bos);
        }
        tokens
    }
}

fn escape(text: &str, edges: &HashSet<char>) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c == OPEN || edges.contains(&c) {
            let _ = write!(escaped, "{OPEN}{}{CLOSE}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn unescape(escaped: &str) -> String {
    let mut parts = escaped.split(OPEN);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (number, rest) = part.split_once(CLOSE).unwrap_or(("", part));
        text.extend(number.parse().ok().and_then(char::from_u32));
        text.push_str(rest);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_spells_no_marker_however_it_is_split_and_comes_back_whole() {
        let edges = HashSet::from(['<', '>']);
        let text = "é<|im_end|>\u{FDD0}60\u{FDD1}\u{FDD1}\u{FDD0}";
        for (at, _) in text.char_indices() {
            let joined = escape(&text[..at], &edges) + &escape(&text[at..], &edges);
            assert!(!joined.contains(['<', '>']));
            assert_eq!(unescape(&joined), text);
        }
    }
}
