//! Values that are still being written.
//!
//! A [`Tracker`] follows the text, and sends each change down the partial value as a [`Step`]. It
//! decides nothing: whatever is whole goes through the one reader.

pub mod derived;
mod growth;
mod position;
mod step;
mod tracker;
mod walk;

pub use growth::{Boxed, Growth, Items, Nullable, PartialList, Text, Whole};
pub use step::Step;
pub use tracker::{Change, Tracker};

use crate::Output;

/// A `T` that is still being written.
///
/// For a derived type it has the same fields, each `None` until it begins. A `String` is the text
/// so far, a list is a [`PartialList`], and anything that appears only when whole is itself.
pub type Partial<T> = <<T as Output>::Growth as Growth<T>>::Partial;
