//! Compares string options as wholes, so that none gains from another that begins as it does.
//!
//! An option weighs the probability that the model gives to its text and its closing quote. Weights
//! only fall along a branch, so a best-first search is exact. The model is shown a branch on trial
//! only if what it says there could change the pick.

use llguidance::Matcher;
use llguidance::toktrie::{SimpleVob, TokTrie, TokenId};

use super::cursor::{Cursor, Place};
use super::mask::{allowed_start, is_free};
use super::sampler::Scores;

/// The most branches that the model is shown for one pick. After that, the best so far is taken.
pub const MAX_TRIALS: usize = 16;
/// The most that an option's weight is divided by because the model would stray from all options
/// on the way. With no bound, a long option would lose to any short one.
const MAX_LOSS: f64 = 20.0;

/// The start of one or more options.
#[derive(Clone, Default)]
pub struct Branch {
    pub tokens: Vec<TokenId>,
    /// The model's own, with no mask.
    pub log_probability: f64,
    log_weight: f64,
    /// The logarithm of what is left of [`MAX_LOSS`].
    at_stake: f64,
    /// Once it leads to one option, the branch as it was then. The guide writes the rest, since
    /// how the closing tokens are split can decide whether a list goes on.
    decided: Option<Box<Branch>>,
}

pub enum Found {
    /// The search needs the scores after these tokens.
    Try(Vec<TokenId>),
    Best(Branch),
}

pub struct Search {
    /// Where the reply stands.
    place: Place,
    /// The branch that the next scores follow, and what the grammar allows after it.
    tried: (Branch, SimpleVob),
    trials: usize,
    open: Vec<Branch>,
    /// Branches that need no more weighing.
    settled: Vec<Branch>,
}

impl Search {
    /// `mask` has the tokens that the options may begin with.
    pub fn new(place: Place, mask: SimpleVob) -> Self {
        let tried = (Branch { at_stake: MAX_LOSS.ln(), ..Branch::default() }, mask);
        Self { place, tried, trials: 0, open: Vec::new(), settled: Vec::new() }
    }

    /// `None` means that no score is a number.
    pub fn step(&mut self, scores: Scores<'_>, grammar: &Matcher, trie: &TokTrie) -> Option<Found> {
        self.branch_out(scores, trie)?;
        while let Some(mut branch) = self.take_contender(scores) {
            match self.to_weigh(&mut branch, scores, grammar, trie) {
                Some(mask) if self.trials < MAX_TRIALS => {
                    self.trials += 1;
                    self.tried = (branch.clone(), mask);
                    return Some(Found::Try(branch.tokens));
                }
                Some(_) if !self.settled.is_empty() => break,
                _ => self.settled.push(branch),
            }
        }
        let weights = Vec::from_iter(self.settled.iter().map(|branch| branch.log_weight as f32));
        let mut best = self.settled.swap_remove(scores.choice_among(&weights)?);
        Some(Found::Best(best.decided.take().map_or(best, |decided| *decided)))
    }

    /// Adds a branch for each way to go on from the one that was tried.
    fn branch_out(&mut self, scores: Scores<'_>, trie: &TokTrie) -> Option<()> {
        let (tried, mask) = std::mem::take(&mut self.tried);
        let (text, meant) = (trie.decode_raw(&tried.tokens), scores.likeliest(|_| true)?);
        let digits = [text.last(), trie.token(meant).first()];
        if digits.iter().all(|byte| byte.is_some_and(u8::is_ascii_digit)) && !mask.is_allowed(meant)
        {
            // The model means a longer number than any option has, which the guide reports.
            self.settled.push(tried);
            return Some(());
        }
        let (mut ways, mut endings) = (Vec::new(), Vec::new());
        for token in mask.iter() {
            let spelling = trie.token(token);
            match closing(self.place, &[&text, spelling].concat()) {
                Some(quote) => endings.push(&spelling[..=quote - text.len()]),
                None => ways.push((token, scores.log_probability(token))),
            }
        }
        endings.sort_unstable();
        endings.dedup();
        for ending in endings {
            // Whatever follows the quote, these tokens all end one option.
            let ends = |token: TokenId| trie.token(token).starts_with(ending);
            let start = allowed_start(trie.token(meant), &mask, trie);
            let start = start.filter(|&start| !mask.is_allowed(meant) && ends(start));
            let token =
                start.or_else(|| scores.choice(|token| mask.is_allowed(token) && ends(token)));
            let all = (0..trie.vocab_size() as TokenId).filter(|&token| ends(token));
            ways.extend(token.zip(Some(log_sum(all.map(|token| scores.log_probability(token))))));
        }
        ways.retain(|(_, log_probability)| log_probability.is_finite());
        let allowed = log_sum(ways.iter().map(|&(_, log_probability)| log_probability));
        // What goes astray at the first token is the same for all options.
        let astray =
            if tried.tokens.is_empty() { 0.0 } else { (-allowed).clamp(0.0, tried.at_stake) };
        self.open.extend(ways.into_iter().map(|(token, log_probability)| Branch {
            tokens: [&tried.tokens[..], &[token]].concat(),
            log_probability: tried.log_probability + log_probability,
            log_weight: tried.log_weight + log_probability - allowed - astray,
            at_stake: tried.at_stake - astray,
            decided: tried.decided.clone(),
        }));
        Some(())
    }

    /// The weightiest open branch, if it could still be picked.
    fn take_contender(&mut self, scores: Scores<'_>) -> Option<Branch> {
        let best = weightiest(&self.settled);
        let weights = self.open.iter().map(|branch| branch.log_weight).enumerate();
        let (index, weight) = weights.max_by(|a, b| a.1.total_cmp(&b.1))?;
        scores.rivals(weight - best).then(|| self.open.swap_remove(index))
    }

    /// What the grammar allows after `branch`, if the model must weigh that.
    ///
    /// Forced tokens that can cost nothing are added to it.
    fn to_weigh(
        &self,
        branch: &mut Branch,
        scores: Scores<'_>,
        grammar: &Matcher,
        trie: &TokTrie,
    ) -> Option<SimpleVob> {
        let text = trie.decode_raw(&branch.tokens);
        if closing(self.place, &text).is_some() {
            return None;
        }
        let mut grammar = grammar.clone();
        grammar.consume_tokens(&branch.tokens).ok()?;
        let is_one_option =
            closing(self.place, &[text, grammar.compute_ff_bytes()].concat()).is_some();
        if is_one_option && branch.decided.is_none() {
            branch.decided = Some(Box::new(branch.clone()));
        }
        let rival = weightiest(self.open.iter().chain(&self.settled));
        let is_clear = !scores.rivals(rival - (branch.log_weight - branch.at_stake));
        if is_one_option && (is_clear || branch.at_stake == 0.0) {
            return None;
        }
        if branch.at_stake == 0.0 {
            branch.tokens.extend(grammar.consume_ff_tokens());
        }
        grammar.compute_mask().ok().filter(|mask| !is_free(mask))
    }
}

/// Where in `text`, which goes on from `place`, the first closing quote is.
pub fn closing(place: Place, text: &[u8]) -> Option<usize> {
    let mut cursor = Cursor::new(place);
    text.iter().position(|&byte| {
        let closes = cursor.place == Place::String && byte == b'"';
        cursor.advance(&[byte]);
        closes
    })
}

fn weightiest<'a>(branches: impl IntoIterator<Item = &'a Branch>) -> f64 {
    branches.into_iter().map(|branch| branch.log_weight).fold(f64::MIN, f64::max)
}

fn log_sum(logs: impl Iterator<Item = f64>) -> f64 {
    logs.map(f64::exp).sum::<f64>().ln()
}

#[cfg(test)]
pub mod tests {
    use llguidance::ParserFactory;
    use llguidance::api::TopLevelGrammar;
    use llguidance::toktrie::ApproximateTokEnv;
    use output_runtime::provider::Settings;
    use serde_json::json;

    use super::*;
    use crate::sampling::sampler::Sampler;

    /// The grammar of `options` after its opening quote, and its tokens, which are single bytes.
    pub fn inside(options: &[&str]) -> (Matcher, TokTrie) {
        let bytes = ApproximateTokEnv::single_byte_env();
        let (trie, schema) = (bytes.tok_trie(), json!({ "enum": options }));
        let factory = ParserFactory::new_simple(&bytes).unwrap();
        let mut grammar =
            Matcher::new(factory.create_parser(TopLevelGrammar::from_json_schema(schema)));
        grammar.consume_token(b'"'.into()).unwrap();
        (grammar, trie.clone())
    }

    /// What follows `tried`, for a model that writes `texts` at these odds.
    pub fn logits(texts: &[(&str, f32)], tried: &[TokenId], trie: &TokTrie) -> Vec<f32> {
        let mut odds = vec![1e-9; trie.vocab_size()];
        for (text, share) in texts {
            if let Some(rest) = text.as_bytes().strip_prefix(&*trie.decode(tried)) {
                odds[usize::from(*rest.first().unwrap_or(&b'"'))] += share;
            }
        }
        odds.into_iter().map(f32::ln).collect()
    }

    /// The start that is picked, and the count of trials.
    fn pick(options: &[&str], texts: &[(&str, f32)], settings: &Settings) -> (String, usize) {
        let (mut grammar, trie) = inside(options);
        let mut search = Search::new(Place::String, grammar.compute_mask().unwrap());
        let mut tried = Vec::new();
        loop {
            let logits = logits(texts, &tried, &trie);
            match search.step(Sampler::new(settings, None).at(0, &logits), &grammar, &trie).unwrap()
            {
                Found::Try(tokens) => tried = tokens,
                Found::Best(best) => return (trie.decode_str(&best.tokens), search.trials),
            }
        }
    }

    fn likeliest(options: &[&str], texts: &[(&str, f32)]) -> (String, usize) {
        pick(options, texts, &Settings::default())
    }

    #[test]
    fn an_option_gains_nothing_from_others_that_begin_as_it_does() {
        let options = ["no", "no way", "now", "up"];
        let odds = |shares: [f32; 4]| Vec::from_iter(options.into_iter().zip(shares));
        assert!(likeliest(&options, &odds([0.25, 0.2, 0.2, 0.35])).0.starts_with('u'));
        assert_eq!(likeliest(&options, &odds([0.35, 0.2, 0.2, 0.25])).0, "no\"");
        assert!(likeliest(&options, &odds([0.25, 0.35, 0.2, 0.2])).0.starts_with("no "));
    }

    #[test]
    fn an_option_gains_little_from_other_words_and_loses_little_by_its_length() {
        let options = ["saves of the last year", "up"];
        assert!(likeliest(&options, &[("sound", 0.8), ("up", 0.2)]).0.starts_with('u'));
        assert_eq!(likeliest(&options, &[("saves", 0.98), ("up", 0.02)]), ("s".into(), 0));
    }

    #[test]
    fn a_temperature_applies_to_whole_options() {
        let (texts, mut settings) = ([("aa", 0.25), ("ab", 0.25), ("b", 0.5)], Settings::default());
        settings.temperature = Some(0.5);
        let picks_b = |&seed: &u64| {
            settings.seed = Some(seed);
            pick(&texts.map(|(text, _)| text), &texts, &settings).0.starts_with('b')
        };
        // Squared, the odds are 1 to 1 to 4. Token by token, `b` would get half.
        let count = (0..300).filter(picks_b).count();
        assert!((180..220).contains(&count), "{count}");
    }
}
