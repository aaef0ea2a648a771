//! `Output` for types that we don't own, and the traits that say which rules fit them.

#[cfg(any(feature = "chrono", feature = "jiff"))]
mod calendar;
mod collections;
#[cfg(feature = "rust_decimal")]
mod decimal;
mod fits;
mod json;
mod records;
mod scalars;
#[cfg(any(feature = "chrono", feature = "jiff", feature = "url", feature = "uuid"))]
mod text;
mod wrappers;

pub use fits::{Coerces, HasItems, HasLen, HasRange, IsList, IsString, Number, Ranged};

use crate::{Output, Uncaptured};

/// An output that can be an answer, a tool's argument or a field: any that has no capture.
///
/// Generic code needs this bound, as in `fn ask<T: Part + 'static>(model: &Model)`.
pub trait Part: Output<Kind: Uncaptured> {}

impl<T: Output<Kind: Uncaptured>> Part for T {}
