//! Reading a reply in a format.

use std::cell::Cell;

use super::{Format, Outline};
use crate::answer::Expected;
use crate::read::{read_reply, read_so_far};
use crate::shape::{Kinds, Shape, WRAPPER};
use crate::{Issues, Kind, Output, Path, Reader, Repair, Segment, Tracker};

impl<T, K: Kind> Format<T, K> {
    /// Reads a reply and runs every check but async refines.
    ///
    /// # Errors
    /// Every issue in the reply, each with its path.
    pub fn parse(&self, reply: &str) -> Result<T, Issues> {
        self.read(reply, &|_| Issues::new()).value
    }

    /// Like [`parse`](Self::parse), with one more refine, and with the repairs that were made.
    #[doc(hidden)]
    pub fn read(&self, reply: &str, refine: &dyn Fn(&T) -> Issues) -> Reading<T> {
        let Outline { shape, limits, .. } = self.outline;
        let came_wrapped = Cell::new(false);
        let read = |reader: &mut Reader<'_>| self.outline.read(reader, &*self.read, &came_wrapped);
        let mut repairs = Vec::new();
        let value =
            read_reply(reply, limits, &|| self.outline.expected(), &read, Some(&mut repairs));
        let spelling = Spelling { shape, wrapped: came_wrapped.get() };
        let value = value.and_then(|value| {
            let issues = self.refines.iter().flat_map(|own| own(&value)).chain(refine(&value));
            spelling.of(issues.collect()).into_result().map(|()| value)
        });
        Reading { value, repairs, spelling }
    }

    /// Turns Rust's field names into the keys of a reply that has no wrapper.
    #[doc(hidden)]
    pub fn spelling(&self) -> Spelling {
        Spelling { shape: self.outline.shape, wrapped: false }
    }

    /// Follows a reply in this format while it is being written.
    #[doc(hidden)]
    pub fn tracker(&self) -> Tracker<T>
    where
        T: Output,
    {
        let Outline { shape, wrapped, limits, .. } = self.outline;
        Tracker::with(shape, self.outline.reply_kinds(), wrapped, limits)
    }
}

impl Outline {
    /// The issues in strict JSON that may stop short. No refine sees a value that is unfinished.
    pub(crate) fn issues_so_far(&self, json: &str) -> Issues {
        read_so_far(json, self.limits, &|reader| self.read(reader, &*self.check, &Cell::new(false)))
    }

    /// Reads the value in the form that the model was asked for.
    fn read<T>(
        &self,
        reader: &mut Reader<'_>,
        read: &dyn Fn(&mut Reader<'_>) -> Option<T>,
        came_wrapped: &Cell<bool>,
    ) -> Option<T> {
        reader.asked_for_pairs = self.has_pairs;
        came_wrapped.set(self.wrapped && reader.is_at_wrapper(self.kinds));
        if came_wrapped.get() { reader.wrapped(self.kinds, read) } else { read(reader) }
    }

    fn reply_kinds(&self) -> Kinds {
        if self.wrapped { self.kinds | Kinds::OBJECT } else { self.kinds }
    }

    pub(crate) fn expected(&self) -> Expected {
        Expected::new(self.reply_kinds(), &|| self.schema.as_value().clone())
    }
}

/// The outcome of [`Format::read`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading<T> {
    /// The value that passed every check, or every issue.
    pub value: Result<T, Issues>,
    /// What the reader put right on the way.
    pub repairs: Vec<Repair>,
    /// For the issues that are found later.
    pub spelling: Spelling,
}

/// Turns a refine's paths into those that the model wrote.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    shape: &'static Shape,
    wrapped: bool,
}

impl Spelling {
    /// The issues, respelled.
    pub fn of(self, mut issues: Issues) -> Issues {
        issues
            .list
            .iter_mut()
            .for_each(|issue| issue.path = self.path(std::mem::take(&mut issue.path)));
        issues
    }

    /// The path, respelled.
    pub fn path(self, mut path: Path) -> Path {
        path.respell(self.shape);
        if self.wrapped {
            path.prepend(&[Segment::Key(WRAPPER.into())]);
        }
        path
    }
}
