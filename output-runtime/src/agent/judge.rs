//! Decides whether an attempt ends the call.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use output_core::{AsyncRefine, Issues, Kind, Origin, Spelling, Transcript};

use super::call::Checks;
use super::{Agent, Config, Ending};
use crate::Attempt;
use crate::provider::{Message, ToolCall, ToolResult};

/// An attempt that passed every check.
pub(super) struct Accepted<R> {
    pub data: R,
    pub text: String,
    pub free_text: bool,
}

impl<T, K: Kind> Agent<T, K> {
    /// `Ok(None)` is an attempt that only called ordinary tools, whose results it already holds.
    /// With no transcript, async refines are left out.
    pub(super) async fn judge(
        &self,
        attempt: &mut Attempt,
        terminal: Option<&str>,
        checks: &Checks<'_, T>,
        transcript: Option<impl Fn() -> Transcript>,
    ) -> Result<Option<Accepted<K::Result<T>>>, Issues> {
        attempt.issues.clone().into_result()?;
        let Some(text) = final_text(attempt, terminal)?.map(str::to_owned) else { return Ok(None) };
        if attempt.calls.is_empty() && matches!(self.ending, Ending::Terminal(_)) {
            let keep = self.free_text.ok_or("the turn ended in prose, which is not the result")?;
            return Ok(Some(Accepted { data: keep(text.clone()), text, free_text: true }));
        }
        let (own, mut spelling) = (self.ending.async_refines(), None);
        let mut refines = own.iter().chain(&checks.async_refines);
        let value = match refines.next().zip(transcript) {
            None => self.ending.read(&text, checks, attempt, &mut spelling)?,
            Some((first, transcript)) => {
                let shown = Arc::new(transcript());
                // Chained, so that this future never holds the value and a `T` need not be `Send`.
                let started = first
                    .run(self.ending.read(&text, checks, attempt, &mut spelling)?, shown.clone());
                let (value, issues) =
                    refines.fold(started, |before, next| then(before, next, shown.clone())).await;
                spelling
                    .iter()
                    .fold(issues, |issues, spelling| spelling.of(issues))
                    .into_result()?;
                value
            }
        };
        let data = match &self.ending {
            Ending::Prose(_, result) => result(value),
            Ending::Answer(format) | Ending::Terminal(format) => format.result(value),
        };
        Ok(Some(Accepted { data, text, free_text: false }))
    }
}

impl<T, K: Kind> Ending<T, K> {
    fn async_refines(&self) -> &[AsyncRefine<'_, T>] {
        match self {
            Self::Prose(..) => &[],
            Self::Answer(format) | Self::Terminal(format) => format.async_refines(),
        }
    }

    fn read(
        &self,
        text: &str,
        checks: &Checks<'_, T>,
        attempt: &mut Attempt,
        spelling: &mut Option<Spelling>,
    ) -> Result<T, Issues> {
        let refine =
            |value: &T| checks.refines.iter().flat_map(|refine| refine(value)).collect::<Issues>();
        match self {
            Self::Prose(wrap, _) => {
                let value = wrap(text.into());
                refine(&value).into_result().map(|()| value)
            }
            Self::Answer(format) | Self::Terminal(format) => {
                let reading = format.read(text, &refine);
                (attempt.repairs, *spelling) = (reading.repairs, Some(reading.spelling));
                reading.value
            }
        }
    }
}

type Refining<'a, T> = BoxFuture<'a, (T, Issues)>;

fn then<'a, T>(
    before: Refining<'a, T>,
    next: &'a AsyncRefine<'_, T>,
    shown: Arc<Transcript>,
) -> Refining<'a, T> {
    let both = before.then(move |(value, earlier)| {
        next.run(value, shown)
            .map(|(value, later)| (value, earlier.into_iter().chain(later).collect()))
    });
    both.boxed()
}

/// What the model had been shown after this call's `earlier` attempts.
pub(super) fn transcript(
    config: &Config,
    takes_free_text: bool,
    history: &[Message],
    input: &str,
    earlier: &[Attempt],
) -> Transcript {
    /// A tool that succeeds may repeat its arguments, so they go before its result.
    fn of_result<'a>(
        calls: &'a [ToolCall],
        index: usize,
        result: &'a ToolResult,
    ) -> [(Origin, &'a str); 2] {
        let call = calls.get(index).filter(|_| !result.failed);
        let origin = if result.failed { Origin::FailedTool } else { Origin::Tool };
        [
            (Origin::Arguments, call.map_or("", |call| &call.arguments)),
            (origin(result.name.clone()), &result.content),
        ]
    }
    let mut calls: &[ToolCall] = &[];
    let prompts =
        [&config.system].into_iter().chain(config.tools.iter().map(|tool| &tool.description));
    let mut texts: Vec<_> = prompts.map(|text| (Origin::System, text.as_str())).collect();
    for message in history {
        match message {
            Message::User(turn) => texts.push((Origin::Input, &turn.text)),
            // Free text passed no check, so it vouches for nothing.
            Message::Assistant(turn) if turn.calls.is_empty() && !takes_free_text => {
                texts.push((Origin::Reply, &turn.text))
            }
            Message::Assistant(turn) => calls = &turn.calls,
            Message::Results(results) => texts.extend(
                results
                    .iter()
                    .enumerate()
                    .flat_map(|(index, result)| of_result(calls, index, result)),
            ),
        }
    }
    texts.push((Origin::Input, input));
    let is_correction = |attempt: &Attempt, result: &ToolResult| {
        attempt.correction.as_ref() == Some(&result.content.text)
    };
    for attempt in earlier {
        texts.extend(
            attempt
                .results
                .iter()
                .enumerate()
                .filter(|(_, result)| !is_correction(attempt, result))
                .flat_map(|(index, result)| of_result(&attempt.calls, index, result)),
        );
    }
    texts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// What the attempt offers as its result, if it offers any.
fn final_text<'a>(attempt: &'a Attempt, terminal: Option<&str>) -> Result<Option<&'a str>, Issues> {
    if attempt.calls.is_empty() {
        return if attempt.text.trim().is_empty() {
            Err("the reply is empty".into())
        } else {
            Ok(Some(&attempt.text))
        };
    }
    let mut endings = attempt.calls.iter().filter(|call| call.is_to(terminal));
    let Some(ending) = endings.next() else { return Ok(None) };
    if endings.any(|other| other.arguments != ending.arguments) {
        return Err("this turn gave more than one result; give exactly one".into());
    }
    // The model wrote its result before it knew of the failure.
    if let Some(failed) = attempt.results.iter().find(|result| result.failed) {
        return Err(format!(
            "the call {:?} in the same turn failed; deal with that first",
            failed.id
        )
        .into());
    }
    Ok(Some(ending.arguments_or_empty()))
}
