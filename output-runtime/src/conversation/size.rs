//! Estimates of tokens, for when no provider has counted them.

use crate::provider::{Content, Message, ToolCall};

pub(crate) const BYTES_PER_TOKEN: usize = 4;
const IMAGE_TOKENS: u64 = 1000;
/// What a chat template spends on each message.
const MESSAGE_TOKENS: u64 = 4;

pub(crate) fn of_bytes(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

pub(crate) fn of_content(content: &Content) -> u64 {
    of_bytes(content.len()) + content.images().len() as u64 * IMAGE_TOKENS
}

pub(crate) fn of_messages<'a>(messages: impl IntoIterator<Item = &'a Message>) -> u64 {
    let call_bytes = |call: &ToolCall| call.name.len() + call.arguments.len();
    let tokens = |message: &Message| match message {
        Message::Assistant(turn) => {
            of_bytes(turn.text.len() + turn.calls.iter().map(call_bytes).sum::<usize>())
        }
        _ => message.contents().map(of_content).sum(),
    };
    messages.into_iter().map(|message| tokens(message) + MESSAGE_TOKENS).sum()
}
