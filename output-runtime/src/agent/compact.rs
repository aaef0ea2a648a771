//! Replaces an agent's older history with a summary that the agent itself writes.

use std::sync::Arc;
use std::time::Duration;

use output_core::{Format, Transcript};
use tracing::Instrument;

use super::history::{Past, mark_moved};
use super::plan::Summary;
use super::run::Unstarted;
use super::transcript::transcript;
use super::{Agent, Checks, Ending, Question, Run};
use crate::conversation::{prompts, size};
use crate::driver::{Name, Subject};
use crate::error::Cause;
use crate::messages::Messages;
use crate::provider::Message;
use crate::{Budget, Error, ErrorKind, Record, urls};

/// Room for the request for a summary, which has to fit under the threshold too.
const REQUEST_TOKENS: u64 = 100;
/// The newest messages stay as they are, up to this share of the threshold. A summary gets half of that.
const RECENT_SHARE: u64 = 5;
/// A history that is too long for one request is read in pieces of this share of the threshold.
const PIECE_SHARE: u64 = 3;

impl<T, R> Agent<T, R> {
    /// Compacts the history if this input and its reply could take it over the threshold.
    ///
    /// A summary that fails costs only itself, unless the call would fail for the same cause.
    pub(super) async fn compact(
        &self,
        threshold: u64,
        unstarted: &mut Unstarted,
        question: &Question<'_, T>,
    ) -> Result<(), Cause> {
        let Unstarted { plan, past, span, .. } = &*unstarted;
        let (Some(format), messages) = (&plan.summary, &past.messages) else { return Ok(()) };
        let mut writer = Writer::new(self, unstarted, format, &question.name, threshold);
        // Estimates vary with the library's wording, so what a memo has recorded wins over them.
        let is_recorded =
            |history: &_| self.model().knows(|| self.identity(plan, history, question));
        let room = as_estimated(threshold, past, plan.prefix.tokens());
        let start = recent_start(messages, room / RECENT_SHARE);
        let latest_reply = messages.iter().rev().take_while(|message| !is_input(message));
        let coming =
            size::of_content(&question.input) + size::of_messages(latest_reply) + REQUEST_TOKENS;
        let (total, replaced) =
            (size::of_messages(&messages[..]), size::of_messages(&messages[..start]));
        // If the prefix is what fills the threshold, a summary on every turn would gain nothing.
        let is_due =
            plan.prefix.tokens() + total + coming >= room && replaced > room / (2 * RECENT_SHARE);
        if !(is_due || writer.is_recorded(messages)) || is_recorded(messages) {
            return Ok(());
        }

        writer.shown = transcript(&self.config, self.free_text.is_some(), messages, None);
        let (most, is_oversize) =
            (if is_due { replaced } else { total }, plan.prefix.tokens() + total > room);
        let written = writer.write(past, most, is_oversize).instrument(span.clone()).await;
        let compacted = written.as_ref().ok().map(|summary| {
            let shorten = |start: usize| {
                let mut shorter = [&[summary_message(summary)], &messages[start..]].concat();
                mark_moved(&mut shorter);
                Arc::new(Messages::from(shorter))
            };
            let starts = (recent_start(messages, room)..=messages.len())
                .filter(|&at| messages.get(at).is_none_or(is_input));
            let others = starts.filter(|_| writer.was_replayed()).map(shorten);
            let planned = shorten(start);
            [planned.clone()].into_iter().chain(others).find(is_recorded).unwrap_or(planned)
        });
        (unstarted.record.compaction, unstarted.compacted) =
            (writer.record.map(Box::new), compacted);
        match written {
            Err(error) if matches!(error.kind(), ErrorKind::Setup | ErrorKind::Storage) => {
                Err(error.cause().clone())
            }
            Err(error) => {
                tracing::warn!(kind = ?error.kind(), "compaction failed, so the whole history is sent");
                Ok(())
            }
            Ok(_) => Ok(()),
        }
    }
}

/// The same agent, ending on its `compact` tool.
struct Writer {
    agent: Agent<Summary>,
    name: Name,
    threshold: u64,
    shown: Transcript,
    /// When compaction must end, so that half of the call's time is left for its reply.
    time: Option<(tokio::time::Instant, Duration)>,
    /// The attempts of all its calls.
    record: Option<Record>,
}

impl Writer {
    fn new<T, R>(
        of: &Agent<T, R>,
        unstarted: &Unstarted,
        format: &Format<Summary>,
        name: &Name,
        threshold: u64,
    ) -> Self {
        let agent = Agent {
            config: of.config.clone(),
            plan: Ok(unstarted.plan.for_summary(format).into()),
            ending: Ending::Terminal(format.clone()).into(),
            capture: Arc::new(std::convert::identity),
            free_text: None,
            history: Default::default(),
        };
        let time = of.config.options.budget.time.map(|time| (unstarted.started, time / 2));
        Self {
            agent,
            name: name.clone(),
            threshold,
            shown: Transcript::default(),
            time,
            record: None,
        }
    }

    /// A summary of fewer than `most` tokens. An oversize history may have to be read in pieces.
    async fn write(&mut self, past: &Past, most: u64, is_oversize: bool) -> Result<String, Error> {
        let piece_tokens = self.threshold / PIECE_SHARE;
        let pieces = if is_oversize { pieces(&past.messages, piece_tokens) } else { Vec::new() };
        if !pieces
            .first()
            .is_some_and(|first| self.is_recorded(&Arc::new(vec![first.clone()].into())))
        {
            let may_be_too_long =
                |error: &Error| matches!(error.kind(), ErrorKind::Provider | ErrorKind::CutOff);
            match self.ask(past.clone(), most).await {
                Err(error) if is_oversize && may_be_too_long(&error) => {}
                whole => return whole,
            }
        }
        let mut summary = None;
        for piece in pieces {
            let messages =
                Vec::from_iter(summary.as_deref().map(summary_message).into_iter().chain([piece]));
            summary = Some(self.ask(Past::of(messages), piece_tokens).await?);
        }
        Ok(summary.unwrap_or_default())
    }

    async fn ask(&mut self, past: Past, most: u64) -> Result<String, Error> {
        let mut agent = Agent { history: past.into(), ..self.agent.handle() };
        let options = &mut Arc::make_mut(&mut agent.config).options;
        // Each try reads the whole history, and the next `send` will try again.
        options.retries = options.retries.min(1);
        let time = self.time.map(|(started, time)| time.saturating_sub(started.elapsed()));
        options.budget = Budget { turns: Some(2), tokens: None, time };
        // That limit is for the agent's own replies, which may be much shorter than a summary.
        options.settings.max_tokens = None;
        let mut question = self.question();
        question.checks.refine(|written: &Summary| {
            match size::of_bytes(written.summary.len()) < most {
                true => Ok(()),
                false => Err("the summary is too long; shorten it"),
            }
        });
        // What a summary says will count as shown, so it must not bring in a URL of its own.
        question
            .checks
            .refine(|written: &Summary| urls::unseen_urls(&written.summary, &self.shown));
        let outcome = async { Run::start(agent, question)?.finish().await }.await;
        if let Some(new) = outcome.as_ref().map_or_else(Error::record, |reply| Some(&reply.record))
        {
            let earlier = self.record.take();
            let record = self.record.insert(new.clone());
            record.unfinished =
                record.unfinished + earlier.iter().map(|earlier| earlier.unfinished).sum();
            record.attempts.splice(..0, earlier.into_iter().flat_map(|earlier| earlier.attempts));
        }
        Ok(outcome?.data.summary)
    }

    fn question<'r>(&self) -> Question<'r, Summary> {
        let request = prompts::summarize(self.threshold / (2 * RECENT_SHARE));
        Question::new(request.into(), Checks::default()).inside(
            &self.name,
            "compact",
            Subject::Summary,
        )
    }

    fn is_recorded(&self, history: &Arc<Messages>) -> bool {
        let Self { agent, .. } = self;
        agent.plan.as_ref().is_ok_and(|plan| {
            agent.model().knows(|| agent.identity(plan, history, &self.question()))
        })
    }

    fn was_replayed(&self) -> bool {
        self.record.iter().flat_map(|record| &record.attempts).all(|attempt| attempt.replayed)
    }
}

fn summary_message(summary: &str) -> Message {
    Message::user([prompts::SUMMARY_LEAD, summary].concat())
}

fn is_input(message: &Message) -> bool {
    matches!(message, Message::User(_))
}

/// `real` tokens in the units of our estimate, which the provider's last count may have shown to be low.
fn as_estimated(real: u64, past: &Past, prefix_tokens: u64) -> u64 {
    let (counted, messages) = past.counted;
    let estimated = prefix_tokens + size::of_messages(past.messages.iter().take(messages));
    real.saturating_mul(estimated).checked_div(counted).unwrap_or(real).min(real)
}

/// Where the recent messages start. That is always at an input, so no call is parted from its result.
fn recent_start(messages: &[Message], room: u64) -> usize {
    let mut used = 0;
    let fitting = messages.iter().enumerate().rev().take_while(|(_, message)| {
        used += size::of_messages([*message]);
        used <= room
    });
    fitting
        .filter(|(_, message)| is_input(message))
        .last()
        .map_or(messages.len(), |(index, _)| index)
}

/// The conversation as plain text, which can be cut anywhere, in messages of about this many tokens.
fn pieces(messages: &[Message], tokens: u64) -> Vec<Message> {
    let text: String = messages.iter().map(prompts::retold).collect();
    let bytes = usize::try_from(tokens.max(REQUEST_TOKENS))
        .unwrap_or(usize::MAX)
        .saturating_mul(size::BYTES_PER_TOKEN);
    let (mut pieces, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let fitting = &rest[..rest.floor_char_boundary(bytes)];
        let line_end = fitting.rfind('\n').filter(|&end| end > bytes / 2);
        let piece;
        (piece, rest) = rest.split_at(line_end.map_or(fitting.len(), |end| end + 1));
        pieces.push(Message::user(piece));
    }
    pieces
}
