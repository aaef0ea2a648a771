//! The policy for a model that copies a mistake once it has been shown it twice.

use std::sync::Arc;

use super::Prompt;
use crate::provider::Message;
use crate::{Afresh, Attempt};

/// Below this, another seed would seldom give another reply.
const VARIED_TEMPERATURE: f64 = 0.7;

/// After two equal corrections, leaves the model's own attempts out of `prompt`.
pub(super) fn apply(prompt: &mut Prompt, attempts: &[Attempt]) -> Option<Afresh> {
    let correction = attempts.last()?.correction.as_ref()?;
    let is_equal = |attempt: &&Attempt| attempt.correction.as_ref() == Some(correction);
    let tries_before = attempts.iter().rev().take_while(is_equal).count().checked_sub(2)?;
    // The results of tools can't be left out, nor shown without their calls.
    if attempts.iter().any(|attempt| !attempt.calls.is_empty()) {
        return None;
    }
    prompt.turn = Arc::new(vec![prompt.turn.first()?.clone(), Message::user(correction)]);
    let settings = &mut prompt.settings;
    if tries_before > 0 {
        // This very prompt has failed. A run that was repeatable stays so, with a new seed.
        let seed = settings.seed.or((settings.temperature == Some(0.0)).then_some(0));
        settings.seed = seed.map(|seed| seed.wrapping_add(tries_before as u64));
        settings.temperature.take_if(|temperature| *temperature < VARIED_TEMPERATURE);
    }
    Some(Afresh { temperature: settings.temperature, seed: settings.seed })
}
