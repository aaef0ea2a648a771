//! Holds a reply to its grammar without changing what the model means.
//!
//! A mask alone would end `48,000` at 48, and `"He said "no""` at its second quote. So wherever a
//! value could end, the guide looks at what the model would write with no mask. To see past a comma
//! or a quote, it shows the model that token *on trial*, and takes it back if need be.

use std::sync::{Arc, LazyLock};

use llguidance::Matcher;
use llguidance::toktrie::{SimpleVob, TokenId, TokenizerEnv};
use output_runtime::provider::{Fault, ProviderError, Stop};
use regex::Regex;
use serde_json::Value;

use super::cursor::{Cursor, Place};
use super::fit::{Check, Fit};
use super::grammar::refusal;
use super::mask::{allowed_start, is_free};
use super::options::{Found, Search};
use super::resumed::Resumed;
use super::sampler::Scores;
use crate::chat::calls::CALLS_START;
use crate::vocabulary::Vocabulary;

/// The most tokens of a number that are followed outside the grammar.
const MAX_TRIAL: usize = 32;

/// What to do with a reply next.
pub enum Step {
    /// Shows the model tokens that are not yet part of the reply, in place of those on trial.
    Try(Vec<TokenId>),
    /// Adds these tokens to the reply, in place of those on trial.
    Write(Vec<TokenId>),
    /// Ends the reply with this text, which the model meant and the grammar refuses.
    Leave(String, Stop),
}

enum Trial {
    /// A token that ends in a quote, which may close a string or belong to its text.
    Quote(TokenId),
    /// Tokens after a digit, and the token that ends the number if they are no part of it.
    Number { tokens: Vec<TokenId>, ending: Ending },
    /// The start of some of a string's options.
    Options(Search),
    /// What the model would write in place of a string's options.
    Fit(Check),
}

#[derive(Clone, Copy)]
struct Ending {
    token: TokenId,
    log_probability: f64,
}

pub struct Guide {
    matcher: Matcher,
    vocabulary: Arc<Vocabulary>,
    cursor: Cursor,
    /// What the grammar allows next.
    mask: SimpleVob,
    /// The reply is in prose, or in a string that is not one of a set of options.
    in_text: bool,
    /// The model has just picked a digit, so only it can say whether the number is over.
    in_number: bool,
    trial: Option<Trial>,
    pub resumed: Resumed,
    /// If the result's options are open, the text that comes before its JSON.
    pub open_after: Option<String>,
    /// Where the latest string whose options fit has its opening quote.
    fitted: Option<usize>,
    /// Of what the model has picked for the next [`Step::Write`], over any trial.
    pub log_probability: f64,
}

impl Guide {
    pub fn new(matcher: Matcher, start: Place, vocabulary: Arc<Vocabulary>) -> Self {
        let (cursor, mask) = (Cursor::new(start), SimpleVob::new());
        Self {
            matcher,
            vocabulary,
            cursor,
            mask,
            in_text: false,
            in_number: false,
            trial: None,
            resumed: Resumed::default(),
            open_after: None,
            fitted: None,
            log_probability: 0.0,
        }
    }

    /// Moves past a token of the reply. `picked` says that the grammar did not force it.
    pub fn consume(&mut self, token: TokenId, picked: bool) -> Result<(), ProviderError> {
        self.matcher.consume_token(token).map_err(|cause| refusal(Fault::Request, cause))?;
        self.cursor.advance(&self.vocabulary.bytes(token));
        self.in_text &= self.cursor.place != Place::Json;
        self.in_number = picked && !self.in_text && self.cursor.number().is_some();
        Ok(())
    }

    /// The tokens that must come next. If there are none, the model is to [`choose`](Self::choose).
    pub fn forced(&mut self) -> Result<Vec<TokenId>, ProviderError> {
        let mut closers = Vec::new();
        let must_ask = self.in_number || self.may_not_fit();
        if !must_ask && !self.matcher.is_stopped() {
            let (mut forced, bytes) =
                (self.matcher.compute_ff_tokens(), self.matcher.compute_ff_bytes());
            // A tokenizer may split `"}}` one way before `,` and another before `]`. Forcing either
            // split would decide whether the list goes on.
            let choice_follows = self.vocabulary.tok_trie().decode(&forced).len() < bytes.len();
            if choice_follows && matches!(bytes.last(), Some(b'}' | b']')) {
                while forced
                    .pop_if(|token| {
                        self.spelling(*token).iter().all(|byte| br#""]}"#.contains(byte))
                    })
                    .is_some()
                {}
                closers = bytes;
            }
            // Any quote could open a string whose options are to be checked first.
            let quote = forced.iter().position(|&token| self.spelling(token).contains(&b'"'));
            if let (Some(quote), Some(_)) = (quote, &self.open_after) {
                forced.truncate(quote + 1);
            }
            if !forced.is_empty() {
                return Ok(forced);
            }
        }
        self.mask =
            self.matcher.compute_mask_or_eos().map_err(|cause| refusal(Fault::Request, cause))?;
        for token in self.vocabulary.tok_trie().all_prefixes(&closers) {
            self.mask.allow_token(token);
        }
        self.resumed.narrow(&mut self.mask, &self.cursor, self.vocabulary.tok_trie());
        self.in_text |= is_free(&self.mask);
        let is_forced = !must_ask && (self.matcher.is_stopped() || self.mask.num_set() == 1);
        Ok(Vec::from_iter(
            self.mask.first_bit_set().filter(|_| is_forced).map(|only| only as TokenId),
        ))
    }

    /// `None` means that no score is a number.
    pub fn choose(&mut self, scores: Scores<'_>) -> Option<Step> {
        let trie = self.vocabulary.tok_trie();
        let repeats = match self.trial {
            Some(_) => Vec::new(),
            None => self.resumed.repeats(&self.cursor, trie),
        };
        repeats.iter().for_each(|&token| self.mask.disallow_token(token));
        let meant = scores.likeliest(|token| repeats.binary_search(&token).is_err())?;
        match self.trial.take() {
            Some(Trial::Quote(quote)) => Some(self.settle_quote(quote, meant)),
            Some(Trial::Number { tokens, ending }) => {
                Some(self.follow_number(tokens, meant, ending, scores))
            }
            Some(Trial::Options(search)) => self.compare_options(search, scores),
            Some(Trial::Fit(check)) => Some(self.check_fit(check, meant, scores)),
            None if self.may_not_fit() => Some(self.check_fit(Check::new(), meant, scores)),
            None if self.cursor.place == Place::Prose => {
                let picked = scores.text(|token| self.allows(token))?;
                self.log_probability = scores.log_probability(picked);
                Some(Step::Write(vec![picked]))
            }
            None if self.in_text => self.choose_in_string(meant, scores),
            None => self.choose_in_json(meant, scores),
        }
    }

    fn choose_in_json(&mut self, meant: TokenId, scores: Scores<'_>) -> Option<Step> {
        let start = self.allowed_start(meant);
        let picked = start.or_else(|| scores.choice(|token| self.allows(token)))?;
        if let Some(search) = self.options(meant, picked) {
            return self.compare_options(search, scores);
        }
        let ends_number = |token| match self.spelling(token) {
            [first, ..] if self.cursor.place == Place::String => *first == b'"',
            [first, ..] => !first.is_ascii_alphanumeric() && *first != b'.',
            [] => false,
        };
        // A number that can't end yet is a part of an option, and the mask alone decides.
        let ending = self.in_number.then(|| match start {
            Some(start) if ends_number(start) => Some(start),
            _ => scores.choice(|token| self.allows(token) && ends_number(token)),
        });
        let weigh =
            |token| scores.log_probability(if start == Some(token) { meant } else { token });
        let (ending, next) = (ending.flatten(), if self.allows(meant) { picked } else { meant });
        let may_go_on =
            self.cursor.place == Place::Json || matches!(self.spelling(next), [b'0'..=b'9', ..]);
        if let Some(token) = ending.filter(|_| may_go_on) {
            let ending = Ending { token, log_probability: weigh(token) };
            return Some(self.follow_number(Vec::new(), next, ending, scores));
        }
        let picked = ending.filter(|_| !self.allows(meant)).unwrap_or(picked);
        self.log_probability = weigh(picked);
        Some(Step::Write(vec![picked]))
    }

    /// A search of the options of the string that the reply is in, or that `picked` opens.
    fn options(&self, meant: TokenId, picked: TokenId) -> Option<Search> {
        let (place, spelling) = (self.cursor.place, self.spelling(picked));
        let opening = match place {
            Place::Json => &spelling[..=spelling.iter().position(|&byte| byte == b'"')?],
            _ => &[],
        };
        let may_mean_number = self.in_number && (place == Place::Json || !self.allows(meant));
        let is_checked_first = self.open_after.is_some() && place == Place::Json;
        if may_mean_number
            || is_checked_first
            || self.resumed.owed(&self.cursor).len() > opening.len()
        {
            return None;
        }
        let mut mask = self.mask.clone();
        for token in self.mask.iter().filter(|&token| !self.spelling(token).starts_with(opening)) {
            mask.disallow_token(token);
        }
        Some(Search::new(place, mask))
    }

    fn compare_options(&mut self, mut search: Search, scores: Scores<'_>) -> Option<Step> {
        Some(match search.step(scores, &self.matcher, self.vocabulary.tok_trie())? {
            Found::Try(tokens) => {
                self.trial = Some(Trial::Options(search));
                Step::Try(tokens)
            }
            Found::Best(branch) => {
                self.log_probability = branch.log_probability;
                Step::Write(branch.tokens)
            }
        })
    }

    /// Whether the reply has just opened a string of the result, whose options are open.
    fn may_not_fit(&self) -> bool {
        let cursor = &self.cursor;
        let json = self.open_after.as_ref().and_then(|it| cursor.text.strip_prefix(it.as_bytes()));
        json.is_some_and(|json| !json.starts_with(CALLS_START.as_bytes()))
            && cursor.is_in_string_value()
            && !self.in_text
            && self.fitted != Some(cursor.quote)
            && self.resumed.owed(cursor).is_empty()
    }

    fn check_fit(&mut self, mut check: Check, meant: TokenId, scores: Scores<'_>) -> Step {
        match check.step(meant, scores, &mut self.matcher, self.vocabulary.tok_trie()) {
            Fit::Try(tokens) => {
                self.trial = Some(Trial::Fit(check));
                Step::Try(tokens)
            }
            Fit::Fits => {
                self.fitted = Some(self.cursor.quote);
                Step::Write(Vec::new())
            }
            Fit::Other(rest) => {
                let start = String::from_utf8_lossy(&self.cursor.text[self.cursor.quote..]);
                let reason = format!("{start}{rest} is not one of the options");
                Step::Leave(rest, Stop::Malformed(reason))
            }
        }
    }

    /// Lets the model go on from a digit with no mask, until it is plain whether the number goes on.
    fn follow_number(
        &mut self,
        mut tokens: Vec<TokenId>,
        next: TokenId,
        ending: Ending,
        scores: Scores<'_>,
    ) -> Step {
        // Letters and digits, and single signs before digits: `k`, `,000`, `/2`.
        const MORE: &str = r#"[\pL\pN]|[^"\]}\n]\pN"#;
        // After a whole answer a word is a remark, as in `8 legs`, unless it multiplies the number.
        const SCALE: &str = r" (?i:dozen|hundred|thousand|lakh|crore|(?:m|b|tr)illi(?:on|ard))";
        static ALONE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^(?:{MORE}|{SCALE})*")));
        // Inside brackets a word can only belong to the number, as ` million` does.
        static INSIDE: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"^(?:{MORE}| \pL)*")));
        static THOUSANDS: LazyLock<Regex> = LazyLock::new(|| regex(r"^,\d{3}\b"));

        tokens.push(next);
        self.log_probability += scores.log_probability(next);
        let bytes = Vec::from_iter(tokens.iter().flat_map(|&token| self.spelling(token)).copied());
        if bytes.last().is_some_and(u8::is_ascii_digit) && self.accepts(&tokens) {
            return Step::Write(tokens);
        }
        let (text, bracket) = (String::from_utf8_lossy(&bytes), self.cursor.open.last());
        let pattern = if bracket.is_some() { &INSIDE } else { &ALONE };
        let (more, rest) = text.split_at(pattern.find(&text).map_or(0, |more| more.end()));
        let is_in_word = bracket.is_none()
            && rest.strip_prefix(' ').is_some_and(|word| word.chars().all(char::is_alphabetic));
        let is_in_sign = rest.chars().count() <= 1 && !rest.contains(['"', ']', '}', '\n']);
        if (is_in_word || is_in_sign) && tokens.len() < MAX_TRIAL {
            self.trial = Some(Trial::Number { tokens: tokens.clone(), ending });
            return Step::Try(tokens);
        }
        // In a list, `1,2` is two numbers. `1,250` could be one or two.
        let is_next_item =
            bracket == Some(&b'[') && more.starts_with(',') && !THOUSANDS.is_match(more);
        if more.is_empty() || is_next_item {
            self.log_probability = ending.log_probability;
            return Step::Write(vec![ending.token]);
        }
        let number = self.cursor.number().unwrap_or_default();
        let stop = match (bracket, self.cursor.place) {
            (None, Place::Json) => Stop::Done,
            _ => Stop::Malformed(format!(
                "{number}{more} is not a number that the schema allows. Write a number's whole value \
                 in digits, with no separator or unit, and put a space after a comma between numbers"
            )),
        };
        Step::Leave(more.to_owned(), stop)
    }

    fn choose_in_string(&mut self, meant: TokenId, scores: Scores<'_>) -> Option<Step> {
        self.log_probability = scores.log_probability(meant);
        let (start, bytes) = (self.allowed_start(meant), self.spelling(meant));
        if let (false, None, Ok(text)) = (self.allows(meant), start, str::from_utf8(bytes)) {
            if text.contains('\\') || !is_free(&self.mask) {
                let reason = r"a string has an escape that JSON lacks. Write a backslash as \\";
                return Some(Step::Leave(text.to_owned(), Stop::Malformed(reason.into())));
            }
            // Such as a line break, which JSON has only as `\n`.
            let quoted = Value::from(text).to_string();
            let escaped = self.vocabulary.tokenize_bytes(&quoted.as_bytes()[1..quoted.len() - 1]);
            if !text.contains('"') && self.accepts(&escaped) {
                return Some(Step::Write(escaped));
            }
        }
        // A digit is not left to chance in a string either, since it may be a date's or a price's.
        let trie = self.vocabulary.tok_trie();
        let early = || self.resumed.early_ending(&self.cursor, &self.mask, scores, trie);
        let picked = match start.or_else(early) {
            Some(ending) => ending,
            None if self.spelling(meant).iter().any(u8::is_ascii_digit) => {
                scores.choice(|token| self.allows(token))?
            }
            None => scores.text(|token| self.allows(token))?,
        };
        let bytes = self.spelling(picked);
        let quote = bytes.iter().position(|&byte| byte == b'"');
        let quote = quote.filter(|_| is_free(&self.mask));
        // What follows the quote in the same token decides whether a list goes on. That is a choice.
        let picked = match quote.filter(|_| start.is_none()) {
            Some(quote) => scores.choice(|token| {
                self.allows(token) && self.spelling(token).starts_with(&bytes[..=quote])
            })?,
            None => picked,
        };
        let is_plain = quote.is_none_or(|quote| {
            self.spelling(picked).len() > quote + 1 || bytes[..quote].ends_with(b"\\")
        });
        if start.is_none() {
            self.log_probability = scores.log_probability(picked);
        }
        if is_plain {
            return Some(Step::Write(vec![picked]));
        }
        self.trial = Some(Trial::Quote(picked));
        Some(Step::Try(vec![picked]))
    }

    /// Escapes a quote that the model goes on from with a word. After a whole answer, a space and a
    /// word are a remark on it, and no part of it.
    fn settle_quote(&mut self, quote: TokenId, next: TokenId) -> Step {
        let next = self.spelling(next);
        let next = next.strip_prefix(b" ").filter(|_| !self.cursor.open.is_empty()).unwrap_or(next);
        let is_word = String::from_utf8_lossy(next).starts_with(char::is_alphanumeric);
        let mut escaped = self.spelling(quote).to_vec();
        escaped.insert(escaped.len() - 1, b'\\');
        let escaped = is_word.then(|| self.vocabulary.tokenize_bytes(&escaped));
        Step::Write(escaped.filter(|escaped| self.accepts(escaped)).unwrap_or(vec![quote]))
    }

    /// What to write for a token that the grammar refuses, if it closes something. The end of a turn ends a string.
    fn allowed_start(&self, token: TokenId) -> Option<TokenId> {
        let ends_string = self.in_text && self.vocabulary.ends_reply(token);
        let bytes = if ends_string { b"\"" } else { self.spelling(token) };
        allowed_start(bytes, &self.mask, self.vocabulary.tok_trie()).filter(|_| !self.allows(token))
    }

    /// Whether the next token is one of free text.
    pub fn is_in_text(&self) -> bool {
        self.in_text && self.trial.is_none()
    }

    fn allows(&self, token: TokenId) -> bool {
        self.mask.is_allowed(token)
    }

    pub fn accepts(&mut self, tokens: &[TokenId]) -> bool {
        self.matcher.validate_tokens(tokens).is_ok_and(|valid| valid == tokens.len())
    }

    /// A token's bytes. A marker's begin with one that no text has.
    fn spelling(&self, token: TokenId) -> &[u8] {
        self.vocabulary.tok_trie().token(token)
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}
