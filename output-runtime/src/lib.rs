//! The agent loop and the providers that it runs on.

#[cfg(feature = "compatible")]
pub mod hosted;
pub mod provider;
