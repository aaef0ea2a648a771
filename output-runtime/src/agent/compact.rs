//! Replaces an agent's older history with a summary that the agent itself writes.

use std::sync::Arc;

use output_core::{Format, Kind};
use output_derive::Output;

use super::history::{Past, mark_moved};
use super::judge::transcript;
use super::{Agent, Ending, Prefix, prompts};
use crate::provider::{Content, Message};
use crate::{Error, ErrorKind, Record, urls};

/// Room for the request for a summary, which has to fit under the threshold too.
const REQUEST_TOKENS: u64 = 100;
/// The newest messages stay as they are, up to this share of the threshold.
const RECENT_SHARE: u64 = 5;
/// An image costs about as much as this much text.
const IMAGE_BYTES: usize = 4000;

#[derive(Output)]
#[output(crate = output_core, name = "compact")]
#[describe("Replaces the conversation so far with a summary. Call it only when you are asked to.")]
pub(super) struct Summary {
    #[output(trim, len = 1..)]
    summary: String,
}

/// Any attempt at a summary, and the shorter history if it worked.
#[derive(Default)]
pub(super) struct Compaction {
    pub record: Option<Record>,
    /// A failure that is no fault of the summary's, such as a damaged recording.
    pub mistake: Option<Error>,
    pub messages: Option<Arc<Vec<Message>>>,
}

impl<T, K: Kind> Agent<T, K> {
    /// Compacts `past` if this input and its reply could take it over the threshold.
    pub(super) async fn compact(
        &self,
        prefix: &Prefix,
        past: &Past,
        input: &Content,
        key: Option<&str>,
    ) -> Option<Compaction> {
        let (threshold, format) = self.config.options.compact_at.zip(prefix.summary.clone())?;
        let latest_reply =
            past.messages.iter().rev().take_while(|message| !matches!(message, Message::User(_)));
        let coming = tokens(input.text.len()) + size(latest_reply) + REQUEST_TOKENS;
        let threshold = past.as_estimated(threshold, prefix);
        if tokens(prefix.bytes()) + size(past.messages.iter()) + coming < threshold {
            return None;
        }
        let (older, recent) =
            past.messages.split_at(recent_start(&past.messages, threshold / RECENT_SHARE));
        // If the prefix is what fills the threshold, a summary on every turn would gain nothing.
        let replaced =
            Some(size(older)).filter(|&replaced| replaced > threshold / (2 * RECENT_SHARE))?;
        let is_shorter = move |written: &Summary| match tokens(written.summary.len()) < replaced {
            true => Ok(()),
            false => Err("the summary is too long; shorten it"),
        };
        // What a summary says will count as shown, so it must not bring in a URL of its own.
        let shown = transcript(&self.config, self.free_text.is_some(), &past.messages, "", &[]);
        let invents_nothing = |written: &Summary| urls::unseen_urls(&written.summary, &shown);
        let writer = self.summary_writer(format, past);
        let request = prompts::summarize(threshold / (2 * RECENT_SHARE));
        let call = writer.ask(request).refine(is_shorter).refine(invents_nothing);
        Some(match call.inside(key, "compact").await {
            Ok(reply) => {
                let mut messages =
                    [&[Message::user(prompts::summary(&reply.data.summary))], recent].concat();
                mark_moved(&mut messages);
                Compaction {
                    record: Some(reply.record),
                    mistake: None,
                    messages: Some(messages.into()),
                }
            }
            Err(error) => {
                tracing::warn!(kind = ?error.kind(), "compaction failed, so the whole history is sent");
                let record = error.record().cloned();
                Compaction {
                    record,
                    mistake: Some(error).filter(|error| error.kind() == ErrorKind::Setup),
                    messages: None,
                }
            }
        })
    }

    /// This agent with the same prefix, ending on its `compact` tool.
    fn summary_writer(&self, format: Format<Summary>, past: &Past) -> Agent<Summary> {
        let (mut config, prefix) = (self.config.clone(), self.prefix.clone());
        let options = &mut Arc::make_mut(&mut config).options;
        // Each try reads the whole history, and the next `send` will try again.
        options.retries = options.retries.min(1);
        // That limit is for the agent's own replies, which may be much shorter than a summary.
        options.settings.max_tokens = None;
        Agent {
            config,
            prefix,
            ending: Ending::Terminal(format),
            free_text: None,
            history: past.clone().into(),
        }
    }
}

impl Past {
    /// `real` tokens in the units of our estimate, which the provider's last count may have shown to be low.
    fn as_estimated(&self, real: u64, prefix: &Prefix) -> u64 {
        let (counted, messages) = self.counted;
        let estimated = tokens(prefix.bytes()) + size(self.messages.iter().take(messages));
        real.saturating_mul(estimated).checked_div(counted).unwrap_or(real).min(real)
    }
}

/// Where the recent messages start. That is always at an input, so no call is parted from its result.
fn recent_start(messages: &[Message], room: u64) -> usize {
    let mut used = 0;
    let fitting = messages.iter().enumerate().rev().take_while(|(_, message)| {
        used += size([*message]);
        used <= room
    });
    fitting
        .filter(|(_, message)| matches!(message, Message::User(_)))
        .last()
        .map_or(messages.len(), |(index, _)| index)
}

pub(super) fn tokens(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

pub(super) fn size<'a>(messages: impl IntoIterator<Item = &'a Message>) -> u64 {
    let bytes = |message: &Message| match message {
        Message::User(turn) => turn.text.len() + turn.images.len() * IMAGE_BYTES,
        Message::Assistant(turn) => {
            turn.text.len()
                + turn
                    .calls
                    .iter()
                    .map(|call| call.name.len() + call.arguments.len())
                    .sum::<usize>()
        }
        Message::Results(results) => results.iter().map(|result| result.content.len()).sum(),
    };
    // A template spends a few tokens on each message.
    messages.into_iter().map(|message| tokens(bytes(message)) + 4).sum()
}
