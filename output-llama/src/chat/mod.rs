//! The chat format: a conversation as tokens, and a reply's bytes as text and tool calls.

pub mod calls;
pub mod prompt;
pub mod reply;
mod template;
pub mod thinking;
pub mod transcript;
