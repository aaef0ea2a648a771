//! What a type means to a language model: its shape, its schema and the reader that checks a reply.
//!
//! There is no I/O and no async here. Use it through the `typed-output` crate.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod answer;
mod defaults;
mod dialect;
#[cfg(feature = "extract")]
mod extract;
#[cfg(feature = "jsonschema")]
mod foreign;
mod format;
#[cfg(feature = "extract")]
mod ground;
mod impls;
mod issue;
mod output;
mod partial;
mod path;
mod read;
mod redo;
mod repair;
mod schema;
pub mod shape;
mod thinking;
mod transcript;

pub use dialect::{Allowance, Dialect, Lowered, Placement};
#[cfg(feature = "extract")]
#[doc(hidden)]
pub use extract::{Merged, NOT_FOUND, NOT_IN_TEXT, Traced};
pub use format::{Format, FormatError, Reading, Spelling};
#[cfg(feature = "extract")]
#[doc(hidden)]
pub use ground::{Found, Source, Wanted};
pub use impls::{Number, Part};
pub use issue::{Issue, Issues, Verdict};
pub use output::{Captured, Kind, Output, Plain, Uncaptured};
pub use partial::{Change, Growth, Partial, PartialList, Tracker, Whole};
pub use path::{Path, Segment};
pub use read::{Limits, Reader};
pub use redo::{Blueprint, Choices, Document, Need, Patch, Patched, Target};
pub use repair::{Repair, RepairKind};
pub use schemars::Schema;
pub use thinking::{ThinkingFilter, without_thinking};
pub use transcript::{AsyncCheck, AsyncRefine, Origin, Transcript};
