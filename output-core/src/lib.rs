//! What a type means.

mod dialect;
pub use dialect::Dialect;
