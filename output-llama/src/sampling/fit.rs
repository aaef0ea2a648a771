//! Finds out whether any of a string's options is what the model wants to write.
//!
//! The model first writes its own string on trial, with no mask. If that is no option, the other
//! ways to begin are followed, likeliest first, until it is plain how much the options hold.

use llguidance::Matcher;
use llguidance::toktrie::{TokTrie, TokenId};
use serde_json::Value;

use super::cursor::Place;
use super::options::{MAX_TRIALS, closing};
use super::sampler::Scores;

/// The options fit if, as wholes, they hold this share of the model's probability. A prompt that
/// lists them gives them some weight even where none is right.
const MIN_SHARE: f64 = 1.0 / 3.0;
/// A text less likely than this is not followed.
const NEGLIGIBLE: f64 = MIN_SHARE / 100.0;
/// The most tokens of the model's own string.
const MAX_TOKENS: usize = 8;
/// What may stand between the words of an option, without making it another.
const SEPARATORS: [&str; 4] = ["", " ", "_", "-"];

pub enum Fit {
    /// The check needs the scores after these tokens.
    Try(Vec<TokenId>),
    Fits,
    /// The rest of the string that the model wants instead, as JSON, with its closing quote.
    Other(String),
}

struct Branch {
    tokens: Vec<TokenId>,
    probability: f64,
}

/// It begins inside a string.
pub struct Check {
    /// The branch that the next scores follow.
    tried: Branch,
    trials: usize,
    /// The starts of options.
    open: Vec<Branch>,
    /// What whole options hold so far.
    share: f64,
    /// The model's own string, once it has ended.
    own: Option<String>,
}

impl Check {
    pub fn new() -> Self {
        let tried = Branch { tokens: Vec::new(), probability: 1.0 };
        Self { tried, trials: 0, open: Vec::new(), share: 0.0, own: None }
    }

    /// `meant` is the likeliest token.
    pub fn step(
        &mut self,
        meant: TokenId,
        scores: Scores<'_>,
        grammar: &mut Matcher,
        trie: &TokTrie,
    ) -> Fit {
        let after = |token| Branch {
            tokens: [&self.tried.tokens[..], &[token]].concat(),
            probability: self.tried.probability * scores.log_probability(token).exp(),
        };
        let own = self.own.is_none().then(|| after(meant));
        let floor = (NEGLIGIBLE / self.tried.probability).ln();
        let others = (0..trie.vocab_size() as TokenId)
            .filter(|&token| scores.log_probability(token) >= floor)
            .filter(|&token| own.is_none() || token != meant);
        for branch in others.map(after) {
            let (text, has_ended) = branch.text(trie);
            match begins_option(&text, grammar, trie) {
                true if has_ended => self.share += branch.probability,
                true => self.open.push(branch),
                false => {}
            }
        }
        if self.share >= MIN_SHARE {
            return Fit::Fits;
        }
        if let Some(own) = own {
            match own.text(trie) {
                (_, false) => return self.try_next(own),
                (text, _) if begins_option(&text, grammar, trie) => return Fit::Fits,
                (text, _) => self.own = Some(rest_of_json(&text)),
            }
        }
        let most = self.share + self.open.iter().map(|branch| branch.probability).sum::<f64>();
        self.open.sort_by(|a, b| a.probability.total_cmp(&b.probability));
        match self.open.pop().filter(|_| most >= MIN_SHARE) {
            Some(branch) if self.trials < MAX_TRIALS => self.try_next(branch),
            Some(_) => Fit::Fits,
            None => self.own.take().map_or(Fit::Fits, Fit::Other),
        }
    }

    fn try_next(&mut self, branch: Branch) -> Fit {
        self.trials += 1;
        self.tried = branch;
        Fit::Try(self.tried.tokens.clone())
    }
}

impl Branch {
    /// Its text as far as a closing quote, and whether it is to be followed no further.
    fn text(&self, trie: &TokTrie) -> (Vec<u8>, bool) {
        // A marker, such as the end of the turn, closes the string too.
        let spelling = |&token: &TokenId| match trie.is_special_token(token) {
            true => b"\"",
            false => trie.token(token),
        };
        let mut text = Vec::from_iter(self.tokens.iter().flat_map(spelling).copied());
        let quote = closing(Place::String, &text);
        text.truncate(quote.map_or(text.len(), |quote| quote + 1));
        (text, quote.is_some() || self.tokens.len() >= MAX_TOKENS)
    }
}

/// Whether the grammar allows `text` in some letter case, and with its words joined in some way.
fn begins_option(text: &[u8], grammar: &mut Matcher, trie: &TokTrie) -> bool {
    let mut allows = |spelling: &String| {
        let tokens = trie.greedy_tokenize(spelling.as_bytes());
        grammar.validate_tokens(&tokens).is_ok_and(|valid| valid == tokens.len())
    };
    let mut spellings = vec![String::new()];
    for letter in text.utf8_chunks().flat_map(|chunk| chunk.valid().chars()) {
        let mut forms = vec![letter.into(), letter.to_lowercase().to_string()];
        forms.push(letter.to_uppercase().to_string());
        if SEPARATORS.contains(&&*forms[0]) {
            forms.push(String::new());
        }
        let joined =
            spellings.iter().flat_map(|start| SEPARATORS.map(|gap| format!("{start}{gap}")));
        spellings =
            joined.flat_map(|start| forms.iter().map(move |it| start.clone() + it)).collect();
        spellings.sort_unstable();
        spellings.dedup();
        spellings.retain(&mut allows);
    }
    !spellings.is_empty()
}

/// Closes a string's text, and escapes it unless the model has.
fn rest_of_json(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..closing(Place::String, text).unwrap_or(text.len())]);
    let value = serde_json::from_str(&format!("\"{text}\"")).unwrap_or(Value::from(text));
    value.to_string().split_off(1)
}

#[cfg(test)]
mod tests {
    use output_runtime::provider::Settings;

    use super::*;
    use crate::sampling::options::tests::{inside, logits};
    use crate::sampling::sampler::Sampler;

    /// What a model that writes `texts` at these odds wants in place of the options.
    fn other(options: &[&str], texts: &[(&str, f32)]) -> Option<String> {
        let (mut grammar, trie) = inside(options);
        let (mut check, mut tried) = (Check::new(), Vec::new());
        loop {
            let logits = logits(texts, &tried, &trie);
            let scores = Sampler::new(&Settings::default(), None).at(0, &logits);
            match check.step(scores.likeliest(|_| true).unwrap(), scores, &mut grammar, &trie) {
                Fit::Try(tokens) => tried = tokens,
                Fit::Fits => return None,
                Fit::Other(rest) => return Some(rest),
            }
        }
    }

    #[test]
    fn options_fit_if_together_they_have_real_weight() {
        let (options, half) = (["USD", "EUR"], 0.6 * MIN_SHARE as f32);
        assert_eq!(other(&options, &[("$", 1.0 - half), ("USD", half)]).unwrap(), "$\"");
        assert_eq!(other(&options, &[("$", 1.0 - 2.0 * half), ("USD", half), ("eur", half)]), None);
    }

    #[test]
    fn an_option_counts_only_as_a_whole() {
        for text in ["CNY", "CH", "CHFR", ""] {
            assert_eq!(other(&["CHF"], &[(text, 1.0)]), Some(format!("{text}\"")));
        }
    }

    #[test]
    fn another_letter_case_or_joint_is_the_same_option() {
        let options = ["on_it", "NotYet", "Über", "a \"b\"", "a very long option"];
        for text in ["On it", "onIt", "not-yet", "üBER", r#"A \"b\""#, "A very long option"] {
            assert_eq!(other(&options, &[(text, 1.0)]), None, "{text}");
        }
    }

    #[test]
    fn the_models_own_string_is_short_and_is_json() {
        for (text, json) in [
            ("a\nb", r#"a\nb""#),
            (r"C:\U", r#"C:\\U""#),
            (r"\u00a5", "¥\""),
            ("123456789", "12345678\""),
        ] {
            assert_eq!(other(&["x"], &[(text, 1.0)]).unwrap(), json);
        }
    }
}
