//! Finds what an attempt offers as the result.

use output_core::{Issues, without_thinking};

use super::{Candidate, Conversation, Form, prompts};

impl Conversation {
    /// Comes before the call's own refines, so that they can count on an option being one.
    pub(super) fn hold_to_choices(&mut self, candidate: Candidate) -> Result<Candidate, Issues> {
        let blueprint = self.prompt.goal.blueprint.as_ref();
        let blueprint = blueprint.filter(|it| it.has_choices() && candidate.form == Form::Typed);
        // Of a reply with no well-formed answer, the reader says what is wrong.
        let Some((blueprint, document)) =
            blueprint.and_then(|it| Some((it, it.find(&candidate.text)?)))
        else {
            return Ok(candidate);
        };
        match blueprint.check_choices(&document) {
            (_, issues) if !issues.is_empty() => Err(blueprint.issues(&document)),
            (Some((text, repairs)), _) => {
                let (attempt, terminal) = (&mut self.attempt, self.prompt.goal.terminal.as_deref());
                // History keeps a terminal's call, which must say what the result does.
                for call in attempt.calls.iter_mut().filter(|call| call.is_to(terminal)) {
                    (call.arguments, attempt.native) = (text.clone(), None);
                }
                attempt.repairs = repairs;
                Ok(Candidate { text, ..candidate })
            }
            (None, _) => Ok(candidate),
        }
    }

    /// `Ok(None)` is an attempt that only called ordinary tools.
    pub(super) fn candidate(&self) -> Result<Option<Candidate>, Issues> {
        let (attempt, goal) = (&self.attempt, &self.prompt.goal);
        attempt.issues.clone().into_result()?;
        if attempt.calls.is_empty() {
            let text = match goal.text {
                Some(Form::Prose) => without_thinking(&attempt.text).into_owned(),
                _ => attempt.text.clone(),
            };
            if text.trim().is_empty() {
                return Err(prompts::EMPTY.into());
            }
            return Ok(Some(Candidate { text, form: goal.text.ok_or(prompts::ONLY_PROSE)? }));
        }
        let mut endings = attempt.calls.iter().filter(|call| call.is_to(goal.terminal.as_deref()));
        let Some(ending) = endings.next() else { return Ok(None) };
        if endings.any(|other| other.arguments != ending.arguments) {
            return Err(prompts::TWO_RESULTS.into());
        }
        // The model wrote its result before it knew of the failure.
        if let Some(failed) = attempt.results.iter().find(|result| result.failed) {
            return Err(prompts::beside_failure(&failed.id).into());
        }
        Ok(Some(Candidate { text: ending.arguments_or_empty().into(), form: Form::Typed }))
    }
}
