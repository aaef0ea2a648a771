//! The one loop: ask, check the stop reason, run any tools, read, then accept or correct.

use futures_util::future::join_all;
use output_core::Kind;
use tracing::{Instrument, Span};

use super::call::{Checks, OnEvent, Question};
use super::judge::{Accepted, transcript};
use super::receive::receive;
use super::{Agent, Config, Ending, Prefix, prompts, spans, toolbox};
use crate::budget::Meter;
use crate::error::Cause;
use crate::provider::{AssistantTurn, Message, Request, Stop};
use crate::{Attempt, Error, Record, Reply};

/// How much of an unreadable reply the model is shown again. More would only fill its context.
const UNREADABLE_ECHO_BYTES: usize = 4096;

pub(super) async fn run<T, K: Kind>(
    agent: &Agent<T, K>,
    question: Question<'_, T>,
) -> Result<Reply<K::Result<T>>, Error> {
    let Question { input, key, checks, on_event } = question;
    let (config, span) = (&*agent.config, spans::call(&agent.config, key.as_deref()));
    let prefix = agent.ready().map_err(|mistake| Error::new(Cause::Setup(mistake.into()), None))?;
    let mut run = Run {
        config,
        prefix,
        history: &agent.history,
        on_event: &on_event,
        takes_prose: matches!(agent.ending, Ending::Prose(..)) || agent.free_text.is_some(),
        turn: vec![Message::User(input.clone())],
        meter: Meter::start(config.budget, config.retries),
        record: Record {
            model: config.model.name().into(),
            key,
            input,
            terminal: prefix.terminal.clone(),
            fallbacks: prefix.fallbacks.clone(),
            attempts: Vec::new(),
        },
    };
    match run.converse(agent, &checks).instrument(span.clone()).await {
        Ok(Accepted { data, text, free_text }) => {
            Ok(Reply { data, text, free_text, record: run.record, after: agent.version })
        }
        Err(cause) => Err(failed(&span, Error::new(cause, Some(run.record)))),
    }
}

impl<T, K: Kind> Agent<T, K> {
    fn ready(&self) -> Result<&Prefix, &str> {
        let needs_tokio = !self.config.tools.is_empty() || self.config.budget.time.is_some();
        if needs_tokio && tokio::runtime::Handle::try_current().is_err() {
            return Err("an agent with tools or a time budget must run on a Tokio runtime");
        }
        if self.free_text.is_some() && !matches!(self.ending, Ending::Terminal(_)) {
            return Err("`accept_free_text` is for an agent with a terminal");
        }
        (*self.prefix).as_ref().map_err(String::as_str)
    }
}

fn failed(span: &Span, error: Error) -> Error {
    spans::failed(span, format_args!("{:?}", error.kind()));
    error
}

/// One call in progress.
struct Run<'a> {
    config: &'a Config,
    prefix: &'a Prefix,
    history: &'a [Message],
    on_event: &'a OnEvent<'a>,
    takes_prose: bool,
    /// This call's messages. They only grow.
    turn: Vec<Message>,
    meter: Meter,
    record: Record,
}

impl Run<'_> {
    async fn converse<T, K: Kind>(
        &mut self,
        agent: &Agent<T, K>,
        checks: &Checks<'_, T>,
    ) -> Result<Accepted<K::Result<T>>, Cause> {
        let terminal = self.prefix.terminal.as_deref();
        let mut retries = self.config.retries;
        loop {
            let spent = self.meter.nearly_spent(&self.record);
            let attempt = self.attempt(spent.is_some()).await?;
            let Record { attempts, input, .. } = &mut self.record;
            attempts.push(attempt);
            let [earlier @ .., attempt] = attempts.as_mut_slice() else { continue };
            let transcript = || {
                transcript(
                    self.config,
                    agent.free_text.is_some(),
                    self.history,
                    &input.text,
                    earlier,
                )
            };
            if attempt.issues.is_empty() {
                match self.meter.in_time(agent.judge(attempt, terminal, checks, transcript)).await?
                {
                    Ok(Some(accepted)) => {
                        answer_terminal(attempt, terminal, Ok(prompts::ACCEPTED.into()));
                        return Ok(accepted);
                    }
                    Ok(None) => {}
                    Err(issues) => attempt.issues = issues,
                }
            }
            if !attempt.issues.is_empty() {
                tracing::debug!(issues = attempt.issues.len(), retries, "rejected a reply");
                retries =
                    retries.checked_sub(1).ok_or_else(|| Cause::Invalid(attempt.issues.clone()))?;
            }
            if let Some(limit) = spent {
                return Err(Cause::OverBudget(limit));
            }
            let next = follow_up(attempt, terminal);
            self.turn.extend(next);
        }
    }

    /// Gets one reply, and runs the ordinary tools that it calls.
    async fn attempt(&mut self, last_turn: bool) -> Result<Attempt, Cause> {
        let told = last_turn && !self.prefix.toolbox.is_empty();
        if told {
            self.announce_last_turn();
        }
        let attempt = Attempt { last_turn: told, ..self.request(last_turn).await? };
        self.meter.replied(attempt.elapsed);
        let failure = match &attempt.stop {
            Stop::Done => return Ok(self.run_tools(attempt, last_turn).await),
            Stop::Malformed(reason) => {
                return Ok(Attempt {
                    issues: reason.as_str().into(),
                    calls: Vec::new(),
                    native: None,
                    ..attempt
                });
            }
            Stop::CutOff(limit) => Cause::CutOff(limit.clone()),
            Stop::Refused(reason) => Cause::Refused(reason.clone()),
        };
        self.record.attempts.push(attempt);
        Err(failure)
    }

    async fn run_tools(&self, mut attempt: Attempt, last_turn: bool) -> Attempt {
        let Prefix { terminal, toolbox, tools, .. } = self.prefix;
        let (endings, work): (Vec<_>, Vec<_>) =
            attempt.calls.iter().partition(|call| Some(&call.name) == terminal.as_ref());
        // On the last turn no result would be read, so a tool runs only beside a terminal.
        if !work.is_empty() && (!last_turn || !endings.is_empty()) {
            let offered = prompts::offered(tools);
            let end = if last_turn { self.meter.deadline } else { self.meter.last_call() };
            attempt.results =
                join_all(work.into_iter().map(|call| toolbox.run(call, &offered, end))).await;
        }
        attempt
    }

    async fn request(&self, last_turn: bool) -> Result<Attempt, Cause> {
        let Self { config, prefix, .. } = self;
        let request = Request {
            system: &prefix.system,
            history: self.history,
            turn: &self.turn,
            tools: &prefix.tools,
            format: prefix.format.as_ref(),
            terminal: prefix.terminal.as_deref(),
            takes_prose: self.takes_prose,
            last_turn,
            settings: &config.settings,
        };
        let span = spans::chat(config, &request);
        let reply = receive(&*config.model.provider, request, prefix.limits, self.on_event)
            .instrument(span.clone());
        let reply = self.meter.in_time(reply).await?;
        match &reply {
            Ok(attempt) => spans::replied(&span, config, attempt),
            Err(error) => spans::failed(&span, format_args!("{:?}", error.fault)),
        }
        reply.map_err(Cause::Provider)
    }

    /// The notice joins the newest message, since some vendors refuse a user's turn after results.
    fn announce_last_turn(&mut self) {
        let newest = match self.turn.last_mut() {
            Some(Message::User(turn)) => Some(&mut turn.text),
            Some(Message::Results(results)) => results.last_mut().map(|result| &mut result.content),
            _ => None,
        };
        if let Some(text) = newest {
            prompts::append(text, &prompts::last_turn(self.prefix.terminal.as_deref()));
        }
    }
}

/// Gives each call of the terminal its result, in its place among the other calls' results.
fn answer_terminal(attempt: &mut Attempt, terminal: Option<&str>, outcome: Result<String, String>) {
    let mut others = std::mem::take(&mut attempt.results).into_iter();
    let results = attempt.calls.iter().filter_map(|call| match Some(&*call.name) == terminal {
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
