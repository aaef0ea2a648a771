//! The one loop: ask, check the stop reason, read, then accept or correct.

use output_core::{Issues, Kind};

use super::call::{Question, Refine};
use super::receive::receive;
use super::{Agent, Ending, prompts};
use crate::error::Cause;
use crate::provider::{Message, Request, Stop};
use crate::{Attempt, Error, Record, Reply};

/// How much of an unreadable reply the model is shown again. More would only fill its context.
const UNREADABLE_ECHO_BYTES: usize = 4096;

pub(super) async fn run<T, K: Kind>(
    agent: &Agent<T, K>,
    question: Question<'_, T>,
) -> Result<Reply<K::Result<T>>, Error> {
    let Question { input, key, refines } = question;
    let prefix = (*agent.prefix)
        .as_ref()
        .map_err(|mistake| Error::new(Cause::Setup(mistake.clone()), None))?;
    let config = &*agent.config;
    let mut turn = vec![Message::User(input.clone())];
    let mut record = Record { model: config.model.name().into(), key, input, attempts: Vec::new() };
    let mut retries = config.retries;
    let cause = loop {
        let request = Request {
            system: &prefix.system,
            history: &agent.history,
            turn: &turn,
            tools: &[],
            format: prefix.format.as_ref(),
            settings: &config.settings,
        };
        let attempt = match receive(&*config.model.provider, request, prefix.limits).await {
            Ok(attempt) => record.attempts.push_mut(attempt),
            Err(error) => break Cause::Provider(error),
        };
        match &attempt.stop {
            Stop::Done => {}
            Stop::Malformed(reason) => attempt.issues = reason.as_str().into(),
            Stop::CutOff(limit) => break Cause::CutOff(limit.clone()),
            Stop::Refused(reason) => break Cause::Refused(reason.clone()),
        }
        attempt.issues = match agent.ending.read(attempt, &refines) {
            Ok(data) => return Ok(Reply { data, text: attempt.text.clone(), record }),
            Err(issues) => issues,
        };
        tracing::debug!(issues = attempt.issues.len(), retries, "rejected a reply");
        let Some(fewer) = retries.checked_sub(1) else {
            break Cause::Invalid(attempt.issues.clone());
        };
        retries = fewer;
        let correction = prompts::correction(&attempt.issues);
        turn.extend([echo(attempt), Message::user(&correction)]);
        attempt.correction = Some(correction);
    };
    Err(Error::new(cause, Some(record)))
}

impl<T, K: Kind> Ending<T, K> {
    fn read(
        &self,
        attempt: &mut Attempt,
        refines: &[Refine<'_, T>],
    ) -> Result<K::Result<T>, Issues> {
        let refine =
            |value: &T| refines.iter().flat_map(|refine| refine(value)).collect::<Issues>();
        attempt.issues.clone().into_result()?;
        match self {
            Self::Prose(..) if attempt.text.trim().is_empty() => Err("the reply is empty".into()),
            Self::Prose(value, result) => {
                let value = value(attempt.text.clone());
                refine(&value).into_result().map(|()| result(value))
            }
            Self::Answer(format) => {
                let reading = format.read(&attempt.text, &refine);
                attempt.repairs = reading.repairs;
                reading.value.map(|value| format.result(value))
            }
        }
    }
}

/// A rejected attempt, as the model sees it beside its correction.
fn echo(attempt: &Attempt) -> Message {
    let text = &attempt.text;
    if attempt.issues.is_unreadable() && text.len() > UNREADABLE_ECHO_BYTES {
        return Message::assistant(format!(
            "{}…",
            &text[..text.floor_char_boundary(UNREADABLE_ECHO_BYTES)]
        ));
    }
    Message::assistant(text)
}
