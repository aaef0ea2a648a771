//! Redoes values inside a reply, for a provider that can go on from the middle of one.
//!
//! The reply is looked over as it arrives. It is cut back to the start of a value that fails, and the
//! model goes on from there. What had followed that value is put back once the new one has closed.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use output_core::{Blueprint, Document, Issue, Issues, Need, Target};

use super::holes::{Hole, InPlace, Steering};
use super::invention::{self, Source};
use super::{Conversation, Next, Notice, Prompt};
use crate::Redo;
use crate::provider::{Event, Resume};

/// How often one attempt samples a value again before the value gets a correction.
const SILENT_TRIES: usize = 6;
/// A reply is looked over whenever it has grown by this share, so the work stays linear in it.
const GROWTH_BETWEEN_LOOKS: usize = 256;
/// A value that is too long is left to end, unless it goes on for this many bytes more.
const MOST_OVERRUN: usize = 512;

impl Conversation {
    /// Takes an event of a reply that is being looked over. `None` means that the reply goes on as it is.
    pub(super) fn look(&mut self, event: &Event, now: impl Fn() -> Duration) -> Option<Next> {
        let (goal, place) = (&self.prompt.goal, &mut self.in_place);
        let text = match event {
            Event::Stepped { log_probability, .. } => {
                *place.score.get_or_insert_default() += *log_probability as f32;
                return None;
            }
            Event::Text(text) if goal.terminal.is_none() => text,
            Event::Arguments { tool, text } if goal.terminal.as_deref() == Some(tool) => text,
            _ => return None,
        };
        let blueprint = goal.blueprint.clone()?;
        place.written.push(text, place.score.take());
        let may_close = text.contains(['"', ',', ']', '}']);
        let mut is_changed = may_close && place.close_holes(&blueprint);
        let len = place.written.text().len();
        if !is_changed && len < place.next_look {
            return None;
        }
        place.next_look = len + len / GROWTH_BETWEEN_LOOKS;

        while self.in_place.holes.front().is_none_or(|hole| hole.after.is_some())
            && let Some(document) = self.in_place.document(&blueprint)
        {
            let mut issues = if may_close { blueprint.issues(&document) } else { Issues::new() };
            let is_new = |new: &Issue| issues.iter().all(|old| old.path() != new.path());
            issues.extend(Vec::from_iter(
                blueprint.wrong_lengths(&document).into_iter().filter(is_new),
            ));
            if issues.iter().any(Issue::is_fatal) && !document.is_finished() {
                return Some(self.abandon(issues, now()));
            }
            let targets = blueprint.targets(&document, &issues, |_| 0, 0).unwrap_or_default();
            let is_fresh = |target: &&Target| !self.in_place.waiting.contains_key(&target.path);
            let may_be_silent = !issues.iter().any(Issue::is_fatal);
            if let Some(target) = (targets.iter().filter(is_fresh))
                .find(|target| may_be_silent && self.needs_no_correction(&blueprint, target))
            {
                self.redo_silently(&document, target);
                is_changed = true;
                if matches!(target.need, Need::Shorten { .. }) {
                    continue;
                }
            } else if !document.is_finished() && self.must_correct_now(&targets) {
                self.draft
                    .rewrite(self.in_place.written.text(), self.prompt.goal.terminal.is_some());
                return Some(self.abandon(issues, now()));
            }
            break;
        }
        is_changed.then(|| {
            self.draft.earlier = Some(self.draft.cost(self.estimate()));
            Next::Ask(self.resume(self.asked_with.clone()))
        })
    }

    /// Cuts the `targets` out of the rejected attempt, for the next one to fill in.
    pub(super) fn redo_in_place(&mut self, document: &Document, targets: &[Target]) -> Vec<Redo> {
        let is_taken_in = |hole: &Hole| {
            targets
                .iter()
                .any(|target| hole.path != target.path && hole.path.starts_with(&target.path))
        };
        if self.in_place.holes.iter().any(is_taken_in) {
            self.in_place.holes.clear();
        }
        targets.last().into_iter().for_each(|last| self.in_place.drop_unfinished(document, last));
        let redos = Vec::from_iter(targets.iter().map(|it| Redo::of(it, document.text(), false)));
        for target in targets.iter().rev() {
            let steering = self.steering(target);
            self.in_place.cut(target, steering, !document.is_finished());
        }
        self.in_place.planned.clone_from(&redos);
        redos
    }

    /// Begins an attempt: from the first hole, if a correction has made any.
    pub(super) fn begin_in_place(&mut self, prompt: Prompt) -> Prompt {
        self.attempt.redos = mem::take(&mut self.in_place.planned);
        if self.attempt.redos.is_empty() {
            self.in_place = InPlace::default();
            return prompt;
        }
        self.in_place.waiting.clear();
        self.resume(prompt)
    }

    /// Makes `prompt` go on from the text so far.
    fn resume(&mut self, mut prompt: Prompt) -> Prompt {
        let place = &mut self.in_place;
        let next = place
            .holes
            .front_mut()
            .and_then(|hole| Some((hole.steering.take()?, hole.path.clone())));
        let (Steering { resume, options }, path) = next.unwrap_or_default();
        place.holes.pop_front_if(|hole| hole.after.is_none());
        (place.score, place.next_look) = (None, 0);
        let (start, terminal) = (place.written.text().to_owned(), prompt.goal.terminal.clone());

        let blueprint = prompt.goal.blueprint.as_ref().filter(|_| !options.is_empty());
        if let Some(narrowed) = blueprint.and_then(|whole| whole.narrowed_at(&path, &options)) {
            prompt.hold_to(&narrowed);
        }
        self.draft.rewrite(&start, terminal.is_some());
        self.draft.used = None;
        if !place.has_holes() {
            self.notices.push_back(Notice::Revised(vec![match &terminal {
                Some(tool) => Event::Arguments { tool: tool.to_string(), text: start.clone() },
                None => Event::Text(start.clone()),
            }]));
        }
        prompt.goal.tools = 0;
        prompt.goal.text.take_if(|_| terminal.is_some());
        Prompt { resume: Some(Arc::new(Resume { start, ..resume })), ..prompt }
    }

    /// A choice is forced in any case, and invented text has no truth to miss.
    fn needs_no_correction(&self, blueprint: &Blueprint, target: &Target) -> bool {
        let tries =
            self.attempt.redos.iter().filter(|it| it.silent && it.path == target.path).count();
        let is_choice = || {
            target.issues.iter().any(|issue| !issue.options().is_empty())
                && blueprint.narrowed_at(&target.path, &target.options).is_some()
        };
        let holds_hole =
            |hole: &Hole| hole.path != target.path && hole.path.starts_with(&target.path);
        tries < SILENT_TRIES
            && self.meter.has_tokens_for(&self.record, self.draft.cost(self.estimate()))
            && !self.in_place.holes.iter().any(holds_hole)
            && (is_choice() || self.source(target) == Source::Invented)
    }

    fn redo_silently(&mut self, document: &Document, target: &Target) {
        let mut redo = Redo::of(target, document.text(), true);
        self.in_place.drop_unfinished(document, target);
        if let Need::Shorten { fits_until, surplus, .. } = &target.need {
            // Items that were invented can simply go. The redo is of the first one too many.
            let after = self.in_place.written.split_off(target.span.end);
            redo.rejected = self
                .in_place
                .written
                .split_off(*fits_until)
                .text()
                .trim_start_matches([',', ' '])
                .into();
            redo.path = surplus.clone();
            self.in_place.written.push(target.closer(), None);
            self.in_place.written.append(after);
        } else {
            let steering = self.steering(target);
            self.in_place.cut(target, steering, true);
        }
        self.notices.push_back(Notice::Redo(redo.clone()));
        self.attempt.redos.push(redo);
    }

    /// Later values build on a wrong one, so it is corrected at once. But one correction can serve
    /// many values, so half of the retries are kept for the reply's end.
    fn must_correct_now(&mut self, targets: &[Target]) -> bool {
        let can_spare = self.retries_left > self.retries / 2
            && self.spent.is_none()
            && !self.in_place.has_holes();
        let mut must = false;
        for Target { path, span, .. } in targets {
            let is_fresh = !self.in_place.waiting.contains_key(path);
            let failed_at = *self.in_place.waiting.entry(path.clone()).or_insert(span.len());
            must |= (is_fresh && can_spare) || span.len() > failed_at + MOST_OVERRUN;
        }
        must
    }

    /// What keeps a rejected value from being written again.
    fn steering(&mut self, target: &Target) -> Steering {
        let source = if target.need == Need::Replace { self.source(target) } else { Source::Fact };
        let forbidden = self.in_place.forbidden.entry(target.path.clone()).or_default();
        forbidden.extend(invention::beginning(target, &self.in_place.written, source));
        let (forbidden, room) = (forbidden.clone(), target.room.filter(|_| source != Source::Fact));
        let mut options = target.options.clone();
        let is_untried = |option: &String| {
            let json = serde_json::Value::from(option.as_str()).to_string();
            !self.redos().any(|it| it.path == target.path && it.rejected == json)
        };
        if options.iter().any(is_untried) {
            options.retain(is_untried);
        }
        let resume = Resume { forbidden, room, ..Resume::default() };
        Steering { resume: if options.is_empty() { resume } else { Resume::default() }, options }
    }

    fn source(&self, target: &Target) -> Source {
        invention::source(target, &self.in_place.written, &self.prompt, &self.record)
    }
}
