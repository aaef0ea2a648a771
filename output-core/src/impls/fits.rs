//! Which rule fits which type. A misplaced rule fails to compile with one of these messages.
//!
//! The derive requires one of these traits by naming its const.

#![allow(missing_docs, reason = "reachable only through `__private`")]

use std::marker::PhantomData;

use crate::shape::{Limit, Ordered, Shape};

#[diagnostic::on_unimplemented(
    message = "`len` does not fit `{Self}`",
    label = "`len` is for strings, lists, sets and maps",
    note = "to bound a number, use `range`; for a newtype, put the rule on the field inside it"
)]
pub trait HasLen {
    const LEN: bool = true;
}

#[diagnostic::on_unimplemented(
    message = "`range` does not fit `{Self}`",
    label = "`range` is for numbers, dates and times",
    note = "to bound a length, use `len`; for the items of a list, `each(range = ...)`; for a newtype, put the rule on the field inside it"
)]
pub trait HasRange {
    /// The type inside any `Option` or pointer. `f64` stands for every primitive number.
    type Value;
    const RANGE: Ranged<Self::Value>;
}

/// The shape of a `V` that a `range` is on.
pub struct Ranged<V>(pub &'static Shape, pub(super) PhantomData<V>);

impl<V> Ranged<V> {
    pub const fn caster<B: BoundOf<V>>(self, _: &B) -> B::Caster {
        B::CASTER
    }
}

/// A type whose consts can bound a `V`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` can't be a bound of this field's `range`",
    label = "give a number for a number, or else a const of the field's own type"
)]
pub trait BoundOf<V> {
    /// Its `cast` gives the parts of a [`Limit`]. That is no trait method, since it must be `const`.
    type Caster;
    const CASTER: Self::Caster;
}

#[diagnostic::do_not_recommend]
impl<B: Number> BoundOf<f64> for B {
    type Caster = Primitive;
    const CASTER: Primitive = Primitive;
}

/// The caster of every primitive number.
pub struct Primitive;

impl Primitive {
    pub const fn cast<B: Copy>(self, bound: &B) -> (B, Option<&'static dyn Ordered>) {
        (*bound, None)
    }
}

#[diagnostic::on_unimplemented(
    message = "this rule does not fit `{Self}`",
    label = "`pattern` and `trim` are for strings",
    note = "for the items of a list, use `each(...)`; for a newtype, put the rule on the field inside it"
)]
pub trait IsString {
    const STRING: bool = true;
}

#[diagnostic::on_unimplemented(
    message = "`unique` does not fit `{Self}`",
    label = "`unique` is for lists",
    note = "move it to the field that holds the list"
)]
pub trait IsList {
    const LIST: bool = true;
}

#[diagnostic::on_unimplemented(
    message = "`each` does not fit `{Self}`",
    label = "`each` is for lists, sets and maps",
    note = "write the rules without `each(...)` to apply them to the value itself"
)]
pub trait HasItems {
    type Item;
}

#[diagnostic::on_unimplemented(
    message = "`coerce` does not fit `{Self}`",
    label = "`coerce` is for numbers, bools and strings",
    note = "for the items of a list, use `each(coerce)`"
)]
pub trait Coerces {
    const COERCES: bool = true;
}

// A transform that takes `&str` is refused for that, and not again for each of its rules.
#[diagnostic::do_not_recommend]
impl HasLen for &str {}
#[diagnostic::do_not_recommend]
impl IsString for &str {}

/// A primitive integer or float, for [`Format::range`](crate::Format::range).
pub trait Number: super::Part + crate::Output<Kind = crate::Plain> + Copy + 'static {
    #[doc(hidden)]
    fn limit(self) -> Limit;
}
