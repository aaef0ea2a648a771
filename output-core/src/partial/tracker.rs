use super::walk::Walk;
use super::{Partial, Step};
use crate::answer::{Event, Finder};
use crate::shape::{Kinds, Shape};
use crate::{Issues, Limits, Output, Path};

/// Keeps a [`Partial`] up to date as a reply's text arrives, in time linear in the text.
///
/// It finds the answer as `parse` does, and follows it for as long as it could still pass. Only
/// reading the whole reply accepts it.
pub struct Tracker<T: Output> {
    partial: Option<Partial<T>>,
    text: String,
    finder: Finder,
    walk: Walk,
    /// A doom is held back for as long as another value may yet be the answer.
    doom: Option<Change>,
}

/// What [`Tracker::advance`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The partial value has more in it.
    Grew,
    /// The list item at this path is finished. It is the last in its list's `done`.
    Item(Path),
    /// What was shown turned out to be prose or thinking. The partial value starts again.
    Restarted,
    /// The reply can no longer pass. The partial value stays as it is from here on.
    #[non_exhaustive]
    Doomed {
        /// What is wrong with it so far.
        issues: Issues,
        /// A list has room for more, or several fields are still to come.
        much_remains: bool,
    },
}

impl<T: Output> Default for Tracker<T> {
    fn default() -> Self {
        Self::with(T::SHAPE, T::SHAPE.kinds(), false, Limits::default())
    }
}

impl<T: Output> Tracker<T> {
    pub(crate) fn with(shape: &'static Shape, kinds: Kinds, wrapped: bool, limits: Limits) -> Self {
        let finder = Finder::new(kinds, limits.nesting, false);
        let walk = Walk::new(shape, wrapped, limits);
        Self { partial: None, text: String::new(), finder, walk, doom: None }
    }

    /// Adds text. Then call [`advance`](Self::advance) until it gives `None`.
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Goes on through the text, as far as the end of the next list item.
    pub fn advance(&mut self) -> Option<Change> {
        loop {
            let sink = &mut |step: &mut Step<'_>| step.feed::<T, T::Growth>(&mut self.partial);
            if self.walk.catch_up(self.finder.value(), sink) {
                match self.walk.resume(self.finder.value()) {
                    Some(doom @ Change::Doomed { .. }) => self.doom = Some(doom),
                    change => return change,
                }
            }
            if let Some(doom) = self.doom.take_if(|_| self.finder.is_certain()) {
                return Some(doom);
            }
            match self.finder.next(&self.text) {
                Some(Event::Tokens) => {}
                Some(Event::Restart) => {
                    (self.walk, self.doom) = (self.walk.restarted(), None);
                    if self.partial.take().is_some() {
                        return Some(Change::Restarted);
                    }
                }
                None => return self.walk.take_growth(),
            }
        }
    }

    /// The value so far, once it has begun.
    pub fn partial(&self) -> Option<&Partial<T>> {
        self.partial.as_ref()
    }
}
