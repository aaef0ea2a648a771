use super::step::Action;
use super::{Partial, Step};
use crate::Output;

/// How a `T` appears while it is being written. For a type of your own, use [`Whole`].
pub trait Growth<T> {
    /// What there is of it so far.
    type Partial;

    /// Takes a step for a value that has not appeared yet.
    #[doc(hidden)]
    fn start(step: &mut Step<'_>) -> Option<Self::Partial>;

    /// Takes a step for a value that has.
    #[doc(hidden)]
    fn grow(partial: &mut Self::Partial, step: &mut Step<'_>);
}

/// The [`Growth`] of a value that appears only when it is complete.
#[derive(Debug)]
pub enum Whole {}

impl<T: Output> Growth<T> for Whole {
    type Partial = T;

    fn start(step: &mut Step<'_>) -> Option<T> {
        step.read_whole()
    }

    fn grow(_: &mut T, _: &mut Step<'_>) {}
}

/// The growth of a string.
pub enum Text {}

impl<T> Growth<T> for Text {
    type Partial = String;

    fn start(step: &mut Step<'_>) -> Option<String> {
        if step.begins() { Some(String::new()) } else { step.read_whole() }
    }

    #[inline]
    fn grow(text: &mut String, step: &mut Step<'_>) {
        if let Action::Text(more) = step.action {
            text.push_str(more);
        }
    }
}

/// A list that is still being written.
#[non_exhaustive]
pub struct PartialList<T: Output> {
    /// The finished items. Each has passed its own rules and refines.
    pub done: Vec<T>,
    /// The item after those, once it has begun.
    pub current: Option<Box<Partial<T>>>,
}

impl<T: Output + std::fmt::Debug> std::fmt::Debug for PartialList<T>
where
    Partial<T>: std::fmt::Debug,
{
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(&self.done).entries(&self.current).finish()
    }
}

/// The growth of any list of `T`.
pub struct Items<T>(std::marker::PhantomData<T>);

impl<List, T: Output> Growth<List> for Items<T> {
    type Partial = PartialList<T>;

    fn start(step: &mut Step<'_>) -> Option<Self::Partial> {
        step.begins().then(|| PartialList { done: Vec::new(), current: None })
    }

    fn grow(list: &mut Self::Partial, step: &mut Step<'_>) {
        if step.descend().is_some() {
            step.feed::<T, Boxed<T>>(&mut list.current);
        } else if let Some(item) = step.read_item() {
            list.done.push(item);
            list.current = None;
        }
    }
}

/// The growth of an `Option`.
pub enum Nullable {}

impl<T: Output> Growth<Option<T>> for Nullable {
    type Partial = Option<Partial<T>>;

    fn start(step: &mut Step<'_>) -> Option<Self::Partial> {
        if matches!(step.action, Action::Whole { json: "null", .. }) {
            Some(None)
        } else {
            T::Growth::start(step).map(Some)
        }
    }

    fn grow(partial: &mut Self::Partial, step: &mut Step<'_>) {
        if let Some(partial) = partial {
            T::Growth::grow(partial, step);
        }
    }
}

/// The growth of any pointer to a `T`.
pub struct Boxed<T>(std::marker::PhantomData<T>);

impl<Pointer, T: Output> Growth<Pointer> for Boxed<T> {
    type Partial = Box<Partial<T>>;

    fn start(step: &mut Step<'_>) -> Option<Self::Partial> {
        T::Growth::start(step).map(Box::new)
    }

    fn grow(partial: &mut Self::Partial, step: &mut Step<'_>) {
        T::Growth::grow(partial, step);
    }
}
