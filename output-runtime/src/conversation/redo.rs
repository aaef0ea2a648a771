//! The policy after a rejection: which values are redone, and whether by asking for them alone.

use output_core::{Blueprint, Document, Issue, Issues, Patch, Patched, Path, Target};

use super::{Conversation, Notice, prefix, prompts};
use crate::Redo;
use crate::provider::{AssistantTurn, Capabilities, Event, Signature, Stop, ToolCall};
use crate::stored::Digest;

/// Keeping fewer bytes than this saves less than the longer instruction costs.
const WORTH_KEEPING: usize = 160;
/// Mistral takes only ids of this many letters and digits. Other vendors take any.
const ID_DIGITS: usize = 9;

/// Values that the model has been asked for alone.
pub(super) struct AskedValues {
    patch: Patch,
    /// The call whose arguments they belong in. `None` for an answer in text.
    call: Option<ToolCall>,
    /// They are a part of the result, and not of an ordinary tool's arguments.
    pub is_result: bool,
    /// Their schema, where that costs no cached prefix.
    pub format: Option<Signature>,
}

impl Redo {
    pub(super) fn of(target: &Target, json: &str, silent: bool) -> Self {
        let (path, issues) = (target.path.clone(), target.issues.clone());
        Self { path, rejected: json[target.span.clone()].into(), issues, silent }
    }
}

impl Conversation {
    /// Plans how the attempt in hand is put right, and gives the correction for that.
    pub(super) fn plan_correction(&mut self, issues: &Issues) -> String {
        let terminal = self.prompt.goal.terminal.clone();
        let call = self.attempt.calls.iter().find(|call| call.is_to(terminal.as_deref())).cloned();
        let result = call.as_ref().map_or(&self.attempt.text, |call| &call.arguments).clone();
        let is_abandoned = matches!(self.attempt.stop, Stop::Abandoned(_));
        let written = self.in_place.written().filter(|json| is_abandoned || *json == result);
        let (is_in_place, blueprint) = (written.is_some(), self.prompt.goal.blueprint.clone());
        let planned = blueprint.and_then(|blueprint| {
            let document = match written {
                Some(json) => blueprint.so_far(json.into()),
                None => blueprint.find(&result).filter(|_| !is_abandoned),
            }?;
            Some((self.targets(&blueprint, &document, issues)?, document, blueprint))
        });
        let redos = match planned {
            Some((targets, document, _)) if is_in_place => self.redo_in_place(&document, &targets),
            planned => {
                self.in_place = Default::default();
                self.asked = planned.and_then(|(targets, document, blueprint)| {
                    self.ask_alone(Blueprint::clone(&blueprint), document, targets, call)
                });
                self.asked.iter().flat_map(AskedValues::redos).collect()
            }
        };
        if redos.is_empty() {
            self.notices.push_back(Notice::Rejected(issues.clone()));
        }
        self.notices.extend(redos.into_iter().map(Notice::Redo));
        match &self.asked {
            Some(asked) => prompts::redo(&asked.patch, asked.call.as_ref().map(|call| &*call.name)),
            None => prompts::correction(issues, terminal.as_deref()),
        }
    }

    /// Each call of the attempt in hand that failed on its arguments.
    pub(super) fn bad_arguments(&self) -> Vec<(ToolCall, Document, Issues)> {
        let bad = |call: &ToolCall| {
            self.attempt.results.iter().find(|result| result.failed && result.id == call.id)?;
            let blueprint = self.prompt.prefix.arguments.get(&call.name)?;
            let document = blueprint.find(&call.arguments)?;
            let issues = blueprint.issues(&document).into_result().err()?;
            Some((call.clone(), document, issues))
        };
        self.attempt.calls.iter().filter_map(bad).collect()
    }

    /// Asks for the values at fault in a tool's arguments, if that is worth it, and gives the words.
    pub(super) fn plan_arguments(
        &mut self,
        (call, document, issues): (ToolCall, Document, Issues),
    ) -> Option<String> {
        let name = call.name.clone();
        let blueprint = self.prompt.prefix.arguments.get(&name)?.clone();
        let targets = self.targets(&blueprint, &document, &issues)?;
        let asked = self.ask_alone(blueprint, document, targets, Some(call))?;
        let words = prompts::redo_arguments(&asked.patch, &name);
        self.asked = Some(AskedValues { is_result: false, ..asked });
        Some(words)
    }

    /// Makes the attempt in hand the whole value again, if it gives the values that were asked for.
    /// Whatever comes after this sees only whole values: checks, history, memos and streams.
    pub(super) fn take_values(&mut self) {
        let Some(asked) = self.asked.take() else { return };
        let (attempt, terminal) = (&mut self.attempt, self.prompt.goal.terminal.as_deref());
        let is_working = attempt.calls.iter().all(|call| !call.is_to(terminal));
        if !attempt.calls.is_empty() && is_working && asked.is_result {
            return self.asked = Some(asked);
        }
        let issues = Issues::from_iter(asked.redos().flat_map(|redo| redo.issues));
        let json = match attempt.calls.is_empty().then(|| asked.patch.read(&attempt.text)) {
            Some(Some(Patched::Spliced(json))) => {
                attempt.redos.extend(asked.redos());
                Some(json)
            }
            Some(Some(Patched::Rewritten(json))) => Some(json).filter(|_| asked.call.is_some()),
            Some(None) => {
                let tool = asked.call.as_ref().filter(|_| !asked.is_result).map(|call| &*call.name);
                attempt.issues =
                    [Issue::new(prompts::no_values(tool))].into_iter().chain(issues).collect();
                return;
            }
            None => None,
        };
        if let Some(json) = json {
            self.as_written = Some(attempt.turn());
            (attempt.text, attempt.native) = (String::new(), None);
            match asked.call {
                Some(ToolCall { id, name, .. }) => {
                    let digest = Digest::of(&(id, self.record.attempts.len(), &json)).to_string();
                    attempt.calls.push(ToolCall {
                        id: format!("{digest:.ID_DIGITS$}"),
                        name,
                        arguments: json,
                    });
                }
                None => attempt.text = json,
            }
        }
        if asked.is_result && attempt.redos.is_empty() {
            self.notices.push_back(Notice::Rejected(issues));
        }
        let AssistantTurn { text, calls, .. } = attempt.turn();
        let events = [Event::Text(text)].into_iter().chain(calls.into_iter().map(Event::Call));
        self.notices.push_back(Notice::Revised(events.collect()));
    }

    /// The earlier redos of this call, oldest first.
    pub(super) fn redos(&self) -> impl Iterator<Item = &Redo> {
        self.record.attempts.iter().chain([&self.attempt]).flat_map(|attempt| &attempt.redos)
    }

    /// A value has two corrections of its own. Each later one takes in one more of the values
    /// around it, and the call's last is for the whole reply.
    fn targets(
        &self,
        blueprint: &Blueprint,
        document: &Document,
        issues: &Issues,
    ) -> Option<Vec<Target>> {
        let widen = |path: &Path| match self
            .redos()
            .filter(|redo| !redo.silent && path.starts_with(&redo.path))
            .count()
        {
            1.. if self.retries_left == 0 => usize::MAX,
            failures => failures.saturating_sub(1),
        };
        blueprint.targets(document, issues, widen, WORTH_KEEPING)
    }

    /// `None` if writing the whole again is cheaper, or the only way to keep the cached prefix.
    fn ask_alone(
        &self,
        blueprint: Blueprint,
        document: Document,
        targets: Vec<Target>,
        call: Option<ToolCall>,
    ) -> Option<AskedValues> {
        let Capabilities { shows_schema, caches_format, resumes, .. } = self.provider;
        let format = self.prompt.prefix.format.as_ref();
        let is_cached = format.is_some() && (shows_schema || caches_format) && !resumes;
        let is_blanked = is_cached && format.is_some_and(|format| format.strict);
        if is_cached && call.is_some() {
            return None;
        }
        let kept = document.text().len() - targets.iter().map(|it| it.span.len()).sum::<usize>();
        let patch = Patch::new(blueprint, document, targets, is_blanked);
        (kept >= patch.form().len() + WORTH_KEEPING).then(|| AskedValues {
            format: (!is_cached)
                .then(|| prefix::signature("values", "", &patch.lower()).ok())
                .flatten(),
            is_result: true,
            patch,
            call,
        })
    }
}

impl AskedValues {
    fn redos(&self) -> impl Iterator<Item = Redo> {
        self.patch.targets().iter().map(|target| Redo::of(target, self.patch.reply(), false))
    }
}
