//! The agent loop and the providers that it runs on.

pub mod provider;
