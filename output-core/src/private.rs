//! What the derive's expansions and this workspace's tests call. Not public API.

use std::fmt::Display;
pub use std::marker::PhantomData;

pub use crate::defaults::{Checked, all_passed, fields_of, holds_derived, passed};
#[cfg(feature = "jsonschema")]
pub use crate::foreign::Foreign;
pub use crate::impls::{Coerces, HasItems, HasLen, HasRange, IsList, IsString, Ranged};
pub use crate::output::{Capture, KindOf};
pub use crate::partial::derived::*;
pub use crate::partial::{Growth, Step, Whole};
pub use crate::read::Start;
pub use crate::shape::{
    Enum, Field, Layout, Len, Limit, Named, Pattern, Place, Placed, Range, Rules, Shape, Struct,
    Variant, placed,
};
pub use crate::thinking::{ThinkingFilter, without_thinking};
pub use crate::transcript::AsyncRefine;
pub use crate::{
    Allowance, Captured, Issues, Output, Part, Placement, Plain, Reader, Uncaptured, Verdict,
};
pub use core::any::type_name;
pub use core::convert::{From, TryFrom};
pub use core::default::Default;
pub use core::option::Option::{self, None, Some};
pub use core::primitive::{bool, f64, i128, usize};
pub use std::string::String;
pub use std::{fmt, slice};
pub use std::{vec, vec::Vec};

/// Every use of a field's type goes through this trait, so that a bad type gives one error.
#[diagnostic::on_unimplemented(
    message = "a model can't write a `{Self}` here",
    label = "not an `Output`, or one with a `#[capture]`",
    note = "for a type of your own, add `#[derive(Output)]`; for a reference, use the owned type",
    note = "for a type from chrono, indexmap, jiff, rust_decimal, url or uuid, turn on the feature of that name",
    note = "for any other, ask for a `String` and convert it: `#[output(try_transform = f)]` with `fn f(text: String) -> Result<_, _>`",
    note = "a type with `#[capture]` is a terminal only: move the capture to the outermost type"
)]
pub trait FieldType: Sized {
    fn shape() -> &'static Shape;
    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self>;
    fn check_default(value: &Self, fields: &[Field], index: usize) -> Checked;

    /// Every type with such a field shares this code, which shortens a debug build.
    #[inline]
    fn fill(slot: &mut Option<Self>, reader: &mut Reader<'_>, field: &Field) {
        *slot = Self::read(reader, field.rules);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Part> FieldType for T {
    fn shape() -> &'static Shape {
        T::SHAPE
    }

    #[inline(always)]
    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self> {
        T::read(reader, rules)
    }

    fn check_default(value: &Self, fields: &[Field], index: usize) -> Checked {
        T::check_default(value, fields[index].rules)
    }
}

/// Gives a closure's parameter its type.
pub fn call<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
    function(argument)
}

#[diagnostic::on_unimplemented(
    message = "a refine with a `message` must return `bool`, not `{Self}`",
    label = "this refine",
    note = "a refine that returns a `Result` gives its own message: remove `message`"
)]
pub trait BoolVerdict {
    fn or_issue(self, message: &str) -> Issues;
}

#[diagnostic::do_not_recommend]
impl BoolVerdict for bool {
    #[inline]
    fn or_issue(self, message: &str) -> Issues {
        if self { Issues::new() } else { message.into() }
    }
}

/// This has two impls, since with only one rustc would report on `FnOnce` and not give this message.
#[diagnostic::on_unimplemented(
    message = "this is not an async refine of `{T}`",
    label = "write it as `async fn f(value: &{T}, transcript: &Transcript) -> Result<(), E>`",
    note = "`E` is a `String`, a `&str`, an `Issue` or `Issues`, and the future must be `Send`"
)]
pub trait IntoAsyncRefine<T, Choice> {
    fn erased(self) -> AsyncRefine<'static, T>;
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + 'static, F> IntoAsyncRefine<T, Plain> for F
where
    F: for<'a> crate::AsyncCheck<'a, T> + Clone + Send + Sync + 'static,
{
    fn erased(self) -> AsyncRefine<'static, T> {
        AsyncRefine::new(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, F: Into<AsyncRefine<'static, T>>> IntoAsyncRefine<T, ()> for F {
    fn erased(self) -> AsyncRefine<'static, T> {
        self.into()
    }
}

#[diagnostic::on_unimplemented(
    message = "a capture must return `String`, not `{Self}`",
    label = "make this a `fn(Self) -> String`"
)]
pub trait CaptureResult {
    fn text(self) -> String;
}

#[diagnostic::do_not_recommend]
impl CaptureResult for String {
    fn text(self) -> String {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default value",
    label = "implement `Default` for this",
    note = "or give the value: `#[output(default = ...)]`, or `#[serde(default = \"f\")]` if the field is skipped"
)]
pub trait HasDefault {
    fn default() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    fn default() -> Self {
        Default::default()
    }
}

/// rustc underlines the type that lacks a trait. This alias is given the span of a rule's key, so
/// that the key is underlined instead.
pub type At<T> = T;

/// A function from the `A` that the model writes to the field's `T`.
pub struct Transform<A, T, F> {
    pub input: PhantomData<A>,
    pub shape: fn() -> &'static Shape,
    apply: fn(F, &mut Reader<'_>, &Rules) -> Option<T>,
    function: F,
}

impl<A, T, F> Transform<A, T, F> {
    #[inline]
    pub fn read(self, reader: &mut Reader<'_>, rules: &Rules) -> Option<T> {
        (self.apply)(self.function, reader, rules)
    }
}

pub const fn transform<A: FieldType, T, F>(function: F) -> Transform<A, T, F>
where
    F: FnOnce(A) -> T,
{
    Transform {
        input: PhantomData,
        shape: A::shape,
        apply: |function, reader, rules| A::read(reader, rules).map(function),
        function,
    }
}

pub const fn try_transform<A: FieldType, T, E: Display, F>(function: F) -> Transform<A, T, F>
where
    F: FnOnce(A) -> Result<T, E>,
{
    Transform {
        input: PhantomData,
        shape: A::shape,
        apply: |function, reader, rules| {
            let start = reader.start();
            let written = A::read(reader, rules)?;
            reader.converted(start, function(written))
        },
        function,
    }
}

/// Checks bounds that may be consts. `track_caller` puts the error on the rule.
#[track_caller]
pub const fn len(Len { min, max }: Len, exclusive: bool) -> Len {
    assert!(
        min < max || (min == max && !exclusive),
        "this `len` is empty: put the smaller bound first"
    );
    Len { min, max: max - exclusive as usize }
}

#[track_caller]
pub const fn range(shape: &Shape, range: Range) -> Option<Range> {
    if let Some(defect) = range.defect(shape) {
        panic!("{}", defect);
    }
    Some(range)
}

#[track_caller]
pub const fn check_tool_name(name: &str) {
    if let Some(error) = crate::shape::ToolName::nearest(name).error(name) {
        panic!("{}", error);
    }
}

/// Requires a rule's trait of a transform's argument, whose type the derive can't name.
pub mod input {
    use super::{Coerces, HasItems, HasLen, HasRange, IsList, IsString, PhantomData, Ranged};

    pub const fn len<T: HasLen>(_: PhantomData<T>) -> bool {
        T::LEN
    }

    pub const fn range<T: HasRange>(_: PhantomData<T>) -> Ranged<T::Value> {
        T::RANGE
    }

    pub const fn string<T: IsString>(_: PhantomData<T>) -> bool {
        T::STRING
    }

    pub const fn list<T: IsList>(_: PhantomData<T>) -> bool {
        T::LIST
    }

    pub const fn coerces<T: Coerces>(_: PhantomData<T>) -> bool {
        T::COERCES
    }

    pub const fn item<T: HasItems>(_: PhantomData<T>) -> PhantomData<T::Item> {
        PhantomData
    }
}
