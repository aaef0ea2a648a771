//! The thinking that a model writes into its reply. It is never an answer, nor part of prose.

mod filter;
pub(crate) mod markers;

pub use filter::{ThinkingFilter, without_thinking};
