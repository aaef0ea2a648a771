use schemars::Schema;

use crate::answer::Expected;
use crate::defaults::{Checked, passed};
use crate::read::{Limits, Reader, read_reply};
use crate::shape::{Rules, Shape};
use crate::{AsyncRefine, Format, Growth, Issues, schema};

/// A type that a model can write. Derive it with `#[derive(Output)]`.
///
/// To implement it by hand, give the [`SHAPE`](Self::SHAPE) of what the model writes, and
/// [`read`](Self::read) it through a type that has that shape.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no JSON form that a model can write",
    label = "not an `Output`",
    note = "for a type of your own, add `#[derive(Output)]`",
    note = "for a type from chrono, indexmap, jiff, rust_decimal, url or uuid, turn on the feature of that name",
    note = "otherwise ask for a `String` and convert it: `#[output(try_transform = f)]` with `fn f(text: String) -> Result<_, _>`",
    note = "or leave the field out with `#[output(skip)]`"
)]
pub trait Output: Sized {
    /// [`Plain`], or [`Captured`] for a type with `#[capture(f)]`.
    type Kind: KindOf<Self>;

    /// How it appears in a stream. For an impl by hand, [`Whole`](crate::Whole).
    type Growth: Growth<Self>;

    /// What the model must write.
    const SHAPE: &'static Shape;

    /// Reads exactly one value and enforces `rules`, those of the field that holds it.
    ///
    /// Returns `None` after the reader has noted why.
    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self>;

    /// The JSON Schema (2020-12) of what the model must write, in declaration order.
    fn schema() -> Schema {
        schema::render(Self::SHAPE, &Rules::NONE)
    }

    /// Reads a model's reply and runs every check but async refines, which need an agent's transcript.
    ///
    /// # Errors
    /// Every issue in the reply, each with its path.
    fn parse(reply: &str) -> Result<Self, Issues> {
        let read = |reader: &mut Reader<'_>| Self::read(reader, &Rules::NONE);
        read_reply(reply, Limits::default(), &expected(Self::SHAPE, Self::schema), &read, None)
    }

    /// Checks a default value against `rules` and against this type's own checks.
    #[doc(hidden)]
    fn check_default(_value: &Self, _rules: &Rules) -> Checked {
        passed(())
    }

    /// The functions of `#[refine(async f)]`.
    #[doc(hidden)]
    fn async_refines() -> Vec<AsyncRefine<'static, Self>> {
        Vec::new()
    }

    /// The result of an agent that ends on this value: the value, or its `#[capture]` text.
    fn capture(self) -> <Self::Kind as Kind>::Result<Self> {
        Self::Kind::capture(self)
    }
}

/// A closure inside `parse` would be compiled again for each type.
fn expected(shape: &'static Shape, schema: fn() -> Schema) -> impl Fn() -> Expected {
    move || Expected::new(shape.kinds(), &|| schema().into())
}

/// The kind of an output whose result is the value itself.
#[derive(Clone, Copy, Debug)]
pub enum Plain {}

/// The kind of an output whose result is text made from the value. It is a terminal only.
#[derive(Clone, Copy, Debug)]
pub enum Captured {}

/// [`Plain`] or [`Captured`].
pub trait Kind: Sealed + 'static {
    /// What an accepted `T` becomes.
    type Result<T>;
}

pub trait Sealed {}

impl Sealed for Plain {}

impl Sealed for Captured {}

impl Kind for Plain {
    type Result<T> = T;
}

impl Kind for Captured {
    type Result<T> = String;
}

/// Holds for [`Plain`] alone.
#[diagnostic::on_unimplemented(
    message = "a generic answer, field or tool argument needs the bound `Part`, not just `Output`",
    label = "write the bound as `T: typed_output::bounds::Part + 'static`"
)]
pub trait Uncaptured: Kind + Sized {
    /// Shows the compiler that this kind is [`Plain`].
    #[doc(hidden)]
    fn plain<T>(format: Format<T, Self>) -> Format<T>;
}

impl Uncaptured for Plain {
    fn plain<T>(format: Format<T>) -> Format<T> {
        format
    }
}

// This never applies. It gives a captured type the message below, and leaves generic code the one
// above. Without `for<'a>`, rustc would refuse a bound that is always false.
impl Uncaptured for Captured
where
    for<'a> String: IsTheValue,
{
    fn plain<T>(format: Format<T, Self>) -> Format<T> {
        String::plain(format)
    }
}

#[diagnostic::on_unimplemented(
    message = "a captured output can only be a terminal",
    label = "its result is text, not the value",
    note = "end the agent on it with `.terminal::<T>()` or `.terminal_with(format)`, or remove the capture"
)]
pub trait IsTheValue {
    fn plain<T>(format: Format<T, Captured>) -> Format<T>;
}

/// Lets [`Output::capture`] have one body for both kinds.
pub trait KindOf<T>: Kind {
    /// The result for `value`.
    fn capture(value: T) -> Self::Result<T>;
}

impl<T> KindOf<T> for Plain {
    fn capture(value: T) -> T {
        value
    }
}

impl<T: Capture> KindOf<T> for Captured {
    fn capture(value: T) -> String {
        value.into_text()
    }
}

/// The function of `#[capture(f)]`.
pub trait Capture {
    /// The text for `self`.
    fn into_text(self) -> String;
}
