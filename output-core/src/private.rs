//! What the derive's expansions call. Not public API.

use std::marker::PhantomData;

pub use crate::impls::{Coerces, HasItems, HasLen, HasRange, IsList, IsString};
pub use crate::output::{Capture, KindOf};
pub use crate::read::Start;
pub use crate::shape::{
    Enum, Field, Layout, Len, Limit, Named, Pattern, Range, Rules, Shape, Struct, Variant,
};
pub use crate::{Captured, Issues, Output, Part, Plain, Reader, Uncaptured, Verdict};
pub use core::any::type_name;
pub use core::convert::{From, TryFrom};
pub use core::default::Default;
pub use core::option::Option::{self, None, Some};
pub use core::primitive::{bool, f64, i128, usize};
pub use std::string::String;

/// Every use of a field's type goes through this trait, so that a bad type gives one error.
pub trait Slot: Sized {
    fn shape() -> &'static Shape;
    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self>;
}

impl<T: Output<Kind: Uncaptured>> Slot for T {
    fn shape() -> &'static Shape {
        T::SHAPE
    }

    #[inline(always)]
    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self> {
        T::read(reader, rules)
    }
}

/// Gives a closure's parameter its type.
pub fn call<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
    function(argument)
}

/// The verdict of a refine that returns `bool`.
#[inline]
pub fn require(passed: bool, message: &str) -> Issues {
    if passed { Issues::new() } else { message.into() }
}

/// Builds the rules for a `T`, and lets through only those that fit it.
pub struct RulesFor<T: ?Sized>(pub Rules, PhantomData<fn(&T)>);

/// The rules for what a transform takes.
pub const fn input_of<A, R>(_: &impl FnOnce(A) -> R) -> RulesFor<A> {
    RulesFor::NEW
}

pub fn shape_of<T: Slot>(_: RulesFor<T>) -> &'static Shape {
    T::shape()
}

pub fn transform<A: Slot, R>(
    reader: &mut Reader<'_>,
    rules: &Rules,
    function: impl FnOnce(A) -> R,
) -> Option<R> {
    A::read(reader, rules).map(function)
}

impl<T: ?Sized> RulesFor<T> {
    pub const NEW: Self = Self(Rules::NONE, PhantomData);

    pub const fn len(mut self, min: usize, max: usize, exclusive: bool) -> Self
    where
        T: HasLen,
    {
        assert!(
            min < max || (min == max && !exclusive),
            "this `len` is empty: put the smaller bound first"
        );
        self.0.len = Len { min, max: max - exclusive as usize };
        self
    }

    pub const fn range(mut self, range: Range) -> Self
    where
        T: HasRange,
    {
        if let Some(defect) = range.defect(T::NUMBER) {
            panic!("{}", defect);
        }
        self.0.range = Some(range);
        self
    }

    pub const fn pattern(mut self, pattern: fn() -> &'static Pattern) -> Self
    where
        T: IsString,
    {
        self.0.pattern = Some(pattern);
        self
    }

    pub const fn trim(mut self) -> Self
    where
        T: IsString,
    {
        self.0.trim = true;
        self
    }

    pub const fn coerce(mut self) -> Self
    where
        T: Coerces,
    {
        self.0.coerce = true;
        self
    }

    pub const fn unique(mut self) -> Self
    where
        T: IsList,
    {
        self.0.unique = true;
        self
    }

    pub const fn item(self) -> RulesFor<T::Item>
    where
        T: HasItems,
    {
        RulesFor::NEW
    }

    pub const fn each(mut self, rules: &'static Rules) -> Self {
        self.0.each = Some(rules);
        self
    }
}
