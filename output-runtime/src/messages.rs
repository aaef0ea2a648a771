use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use output_core::without_thinking;

use crate::provider::Message;
use crate::stored::Digest;

/// A list of messages that only grows. It remembers its digests, so each message is hashed once.
#[derive(Debug, Default)]
pub(crate) struct Messages {
    list: Vec<Message>,
    /// Entry `n` stands for messages `0..=n`. They are worked out when a memo first asks.
    digests: Mutex<Vec<Digest>>,
}

impl Messages {
    pub fn extend(&mut self, more: impl IntoIterator<Item = Message>) {
        self.list.extend(more);
    }

    /// The digest of the first `count` messages.
    pub fn digest(&self, count: usize) -> Digest {
        let mut digests = self.digests();
        for message in self.list.iter().take(count).skip(digests.len()) {
            let before = digests.last().copied().unwrap_or_default();
            digests.push(chained(before, message));
        }
        count.checked_sub(1).and_then(|last| digests.get(last).copied()).unwrap_or_default()
    }

    fn digests(&self) -> MutexGuard<'_, Vec<Digest>> {
        self.digests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The digest of a history after one more message. Thinking is no part of what was said.
pub(crate) fn chained(before: Digest, message: &Message) -> Digest {
    match message {
        Message::Assistant(turn) => {
            Digest::of(&(before, without_thinking(&turn.text), &turn.calls))
        }
        _ => Digest::of(&(before, message)),
    }
}

impl From<Vec<Message>> for Messages {
    fn from(list: Vec<Message>) -> Self {
        Self { list, digests: Mutex::default() }
    }
}

impl Clone for Messages {
    fn clone(&self) -> Self {
        Self { list: self.list.clone(), digests: self.digests().clone().into() }
    }
}

impl Deref for Messages {
    type Target = [Message];

    fn deref(&self) -> &[Message] {
        &self.list
    }
}
