//! Picks a token from the model's logits.

use std::hash::{BuildHasher, RandomState};

use llguidance::toktrie::TokenId;
use output_runtime::provider::{Resume, Settings};

/// The temperature of text, where the caller has set none.
const TEXT_TEMPERATURE: f64 = 0.7;
/// A token less likely than this share of the likeliest is never picked.
const MIN_P: f32 = 0.05;
/// A logit this far below the best adds nothing to softmax's denominator.
const NEGLIGIBLE: f32 = -20.0;

#[derive(Clone, Copy)]
pub struct Sampler {
    temperature: Option<f64>,
    seed: u64,
}

/// The model's scores for one token of a reply, with the random numbers for that position.
#[derive(Clone, Copy)]
pub struct Scores<'a> {
    logits: &'a [f32],
    /// The logarithm of softmax's denominator.
    total: f64,
    sampler: Sampler,
}

impl Sampler {
    pub fn new(settings: &Settings, resume: Option<&Resume>) -> Self {
        let seed = settings.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        // A redo is another draw, which the same seed repeats.
        let seed = resume.map_or(seed, |resume| {
            mix(mix(seed ^ resume.start.len() as u64) ^ resume.forbidden.len() as u64)
        });
        Self { temperature: settings.temperature, seed }
    }

    pub fn at(self, position: usize, logits: &[f32]) -> Scores<'_> {
        let best = logits.iter().copied().fold(f32::MIN, f32::max);
        let near = logits.iter().map(|logit| logit - best).filter(|&gap| gap > NEGLIGIBLE);
        let total = f64::from(best) + near.map(|gap| f64::from(gap.exp())).sum::<f64>().ln();
        Scores {
            logits,
            total,
            sampler: Self { seed: mix(mix(self.seed) ^ position as u64), ..self },
        }
    }
}

impl Scores<'_> {
    /// The logarithm of the model's own probability for `token`, with no mask and no temperature.
    pub fn log_probability(self, token: TokenId) -> f64 {
        f64::from(self.logits[token as usize]) - self.total
    }

    /// The likeliest token that is `allowed`.
    pub fn likeliest(self, allowed: impl Fn(TokenId) -> bool) -> Option<TokenId> {
        self.sample(0.0, allowed)
    }

    /// A token of an option, a number or punctuation: the likeliest, unless a temperature is set.
    pub fn choice(self, allowed: impl Fn(TokenId) -> bool) -> Option<TokenId> {
        self.sample(self.sampler.temperature.unwrap_or(0.0), allowed)
    }

    /// Picks among whole options by their logits, as [`choice`](Self::choice) does among tokens.
    pub fn choice_among(self, logits: &[f32]) -> Option<usize> {
        Scores { logits, ..self }.choice(|_| true).map(|index| index as usize)
    }

    /// Whether a choice could fall on an option whose logit is `lead` above the best of the others.
    pub fn rivals(self, lead: f64) -> bool {
        let is_sampled = self.sampler.temperature.is_some_and(|temperature| temperature > 0.0);
        lead > if is_sampled { MIN_P.ln().into() } else { 0.0 }
    }

    /// A token of free text, which is sampled by default.
    pub fn text(self, allowed: impl Fn(TokenId) -> bool) -> Option<TokenId> {
        self.sample(self.sampler.temperature.unwrap_or(TEXT_TEMPERATURE), allowed)
    }

    /// Gumbel-max sampling. A token's noise depends only on the seed and the position, so the
    /// rounding that varies from batch to batch changes a pick only in a near tie.
    fn sample(self, temperature: f64, allowed: impl Fn(TokenId) -> bool) -> Option<TokenId> {
        let (mut candidates, mut floor) = (Vec::new(), f32::MIN);
        for (token, &logit) in (0..).zip(self.logits) {
            if logit >= floor && logit.is_finite() && allowed(token) {
                floor = floor.max(logit + MIN_P.ln());
                candidates.push((token, logit));
            }
        }
        let scores =
            candidates.iter().filter(|(_, logit)| *logit >= floor).map(|&(token, logit)| {
                let bits = mix(self.sampler.seed ^ u64::from(token)) >> 12;
                let uniform = (bits as f64 + 0.5) / (1u64 << 52) as f64;
                (token, f64::from(logit) - temperature * (-uniform.ln()).ln())
            });
        scores.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(token, _)| token)
    }
}

/// SplitMix64, which unlike the standard hashers is the same in every release.
pub fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_follow_the_tempered_distribution_without_its_tail() {
        let logits = [0.01f32, 0.25, 0.75].map(f32::ln);
        for (temperature, expected) in [(1.0, 0.25), (0.5, 0.1), (0.0, 0.0)] {
            let (sampler, mut shares) =
                (Sampler { temperature: Some(temperature), seed: 1 }, [0.0; 3]);
            for position in 0..10_000 {
                shares[sampler.at(position, &logits).text(|_| true).unwrap() as usize] += 1e-4;
            }
            assert_eq!(shares[0], 0.0);
            assert!(f64::abs(shares[1] - expected) < 0.015, "{shares:?} at {temperature}");
        }
    }
}
