//! One call of an agent: it sets up the loop, and makes a reply or an error of what comes out.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::FutureExt;
use output_core::{Blueprint, Choices, Path};
use tokio::time::Instant;
use tracing::{Instrument, Span};

use super::history::{Basis, Past};
use super::reply::Spans;
use super::transcript::transcript;
use super::{Agent, AgentBuilder, Checks, Config, Plan};
use crate::conversation::{Candidate, Conversation, Form, Goal, Prompt, Verdict, prompts};
use crate::driver::{
    Backend, Driver, Ended, Identity, Judge, Live, Name, Progress, Subject, spans,
};
use crate::error::Cause;
use crate::extraction::{self, Extraction, SharedWindowLog, WindowReader, Windowed};
use crate::messages::Messages;
use crate::provider::{Content, Message, Usage};
use crate::stored::FormatVersion;
use crate::{Error, Record, Reply};

/// What one call asks.
pub(crate) struct Question<'r, T> {
    pub input: Content,
    pub name: Name,
    pub checks: Checks<'r, T>,
    pub choices: Vec<Choices>,
    /// For a call that the library makes as a part of another, whose record will hold this one's.
    pub(super) nested: Option<Subject>,
}

impl<'r, T> Question<'r, T> {
    pub fn new(input: Content, checks: Checks<'r, T>) -> Self {
        Self { input, name: Name::default(), checks, choices: Vec::new(), nested: None }
    }

    /// Makes it the `part` of the call named `outer`.
    pub fn inside(self, outer: &Name, part: &str, subject: Subject) -> Self {
        let key = Some(outer.key.as_ref().map_or(part.into(), |outer| format!("{outer}/{part}")));
        Self { name: Name { key, sample: outer.sample }, nested: Some(subject), ..self }
    }
}

impl<T> Clone for Question<'_, T> {
    fn clone(&self) -> Self {
        let Self { input, name, checks, choices, nested } = self;
        Self {
            input: input.clone(),
            name: name.clone(),
            checks: checks.clone(),
            choices: choices.clone(),
            nested: nested.clone(),
        }
    }
}

/// A call before its first request, while its history can still be compacted.
pub(super) struct Unstarted {
    pub plan: Arc<Plan>,
    goal: Goal,
    pub past: Past,
    /// What the model is shown in place of the past's messages.
    pub compacted: Option<Arc<Messages>>,
    pub record: Record,
    pub started: Instant,
    pub span: Span,
    is_nested: bool,
}

/// A call in progress.
pub(crate) struct Run<'r, T, R> {
    agent: Agent<T, R>,
    pub driver: Box<Driver<'r, Accepted<T>>>,
    basis: Basis,
    windows: Option<SharedWindowLog>,
    span: Span,
    is_nested: bool,
}

pub(crate) struct Accepted<T> {
    /// `None` for free text.
    value: Option<T>,
    text: String,
    spans: Vec<(Path, Range<usize>)>,
}

impl<T, R> Agent<T, R> {
    pub(super) fn prepare(&self, question: &Question<'_, T>) -> Result<Unstarted, Error> {
        let (plan, config) = (self.plan.clone()?, &self.config);
        let mut goal = plan.goal.clone();
        goal.text = goal.text.or(self.free_text.map(|_| Form::Prose));
        if !question.choices.is_empty() {
            let blueprint =
                goal.blueprint.ok_or_else(|| Error::setup("a prose agent takes no choices"))?;
            let narrowed = blueprint.with_choices(&question.choices);
            goal.blueprint =
                Some(narrowed.map_err(|why| Cause::CallSetup(why.to_string()))?.into());
        }
        if plan.extraction.as_ref().is_some_and(|it| it.has_traced_values)
            && question.input.images().len() > 0
        {
            let why = "a value can't be traced to an image: mark each string, number and date `#[output(inferred)]`, or use `answer`";
            return Err(Cause::CallSetup(why.into()).into());
        }
        let record = Record {
            version: FormatVersion,
            agent: config.name.clone(),
            key: question.name.key.clone(),
            model: config.model.name().into(),
            prefix: plan.prefix.digest.clone(),
            started: SystemTime::now(),
            input: question.input.clone(),
            choices: question.choices.clone(),
            terminal: plan.goal.terminal.as_deref().map(Into::into),
            fallbacks: plan.prefix.fallbacks.clone(),
            compaction: None,
            windows: Vec::new(),
            attempts: Vec::new(),
            spans: Vec::new(),
            unfinished: Usage::default(),
            error: None,
        };
        Ok(Unstarted {
            past: self.history.under(&plan.prefix.digest),
            compacted: None,
            span: spans::call(&record.model, record.agent.as_deref(), record.key.as_deref()),
            is_nested: question.nested.is_some(),
            started: Instant::now(),
            record,
            plan,
            goal,
        })
    }

    pub(super) fn identity(
        &self,
        plan: &Plan,
        history: &Arc<Messages>,
        question: &Question<'_, T>,
    ) -> Identity {
        Identity {
            provider: self.config.model.provider.clone(),
            brief: plan.brief.clone(),
            history: history.clone(),
            name: question.name.clone(),
            choices: question.choices.clone(),
            subject: question
                .nested
                .clone()
                .unwrap_or_else(|| Subject::Input(question.input.clone())),
        }
    }

    pub(crate) fn blueprint(&self) -> Result<Arc<Blueprint>, Cause> {
        let plan = self.plan.as_ref().map_err(|error| error.cause().clone())?;
        plan.goal.blueprint.clone().ok_or_else(|| Cause::Setup("this agent has no format".into()))
    }

    /// Each window is read by an agent like this one, with its history, that may leave anything out.
    fn window_reader(&self, extraction: &Extraction, whole: Arc<Blueprint>) -> WindowReader {
        let (config, history, format) =
            (self.config.clone(), self.history.clone(), extraction.window.clone());
        let agent = move || {
            let mut config = Config::clone(&config);
            prompts::append(&mut config.system, prompts::WINDOW);
            AgentBuilder::resume(config, history.now().into()).answer_with(format.clone())
        };
        WindowReader { agent: Arc::new(agent), whole, can_decline: extraction.can_decline }
    }

    /// Ends a call that never reached the loop.
    pub(super) fn fail(&self, unstarted: Unstarted, cause: Cause) -> Error {
        self.failure(cause, unstarted.record, &unstarted.span, unstarted.is_nested)
    }

    fn failure(&self, cause: Cause, record: Record, span: &Span, is_nested: bool) -> Error {
        let error = Error::with_record(cause, record);
        spans::failed(span, format_args!("{:?}", error.kind()));
        // A log that can't take this record keeps it, and stops the next call.
        _ = error.record().filter(|_| !is_nested).map(|record| self.config.model.report(record));
        error
    }
}

impl<'r, T: Send + 'r, R> Run<'r, T, R> {
    /// Starts a call on the agent's history as it is.
    pub fn start(agent: Agent<T, R>, question: Question<'r, T>) -> Result<Self, Error> {
        let unstarted = agent.prepare(&question)?;
        Self::from_unstarted(agent, question, unstarted)
    }

    pub(super) fn from_unstarted(
        agent: Agent<T, R>,
        question: Question<'r, T>,
        unstarted: Unstarted,
    ) -> Result<Self, Error> {
        let history = unstarted.compacted.as_ref().unwrap_or(&unstarted.past.messages).clone();
        let mut backend = match backend(&agent, &unstarted.plan, &history, &question) {
            Ok(backend) => backend,
            Err(cause) => return Err(agent.fail(unstarted, cause)),
        };
        let Unstarted { plan, goal, past, compacted, record, started, span, is_nested } = unstarted;
        let options = &agent.config.options;
        let mut prompt = Prompt {
            prefix: plan.prefix.clone(),
            history,
            turn: Arc::new(vec![Message::User(question.input)]),
            goal,
            settings: options.settings.clone(),
            narrowed: None,
            values: None,
            resume: None,
        };
        let provider = agent.config.model.provider.capabilities();
        let (mut judge, mut windows) =
            (judge(&agent, question.checks, question.name.clone()), None);
        if let Some((extraction, blueprint)) =
            plan.extraction.as_ref().zip(prompt.goal.blueprint.clone())
        {
            let greedy = (!provider.refuses_temperature).then_some(0.0);
            prompt.settings.temperature = prompt.settings.temperature.or(greedy);
            let log = windows.insert(SharedWindowLog::default()).clone();
            judge = extraction::judge(judge, blueprint.clone(), log.clone(), |it, spans| {
                Accepted { spans, ..it }
            });
            if !is_nested {
                let reader = agent.window_reader(extraction, blueprint);
                backend = Box::new(Windowed { usual: backend, reader, name: question.name, log });
            }
        }
        let conversation = Conversation::new(prompt, record, options, provider);
        let driver = Box::new(Driver::new(conversation, backend, judge, options, started));
        let basis = Basis {
            version: past.version,
            compacted: compacted.map(|shorter| (past.messages, shorter)),
        };
        Ok(Self { agent, driver, basis, windows, span, is_nested })
    }

    /// The next thing that happens, or `None` once it is time to [`end`](Self::end).
    pub async fn next(&mut self) -> Option<Progress> {
        self.driver.next().instrument(self.span.clone()).await
    }

    pub async fn finish(mut self) -> Result<Reply<R>, Error> {
        while self.next().await.is_some() {}
        self.end()
    }

    pub fn end(self) -> Result<Reply<R>, Error> {
        let Self { agent, driver, basis, windows, span, is_nested } = self;
        let Ended { result, mut record, unstored } = driver.end();
        let log = windows.as_ref().map(SharedWindowLog::take).unwrap_or_default();
        record.windows = log.records;
        let Accepted { value, text, spans } = match result {
            Ok(accepted) => accepted,
            Err(cause) => {
                return Err(agent.failure(log.failure.unwrap_or(cause), record, &span, is_nested));
            }
        };
        record.spans = spans;
        let spans = agent.ending.format().filter(|_| windows.is_some()).map(|format| {
            Box::new(Spans {
                by_path: record.spans.iter().cloned().collect(),
                spelling: format.spelling(),
            })
        });
        let unlogged = (!is_nested).then(|| agent.config.model.report(&record).err()).flatten();
        let free_text = value.is_none();
        let prose = || agent.free_text.map(|identity| identity(text.clone()));
        let data = value.map(&*agent.capture).or_else(prose);
        let data = data.ok_or_else(|| Error::setup("this agent takes no free text"))?;
        Ok(Reply { data, text, free_text, record, unstored: unstored.or(unlogged), basis, spans })
    }
}

fn backend<T, R>(
    agent: &Agent<T, R>,
    plan: &Plan,
    history: &Arc<Messages>,
    question: &Question<'_, T>,
) -> Result<Box<dyn Backend>, Cause> {
    let (model, trace_text) = (&agent.config.model, agent.config.options.trace_text);
    model.observers.iter().try_for_each(|observer| observer.ready())?;
    let live = Live { provider: model.provider.clone(), toolbox: plan.toolbox.clone(), trace_text };
    match &model.layer {
        Some(layer) => layer.wrap(agent.identity(plan, history, question), live),
        None => Ok(Box::new(live)),
    }
}

fn judge<'r, T: Send + 'r, R>(
    agent: &Agent<T, R>,
    checks: Checks<'r, T>,
    name: Name,
) -> Judge<'r, Accepted<T>> {
    let (config, ending, takes_free_text) =
        (agent.config.clone(), agent.ending.clone(), agent.free_text.is_some());
    Box::new(move |Candidate { text, form }, Conversation { prompt, record, .. }| {
        if takes_free_text && form == Form::Prose {
            return async {
                (Some(Accepted { value: None, text, spans: Vec::new() }), Verdict::default())
            }
            .boxed();
        }
        let shown = || transcript(&config, takes_free_text, &prompt.history, Some(record));
        let judged = checks.judge(&ending, &text, shown, (&name, &record.input));
        judged
            .map(|(value, verdict)| {
                (
                    value.map(|value| Accepted { value: Some(value), text, spans: Vec::new() }),
                    verdict,
                )
            })
            .boxed()
    })
}
