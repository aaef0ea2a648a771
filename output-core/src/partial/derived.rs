//! What a derived partial type calls.

#![allow(missing_docs, reason = "reachable only through `__private`")]

use std::fmt;
use std::marker::PhantomData;

use super::{Partial, Step};
use crate::Part;

/// `IS_PART` is the inherent one if `T` is a [`Part`], and that of [`NotPart`] if not.
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: Part> Probe<T> {
    pub const IS_PART: bool = true;
}

pub trait NotPart {
    const IS_PART: bool = false;
}

impl<T: ?Sized> NotPart for Probe<T> {}

/// Says whether all of a type's fields can be read. If not, its reader has the one error that says
/// so, and its partial gets fields that can't add more.
pub struct Readable<const ALL: bool>;

pub trait Shows<T: ?Sized> {
    type Partial;

    fn feed(slot: &mut Option<Self::Partial>, step: &mut Step<'_>);
}

impl<T: Part> Shows<T> for Readable<true> {
    type Partial = Partial<T>;

    #[inline]
    fn feed(slot: &mut Option<Self::Partial>, step: &mut Step<'_>) {
        step.feed::<T, T::Growth>(slot);
    }
}

impl<T: ?Sized> Shows<T> for Readable<false> {
    type Partial = ();

    fn feed(_: &mut Option<()>, _: &mut Step<'_>) {}
}

/// A field of a partial. Its inherent `show` is found if it is `Debug`, and that of [`Opaque`] if not.
pub struct Show<'a, T>(pub &'a T);

impl<'a, T: fmt::Debug> Show<'a, T> {
    pub fn show(self) -> &'a dyn fmt::Debug {
        self.0
    }
}

pub trait Opaque: Sized {
    fn show(self) -> &'static dyn fmt::Debug {
        &..
    }
}

impl<T> Opaque for Show<'_, T> {}

pub fn debug(
    out: &mut fmt::Formatter<'_>,
    name: &str,
    fields: &[(&str, &dyn fmt::Debug)],
) -> fmt::Result {
    fields
        .iter()
        .fold(&mut out.debug_struct(name), |out, (label, value)| out.field(label, value))
        .finish()
}
