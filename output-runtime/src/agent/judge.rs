//! Decides whether an attempt ends the call.

use output_core::{Issues, Kind};

use super::call::Refine;
use super::{Agent, Ending};
use crate::Attempt;

/// An attempt that passed every check.
pub(super) struct Accepted<R> {
    pub data: R,
    pub text: String,
    pub free_text: bool,
}

impl<T, K: Kind> Agent<T, K> {
    /// `Ok(None)` is an attempt that only called ordinary tools, whose results it already holds.
    pub(super) fn judge(
        &self,
        attempt: &mut Attempt,
        terminal: Option<&str>,
        refines: &[Refine<'_, T>],
    ) -> Result<Option<Accepted<K::Result<T>>>, Issues> {
        let Some(text) = final_text(attempt, terminal)?.map(str::to_owned) else { return Ok(None) };
        let refine =
            |value: &T| refines.iter().flat_map(|refine| refine(value)).collect::<Issues>();
        let in_prose = attempt.calls.is_empty() && matches!(self.ending, Ending::Terminal(_));
        let data = match (&self.ending, self.free_text) {
            (_, Some(keep)) if in_prose => keep(text.clone()),
            _ if in_prose => return Err("the turn ended in prose, which is not the result".into()),
            (Ending::Prose(value, result), _) => {
                let value = value(text.clone());
                refine(&value).into_result()?;
                result(value)
            }
            (Ending::Answer(format) | Ending::Terminal(format), _) => {
                let reading = format.read(&text, &refine);
                attempt.repairs = reading.repairs;
                format.result(reading.value?)
            }
        };
        Ok(Some(Accepted { data, text, free_text: in_prose }))
    }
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
    let mut endings = attempt.calls.iter().filter(|call| Some(&*call.name) == terminal);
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
