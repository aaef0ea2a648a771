//! The one loop: ask, check the stop reason, run any tools, read, then accept or correct.

use futures_util::future::join_all;
use output_core::{Issues, Kind};
use tracing::Instrument;

use super::call::Checks;
use super::judge::{Accepted, transcript};
use super::receive::receive;
use super::watch::{Happening, Watch};
use super::{Agent, Config, Ending, Prefix, compact, prompts, spans, toolbox};
use crate::budget::Meter;
use crate::error::Cause;
use crate::memo::{Spine, Tape};
use crate::provider::{AssistantTurn, Content, Expected, Message, Request, Stop};
use crate::{Attempt, Record, Review};

/// How much of an unreadable reply the model is shown again. More would only fill its context.
const UNREADABLE_ECHO_BYTES: usize = 4096;

/// One call in progress.
pub(super) struct Run<'a> {
    config: &'a Config,
    prefix: &'a Prefix,
    terminal: Option<&'a str>,
    history: &'a [Message],
    watch: &'a Watch,
    takes_prose: bool,
    /// This call's messages. They only grow.
    turn: Vec<Message>,
    meter: Meter,
    tape: Option<Tape<'a>>,
    pub record: Record,
}

impl<'a> Run<'a> {
    pub fn new<T, K: Kind>(
        agent: &'a Agent<T, K>,
        prefix: &'a Prefix,
        terminal: Option<&'a str>,
        history: &'a [Message],
        record: Record,
        watch: &'a Watch,
    ) -> Self {
        let config = &*agent.config;
        let takes_prose = matches!(agent.ending, Ending::Prose(..)) || agent.free_text.is_some();
        let (turn, meter) = (
            vec![Message::User(record.input.clone())],
            Meter::start(config.options.budget, config.options.retries),
        );
        Self {
            config,
            prefix,
            terminal,
            history,
            watch,
            takes_prose,
            turn,
            meter,
            tape: None,
            record,
        }
    }

    pub async fn converse<T, K: Kind>(
        &mut self,
        agent: &Agent<T, K>,
        checks: &Checks<'_, T>,
    ) -> Result<Accepted<K::Result<T>>, Cause> {
        let mut retries = self.config.options.retries;
        loop {
            let spent = self.meter.nearly_spent(&self.record);
            let mut attempt = self.attempt(spent.is_some()).await?;
            let verdict = match self.verdict(agent, checks, &mut attempt).await {
                Ok(Some(accepted)) => {
                    answer_terminal(&mut attempt, self.terminal, Ok(prompts::ACCEPTED.into()));
                    self.record.attempts.push(attempt);
                    self.tape.iter().try_for_each(Tape::save)?;
                    return Ok(accepted);
                }
                Ok(None) => Ok(()),
                Err(cause) => Err(cause),
            };
            let attempt = self.record.attempts.push_mut(attempt);
            verdict?;
            if !attempt.issues.is_empty() {
                tracing::debug!(issues = attempt.issues.len(), retries, "rejected a reply");
                self.watch.tell(|| [Happening::Rejected(attempt.issues.clone())]);
                retries =
                    retries.checked_sub(1).ok_or_else(|| Cause::Invalid(attempt.issues.clone()))?;
            }
            if let Some(limit) = spent {
                return Err(Cause::OverBudget(limit));
            }
            self.turn.extend(follow_up(attempt, self.terminal));
        }
    }

    /// The result, if the attempt passes every check. If it doesn't, it is given its issues.
    async fn verdict<T, K: Kind>(
        &self,
        agent: &Agent<T, K>,
        checks: &Checks<'_, T>,
        attempt: &mut Attempt,
    ) -> Result<Option<Accepted<K::Result<T>>>, Cause> {
        let Record { input, attempts, .. } = &self.record;
        let shown = || {
            transcript(self.config, agent.free_text.is_some(), self.history, &input.text, attempts)
        };
        let mut shown = Some(shown);
        if !checks.reviewers.is_empty() {
            // The value is dropped here and read again below, so that it need not be `Send`.
            let judged = self
                .meter
                .in_time(agent.judge(attempt, self.terminal, checks, shown.take()))
                .await?
                .map(|accepted| Some(accepted?.text));
            match judged {
                Ok(Some(text)) => {
                    self.meter.in_time(self.review(&checks.reviewers, &text, attempt)).await??
                }
                Ok(None) => return Ok(None),
                Err(issues) => attempt.issues = issues,
            }
        }
        let judged = self.meter.in_time(agent.judge(attempt, self.terminal, checks, shown)).await?;
        Ok(judged.map_err(|issues| attempt.issues = issues).unwrap_or_default())
    }

    async fn review(
        &self,
        reviewers: &[Agent<Review>],
        reply: &str,
        attempt: &mut Attempt,
    ) -> Result<(), Cause> {
        let question = Content {
            text: prompts::review(&self.record.input.text, reply),
            ..self.record.input.clone()
        };
        let asked = reviewers.iter().map(|checker| {
            checker.ask(question.clone()).inside(self.record.key.as_deref(), "review")
        });
        for outcome in join_all(asked).await {
            let review =
                outcome.inspect_err(|error| attempt.reviews.extend(error.record().cloned()));
            let review = review.map_err(|error| Cause::Review(error.without_record()))?;
            attempt.issues.extend(
                Issues::from(review.data.objection).into_iter().filter(|_| !review.data.approved),
            );
            attempt.reviews.push(review.record);
        }
        Ok(())
    }

    /// Gets one reply, and runs the ordinary tools that it calls.
    async fn attempt(&mut self, last_turn: bool) -> Result<Attempt, Cause> {
        let told = last_turn && !self.prefix.toolbox.is_empty() && !self.is_compacting();
        if told {
            self.announce_last_turn();
        }
        let attempt = Attempt { last_turn: told, ..self.request(last_turn).await? };
        self.meter.replied(attempt.elapsed);
        let unfinished = match &attempt.stop {
            Stop::Done => return Ok(self.run_tools(attempt, last_turn).await),
            Stop::Malformed(reason) => Ok(reason.as_str().into()),
            Stop::Abandoned(issues) => Ok(issues.clone()),
            Stop::CutOff(limit) => Err(Cause::CutOff(limit.to_string())),
            Stop::Refused(reason) => Err(Cause::Refused(reason.clone())),
        };
        let issues = unfinished.inspect_err(|_| self.record.attempts.push(attempt.clone()))?;
        Ok(Attempt { issues, calls: Vec::new(), native: None, ..attempt })
    }

    fn is_compacting(&self) -> bool {
        self.terminal.is_some() && self.terminal == self.prefix.compact_tool()
    }

    async fn run_tools(&self, mut attempt: Attempt, last_turn: bool) -> Attempt {
        let (endings, work): (Vec<_>, Vec<_>) =
            attempt.calls.iter().partition(|call| call.is_to(self.terminal));
        // On the last turn no result would be read, so a tool runs only beside a terminal.
        if work.is_empty() || (last_turn && endings.is_empty()) {
            return attempt;
        }
        self.watch.tell(|| work.iter().copied().cloned().map(Happening::Running));
        let offered = prompts::offered(&self.prefix.tools);
        let end = if last_turn { self.meter.deadline } else { self.meter.last_call() };
        let results = work.into_iter().map(async |call| {
            match self.is_compacting() || call.is_to(self.prefix.compact_tool()) {
                true => toolbox::result(call, Err(prompts::NOT_NOW.into())),
                false => self.prefix.toolbox.run(call, &offered, end).await,
            }
        });
        attempt.results = join_all(results).await;
        self.watch.tell(|| attempt.results.iter().cloned().map(Happening::Ran));
        if self.is_compacting() {
            attempt.issues = "only the summary is wanted now".into();
        }
        attempt
    }

    async fn request(&mut self, last_turn: bool) -> Result<Attempt, Cause> {
        let Self { config, prefix, .. } = *self;
        let tools =
            &prefix.tools[..if last_turn || self.is_compacting() { 0 } else { config.tools.len() }];
        let terminal = prefix.tools.iter().find(|tool| Some(&*tool.name) == self.terminal);
        let expected = match (terminal, &prefix.format) {
            (Some(terminal), _) if self.takes_prose => {
                Expected::TerminalOrProse { terminal, tools }
            }
            (Some(terminal), _) => Expected::Terminal { terminal, tools },
            (None, Some(format)) => Expected::Answer { format, tools },
            (None, None) => Expected::Prose { tools },
        };
        let request = Request {
            system: &prefix.system,
            history: self.history,
            turn: &self.turn,
            tools: &prefix.tools,
            format: prefix.format.as_ref(),
            expected,
            settings: &config.options.settings,
        };
        if let (Some(memo), None) = (&config.model.memo, &self.tape) {
            let spine = Spine {
                model: config.model.name(),
                settings: &config.options.settings,
                system: &prefix.system,
                tools: &prefix.tools,
                format: prefix.format.as_ref(),
                terminal: self.terminal,
                takes_prose: self.takes_prose,
                history: self.history,
            };
            let key = self.record.key.as_deref();
            self.tape = Some(Tape::open(memo, &config.model, key, spine, &self.turn)?);
        }
        let mut tape = self.tape.as_mut().zip(self.turn.last());
        if let Some((tape, prompt)) = &mut tape
            && let Some(events) = tape.replay(prompt)?
        {
            let attempt = receive(events, prefix.limits, self.watch).await?;
            return Ok(Attempt { replayed: true, ..attempt });
        }
        let span = spans::chat(config, &request);
        let events = span.in_scope(|| config.model.provider.generate(request));
        let reply = self
            .meter
            .in_time(receive(events, prefix.limits, self.watch).instrument(span.clone()))
            .await?;
        let mut attempt =
            reply.inspect_err(|error| spans::failed(&span, format_args!("{:?}", error.fault)))?;
        if matches!(attempt.stop, Stop::Abandoned(_)) {
            attempt.usage.input =
                compact::tokens(prefix.bytes()) + compact::size(request.messages());
        }
        spans::replied(&span, config, &attempt);
        if let Some((tape, prompt)) = tape {
            tape.record(prompt, &attempt);
        }
        Ok(attempt)
    }

    /// The notice joins the newest message, since some vendors refuse a user's turn after results.
    fn announce_last_turn(&mut self) {
        let newest = match self.turn.last_mut() {
            Some(Message::User(turn)) => Some(&mut turn.text),
            Some(Message::Results(results)) => {
                results.last_mut().map(|result| &mut result.content.text)
            }
            _ => None,
        };
        if let Some(text) = newest {
            prompts::append(text, &prompts::last_turn(self.terminal));
        }
    }
}

/// Gives each call of the terminal its result, in its place among the other calls' results.
fn answer_terminal(attempt: &mut Attempt, terminal: Option<&str>, outcome: Result<String, String>) {
    let mut others = std::mem::take(&mut attempt.results).into_iter();
    let results = attempt.calls.iter().filter_map(|call| match call.is_to(terminal) {
        true => Some(toolbox::result(call, outcome.clone())),
        false => others.next(),
    });
    attempt.results = results.collect();
}

/// An attempt that did not end the call, and what the model is told of it.
fn follow_up(attempt: &mut Attempt, terminal: Option<&str>) -> [Message; 2] {
    attempt.correction =
        (!attempt.issues.is_empty()).then(|| prompts::correction(&attempt.issues, terminal));
    let correction = attempt.correction.clone().unwrap_or_default();
    if !attempt.calls.is_empty() {
        answer_terminal(attempt, terminal, Err(correction));
        return [Message::Assistant(attempt.turn()), Message::Results(attempt.results.clone())];
    }
    let echo = match attempt.text.floor_char_boundary(UNREADABLE_ECHO_BYTES) {
        end if end < attempt.text.len() && attempt.issues.is_unreadable() => AssistantTurn {
            text: format!("{}…", &attempt.text[..end]),
            ..AssistantTurn::default()
        },
        _ => attempt.turn(),
    };
    [Message::Assistant(echo), Message::user(correction)]
}
