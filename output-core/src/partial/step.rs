use std::cell::Cell;

use super::Growth;
use crate::read::read_json;
use crate::shape::{Field, Rules, Shape};
use crate::{Issues, Limits, Output, Reader};

/// One change, on its way down to the part of a partial value that it is for.
pub struct Step<'s> {
    /// The indices of the fields that are still to be entered. A list's current item is 0.
    pub(super) route: &'s [usize],
    pub(super) action: Action<'s>,
    pub(super) limits: Limits,
    /// Set in reply to `Begin`, by a value that is shown as it is written and not only when whole.
    pub(super) grows: bool,
    /// The step gave a value to a slot that was empty.
    pub(super) appeared: bool,
    pub(super) issues: Option<Issues>,
}

#[derive(Clone, Copy)]
pub(super) enum Action<'s> {
    /// A string, list or object starts, of the kind that the value's shape has.
    Begin,
    /// More of a string.
    Text(&'s str),
    /// An enum's tag is whole, and names this variant.
    Variant(usize),
    /// A value that did not grow is complete.
    Whole { json: &'s str, rules: &'s Rules, field: &'static Field },
    /// The list's current item is complete.
    Item { json: &'s str, rules: &'s Rules },
    /// The object that holds this flattened field is complete.
    Flattened { json: &'s str, object: &'static Shape, index: usize },
}

#[doc(hidden)]
impl Step<'_> {
    /// Returns true if the value starts here, and notes that it will take steps as it is written.
    #[inline]
    pub fn begins(&mut self) -> bool {
        self.grows = self.route.is_empty() && matches!(self.action, Action::Begin);
        self.grows
    }

    /// The variant of an enum that has not appeared yet, once its tag is whole.
    pub fn variant(&mut self) -> Option<usize> {
        self.begins();
        if let Action::Variant(index) = self.action { Some(index) } else { None }
    }

    /// The index of the field of a struct or variant that the step is for.
    #[inline]
    pub fn field(&mut self) -> Option<usize> {
        self.begins();
        self.descend()
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Option<usize> {
        self.route.split_off_first().copied()
    }

    /// Passes the step on to a field.
    #[inline]
    pub fn feed<T, G: Growth<T>>(&mut self, slot: &mut Option<G::Partial>) {
        match slot {
            Some(partial) => G::grow(partial, self),
            None => self.fill(slot, G::start),
        }
    }

    /// Like `feed`, for a field with a transform, a `catch` or `flatten`. `read` is as in `Output::read`.
    pub fn feed_whole<T>(
        &mut self,
        slot: &mut Option<T>,
        read: impl Fn(&mut Reader<'_>, &'static Field) -> Option<T>,
    ) {
        match self.action {
            _ if slot.is_some() => {}
            Action::Whole { json, field, .. } => {
                self.fill(slot, |step| step.read(json, &|reader| read(reader, field)))
            }
            Action::Flattened { json, object, index } => {
                let value = Cell::new(None);
                let only_this = |reader: &mut Reader<'_>| {
                    reader.fields(object, &mut |reader, visited, field| match visited == index {
                        true => value.set(read(reader, field)),
                        false => reader.pass_over(field),
                    });
                    Some(())
                };
                // Its siblings went unread, so only its own outcome counts.
                let _ = read_json(json, self.limits, &only_this);
                self.fill(slot, |_| value.take());
            }
            _ => {}
        }
    }

    fn fill<P>(&mut self, slot: &mut Option<P>, start: impl FnOnce(&mut Self) -> Option<P>) {
        *slot = start(self);
        self.appeared |= slot.is_some();
    }

    pub(super) fn read_whole<T: Output>(&mut self) -> Option<T> {
        let Action::Whole { json, rules, .. } = self.action else { return None };
        self.read(json, &|reader| T::read(reader, rules))
    }

    pub(super) fn read_item<T: Output>(&mut self) -> Option<T> {
        let Action::Item { json, rules } = self.action else { return None };
        self.read(json, &|reader| T::read(reader, rules))
    }

    fn read<T>(&mut self, json: &str, read: &dyn Fn(&mut Reader<'_>) -> Option<T>) -> Option<T> {
        read_json(json, self.limits, read).map_err(|issues| self.issues = Some(issues)).ok()
    }
}
