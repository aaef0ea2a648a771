//! The one loop: ask, run any tools, check, then accept or correct.
//!
//! It is a state machine with no I/O, no clock and no knowledge of the output's type. Each method
//! takes what came of the last step and the time since the call began, and gives the [`Next`] step.

mod afresh;
mod candidate;
mod draft;
mod holes;
mod in_place;
mod invention;
mod meter;
mod prefix;
mod prompt;
pub(crate) mod prompts;
mod redo;
mod scored;
pub(crate) mod size;

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use output_core::{Issue, Issues, Repair};

use draft::Draft;
use holes::InPlace;
use meter::Meter;
pub(crate) use prefix::{Prefix, description};
pub(crate) use prompt::{Form, Goal, Prompt};
use redo::AskedValues;

use crate::error::Cause;
use crate::options::Options;
use crate::provider::{
    AssistantTurn, Capabilities, Event, Finish, Message, Stop, ToolCall, ToolResult, Usage,
};
use crate::{Attempt, Record, Redo, Spent};

/// How much of an unreadable reply the model is shown again. More would only fill its context.
const UNREADABLE_ECHO_BYTES: usize = 4096;

/// What a driver must do next.
pub(crate) enum Next {
    /// Send this, and give each event of the reply to [`Conversation::heard`].
    Ask(Prompt),
    /// Run these, for no longer than `limit`, and give their results to [`Conversation::tools_ran`].
    Run {
        calls: Vec<ToolCall>,
        limit: Option<Duration>,
    },
    /// Check this, and give the verdict to [`Conversation::checked`].
    Check(Candidate),
    /// The last candidate is the result.
    Accept,
    Fail(Cause),
}

/// What whoever follows the replies must know, beside their events.
pub(crate) enum Notice {
    /// All of the reply is void.
    Rejected(Issues),
    /// One value of the reply is void.
    Redo(Redo),
    /// The reply is now what these events make.
    Revised(Vec<Event>),
}

/// What a reply offers as the result.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub text: String,
    pub form: Form,
}

/// What the checks made of a candidate.
#[derive(Default)]
pub(crate) struct Verdict {
    pub issues: Issues,
    pub repairs: Vec<Repair>,
    pub reviews: Vec<Record>,
    /// Why a check could not be made.
    pub failure: Option<Cause>,
}

/// One call in progress.
pub(crate) struct Conversation {
    /// The next request, but for what applies to one turn alone.
    pub prompt: Prompt,
    pub record: Record,
    /// The attempt in hand, which joins the record when it is settled.
    pub attempt: Attempt,
    /// For the driver to pass on.
    pub notices: VecDeque<Notice>,
    draft: Draft,
    meter: Meter,
    retries: u32,
    retries_left: u32,
    /// The limit that makes this turn the last.
    spent: Option<Spent>,
    /// When the attempt in hand was asked for, and how.
    asked_at: Duration,
    asked_with: Prompt,
    time: Option<Duration>,
    provider: Capabilities,
    in_place: InPlace,
    asked: Option<AskedValues>,
    /// What the model really wrote, if the attempt in hand was made whole from it.
    as_written: Option<AssistantTurn>,
}

impl Conversation {
    pub fn new(
        mut prompt: Prompt,
        record: Record,
        options: &Options,
        provider: Capabilities,
    ) -> Self {
        if let Some(blueprint) = prompt.goal.blueprint.clone().filter(|it| it.has_choices()) {
            prompt.add_note(&prompts::choices(&record.choices));
            if provider.resumes {
                prompt.hold_to(&blueprint);
            }
        }
        Self {
            asked_with: prompt.clone(),
            prompt,
            record,
            attempt: Attempt::blank(),
            notices: VecDeque::new(),
            draft: Draft::default(),
            meter: Meter::new(options.budget, options.retries),
            retries: options.retries,
            retries_left: options.retries,
            spent: None,
            asked_at: Duration::ZERO,
            time: options.budget.time,
            provider,
            in_place: InPlace::default(),
            asked: None,
            as_written: None,
        }
    }

    /// Begins a turn.
    pub fn ask(&mut self, now: Duration) -> Next {
        let mut prompt = self.prompt.clone();
        (self.spent, self.asked_at) = (self.meter.nearly_spent(&self.record, now), now);
        match &self.asked {
            Some(asked) => prompt.values = asked.format.clone().map(Arc::new),
            None if self.provider.copies_mistakes => {
                self.attempt.afresh = afresh::apply(&mut prompt, &self.record.attempts);
            }
            None => {}
        }
        self.attempt.last_turn = self.spent.is_some() && prompt.goal.tools > 0;
        if self.attempt.last_turn {
            prompt.announce_last_turn(self.asked.is_some());
        }
        if self.provider.resumes {
            self.asked_with = prompt.clone();
        }
        Next::Ask(self.begin_in_place(prompt))
    }

    /// Says that the coming reply is a replay of `recorded`. It costs nothing, and a rejection stands.
    /// It has the whole value, however that came about.
    pub fn replaying(&mut self, recorded: Attempt) {
        let asked = self.asked.take().filter(|asked| asked.is_result);
        if let Some(last) = self
            .record
            .attempts
            .last()
            .filter(|_| asked.is_some() || !self.attempt.redos.is_empty())
        {
            self.notices.push_back(match recorded.redos.iter().any(|redo| !redo.silent) {
                true => Notice::Revised(Vec::new()),
                false => Notice::Rejected(last.issues.clone()),
            });
        }
        (self.in_place, self.draft) = Default::default();
        (self.attempt, self.spent) = (Attempt { replayed: true, ..recorded }, None);
    }

    /// Whether the events that are arriving are a part of some value, and make no reply by themselves.
    pub fn hears_parts(&self) -> bool {
        self.asked.is_some() || self.in_place.has_holes()
    }

    /// Takes one event of the reply. `None` means that more must follow.
    pub fn heard(&mut self, event: &Event, now: impl Fn() -> Duration) -> Option<Next> {
        match event {
            Event::Finish(finish) => return Some(self.replied(finish.clone(), now())),
            Event::Restart => self.discard_draft(),
            _ => self.draft.add(event),
        }
        if let Some(limit) = self.draft.passed_limit(self.most_bytes()) {
            return Some(self.replied(Finish::new(Stop::CutOff(limit), self.estimate()), now()));
        }
        // A reply that went on without its thinking would rest on nothing.
        let can_go_on = self.provider.resumes && self.prompt.settings.thinking != Some(true);
        let is_live = !self.attempt.replayed && self.asked.is_none() && !self.prompt.goal.extracts;
        (can_go_on && is_live && self.retries > 0).then(|| self.look(event, now)).flatten()
    }

    /// Gives up on the reply, since with these issues it can no longer pass.
    pub fn abandon(&mut self, issues: Issues, now: Duration) -> Next {
        let usage = self.estimate();
        // The model has to see what it is being corrected on.
        self.draft.text.push_str(&self.draft.arguments);
        self.replied(Finish::new(Stop::Abandoned(issues), usage), now)
    }

    /// Takes a result for each of the calls that were to be run.
    pub fn tools_ran(&mut self, results: Vec<ToolResult>, now: Duration) -> Next {
        self.attempt.results = results;
        let issues = self.bad_arguments().into_iter().map(|(.., issues)| issues);
        match issues.into_iter().find(|issues| issues.iter().any(Issue::is_fatal)) {
            Some(fatal) => self.go_on(fatal, now),
            None => self.consider(now),
        }
    }

    pub fn checked(&mut self, verdict: Verdict, now: Duration) -> Next {
        let Verdict { issues, repairs, reviews, failure } = verdict;
        self.attempt.repairs.extend(repairs);
        self.attempt.reviews = reviews;
        match failure {
            Some(cause) => self.fail(cause),
            None if issues.is_empty() => {
                self.answer_terminal(Ok(prompts::ACCEPTED.into()));
                self.settle();
                Next::Accept
            }
            None => self.go_on(issues, now),
        }
    }

    /// Ends the call in the middle of a reply.
    pub fn broke_off(&mut self, cause: Cause) -> Next {
        self.discard_draft();
        Next::Fail(cause)
    }

    fn replied(&mut self, Finish { stop, usage, native }: Finish, now: Duration) -> Next {
        let usage = self.draft.cost(usage);
        let Draft { text, calls, arguments, .. } = mem::take(&mut self.draft);
        let attempt = &mut self.attempt;
        (attempt.text, attempt.stop, attempt.usage) = (text, stop.clone(), usage);
        attempt.elapsed = now.saturating_sub(self.asked_at);
        match stop {
            // A reply's calls count only after a clean stop, since any other may have cut them short.
            Stop::Done => (attempt.calls, attempt.native) = (calls, native),
            Stop::Malformed(reason) => {
                let blueprint =
                    self.prompt.goal.blueprint.as_ref().filter(|_| self.prompt.goal.extracts);
                let json = if arguments.is_empty() { &attempt.text } else { &arguments };
                let misfits = blueprint.map(|it| it.misfits(json)).filter(|it| !it.is_empty());
                return self.go_on(misfits.unwrap_or_else(|| reason.into()), now);
            }
            Stop::Abandoned(issues) => return self.go_on(issues, now),
            Stop::CutOff(limit) => return self.fail(Cause::CutOff(limit)),
            Stop::Refused(reason) => return self.fail(Cause::Refused(reason)),
        }
        self.take_values();
        let (attempt, terminal) = (&self.attempt, self.prompt.goal.terminal.as_deref());
        let calls =
            Vec::from_iter(attempt.calls.iter().filter(|call| !call.is_to(terminal)).cloned());
        // After the last turn no result would be read, so a tool runs then only beside a terminal.
        if calls.is_empty() || (self.spent.is_some() && calls.len() == attempt.calls.len()) {
            return self.consider(now);
        }
        let end = if self.spent.is_some() {
            self.time
        } else {
            self.meter.tools_end(&self.record, attempt)
        };
        Next::Run { calls, limit: end.map(|end| end.saturating_sub(now)) }
    }

    fn consider(&mut self, now: Duration) -> Next {
        match self.candidate() {
            Ok(Some(candidate)) => match self.hold_to_choices(candidate) {
                Ok(candidate) => Next::Check(candidate),
                Err(issues) => self.go_on(issues, now),
            },
            Ok(None) => self.go_on(Issues::new(), now),
            Err(issues) => self.go_on(issues, now),
        }
    }

    /// Follows an attempt that did not end the call. With no issues, it only did tool work.
    fn go_on(&mut self, issues: Issues, now: Duration) -> Next {
        self.attempt.issues = issues.clone();
        let is_retry = !issues.is_empty() && !self.attempt.replayed;
        if is_retry && (self.retries_left == 0 || issues.iter().any(Issue::is_fatal)) {
            return self.fail(Cause::Invalid(issues));
        } else if let Some(limit) = self.spent {
            return self.fail(Cause::OverBudget(limit));
        }
        self.retries_left -= u32::from(is_retry);
        self.attempt.correction = (!issues.is_empty()).then(|| self.plan_correction(&issues));
        let correction = self.attempt.correction.clone().unwrap_or_default();
        let bad_call = <[_; 1]>::try_from(self.bad_arguments()).ok().filter(|_| issues.is_empty());
        self.answer_terminal(Err(correction.clone()));
        let (echo, response) = match self.as_written.take().filter(|_| !issues.is_empty()) {
            Some(values) => (values, Message::user(correction)),
            None if self.attempt.calls.is_empty() => {
                (echo(&self.attempt), Message::user(correction))
            }
            None => (echo(&self.attempt), Message::Results(self.attempt.results.clone())),
        };
        Arc::make_mut(&mut self.prompt.turn).extend([Message::Assistant(echo), response]);
        self.settle();
        // A reply without the values would take a retry, and after the last turn no tool would run.
        if let Some([bad]) = bad_call
            && self.asked.is_none()
            && self.retries_left > 0
            && self.meter.nearly_spent(&self.record, now).is_none()
            && let Some(note) = self.plan_arguments(bad)
        {
            self.prompt.add_note(&note);
            self.record
                .attempts
                .last_mut()
                .into_iter()
                .for_each(|last| last.correction = Some(note.clone()));
        }
        self.ask(now)
    }

    /// Gives each call of the terminal its result, in its place among the other calls' results.
    fn answer_terminal(&mut self, outcome: Result<String, String>) {
        let mut others = mem::take(&mut self.attempt.results).into_iter();
        let result = |call: &ToolCall| match call.is_to(self.prompt.goal.terminal.as_deref()) {
            true => Some(call.result(outcome.clone())),
            false => others.next(),
        };
        self.attempt.results = self.attempt.calls.iter().filter_map(result).collect();
    }

    fn fail(&mut self, cause: Cause) -> Next {
        self.notices.extend(self.attempt.issues.clone().into_result().err().map(Notice::Rejected));
        self.settle();
        Next::Fail(cause)
    }

    fn settle(&mut self) {
        self.record.attempts.push(mem::replace(&mut self.attempt, Attempt::blank()));
    }

    /// A reply that was begun is paid for, though no provider reports it.
    fn discard_draft(&mut self) {
        if self.draft.tokens() > 0 {
            self.record.unfinished = self.record.unfinished + self.draft.cost(self.estimate());
        }
        (self.draft, self.in_place) = Default::default();
    }

    /// A small model that decodes greedily can repeat a list's item until its context is full.
    fn most_bytes(&self) -> usize {
        let (Prompt { goal, settings, prefix, .. }, input) =
            (&self.prompt, self.record.input.len());
        let may_loop =
            goal.extracts && self.provider.copies_mistakes && settings.max_tokens.is_none();
        prefix.limits.bytes.min(if may_loop { input.saturating_mul(8) + 4096 } else { usize::MAX })
    }

    fn estimate(&self) -> Usage {
        let by_size = || Usage {
            input: self.prompt.tokens(),
            output: self.draft.tokens(),
            ..Usage::default()
        };
        self.draft.used.unwrap_or_else(by_size)
    }
}

/// What the model is shown of its own attempt.
fn echo(attempt: &Attempt) -> AssistantTurn {
    let end = attempt.text.floor_char_boundary(UNREADABLE_ECHO_BYTES);
    match end < attempt.text.len() && attempt.calls.is_empty() && attempt.issues.is_unreadable() {
        true => {
            AssistantTurn { text: format!("{}…", &attempt.text[..end]), ..Default::default() }
        }
        false => attempt.turn(),
    }
}
