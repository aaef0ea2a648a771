use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Record;
use crate::messages::Messages;
use crate::provider::Message;

/// An agent's kept messages. Clones share them, as a roster does with the agents that it gives out.
#[derive(Clone, Debug, Default)]
pub(crate) struct History(Arc<Mutex<Past>>);

/// A history at one moment. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Past {
    pub messages: Arc<Messages>,
    /// The provider's count of the prefix and that many of the messages.
    pub counted: (u64, usize),
    /// The digest of the prefix that the messages were written under.
    pub prefix: String,
    pub version: Version,
}

/// Tells one state of one history from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version(u64);

impl Default for Version {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The history that a reply was written after.
#[derive(Clone, Debug)]
pub(crate) struct Basis {
    pub version: Version,
    /// If it was compacted first: its messages, and what the model saw in their place.
    pub compacted: Option<(Arc<Messages>, Arc<Messages>)>,
}

impl From<Past> for History {
    fn from(past: Past) -> Self {
        Self(Arc::new(Mutex::new(past)))
    }
}

impl History {
    fn lock(&self) -> MutexGuard<'_, Past> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn now(&self) -> Past {
        self.lock().clone()
    }

    /// The history, fit to follow the prefix with this digest.
    pub fn under(&self, prefix: &str) -> Past {
        let mut past = self.lock();
        if past.prefix != prefix {
            *past = Past { prefix: prefix.into(), ..Past::of(past.messages.to_vec()) };
        }
        past.clone()
    }

    pub fn add(&self, messages: impl IntoIterator<Item = Message>) {
        let mut messages = Vec::from_iter(messages);
        mark_moved(&mut messages);
        self.lock().extend(messages);
    }

    pub fn cut(&self, inputs: usize) {
        let mut past = self.lock();
        let starts = past
            .messages
            .iter()
            .enumerate()
            .filter(|(_, message)| matches!(message, Message::User(_)));
        let mut starts = starts.map(|(index, _)| index).chain([past.messages.len()]);
        if let Some(start @ 1..) = starts.nth_back(inputs) {
            *past = Past::of(past.messages[start..].to_vec());
        }
    }

    /// Keeps the exchange of a call that was accepted with this `text`.
    pub fn keep(&self, record: &Record, text: &str, basis: &Basis) {
        let mut past = self.lock();
        let moved = basis.version != past.version;
        if let Some((replaced, shorter)) = &basis.compacted
            && let Some(added_since) = past.messages.strip_prefix(&replaced[..])
        {
            let mut messages = [&shorter[..], added_since].concat();
            mark_moved(&mut messages[shorter.len()..]);
            (past.messages, past.counted) = (Arc::new(messages.into()), (0, 0));
        }
        // Later attempts count what history leaves out: rejected replies and their corrections.
        if let Some(first) = record.attempts.first().filter(|_| !moved) {
            past.counted = (first.usage.input, past.messages.len() + 1);
        }
        past.extend(record.kept(text, moved));
    }
}

impl Past {
    /// A history of messages that were written in some other conversation.
    pub fn of(mut messages: Vec<Message>) -> Self {
        mark_moved(&mut messages);
        Self { messages: Arc::new(messages.into()), ..Self::default() }
    }

    fn extend(&mut self, messages: Vec<Message>) {
        Arc::make_mut(&mut self.messages).extend(messages);
        self.version = Version::default();
    }
}

/// For messages that now follow something other than what their model saw.
pub(super) fn mark_moved(messages: &mut [Message]) {
    for message in messages {
        if let Message::Assistant(turn) = message {
            turn.moved = turn.native.is_some();
        }
    }
}
