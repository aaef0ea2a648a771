//! How a pool or a stream follows a call from outside the loop.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use output_core::Issues;

use crate::provider::{Event, ToolCall, ToolResult};

#[derive(Default)]
pub(crate) struct Watch {
    /// Set once the provider has begun a reply.
    pub begun: Option<Arc<AtomicBool>>,
    pub feed: Option<Arc<Feed>>,
}

#[derive(Default)]
pub(crate) struct Feed(Mutex<News>);

#[derive(Default)]
pub(crate) struct News {
    pub queue: VecDeque<Happening>,
    /// From the stream: the attempt can't pass, and is not worth finishing.
    pub doomed: Option<Issues>,
}

pub(crate) enum Happening {
    Provider(Event),
    Running(ToolCall),
    Ran(ToolResult),
    Rejected(Issues),
}

impl Feed {
    pub fn news(&self) -> MutexGuard<'_, News> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch {
    pub fn tell<I: IntoIterator<Item = Happening>>(&self, happenings: impl FnOnce() -> I) {
        if let Some(feed) = &self.feed {
            feed.news().queue.extend(happenings());
        }
    }

    /// Lets a stream see the event before the reply goes on. Returns the issues of an attempt that
    /// was found doomed, if this event shows that it is still going.
    pub async fn show(&self, event: &Event) -> Option<Issues> {
        self.begun.iter().for_each(|begun| begun.store(true, Ordering::Relaxed));
        let feed = self.feed.as_ref()?;
        {
            let mut news = feed.news();
            if let Some(issues) = news
                .doomed
                .take()
                .filter(|_| matches!(event, Event::Text(_) | Event::Arguments { .. }))
            {
                return Some(issues);
            }
            news.queue.push_back(Happening::Provider(event.clone()));
        }
        // No wake-up is needed: the stream polls again as soon as it has emptied the queue.
        poll_fn(|_| if feed.news().queue.is_empty() { Poll::Ready(None) } else { Poll::Pending })
            .await
    }
}
