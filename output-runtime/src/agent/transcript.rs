//! What the model has been shown, for async refines.

use output_core::{Origin, Transcript};

use super::Config;
use crate::Record;
use crate::provider::{Message, ToolCall, ToolResult};

/// What the model was shown in `history`, and then in the call that `record` holds so far.
pub(super) fn transcript(
    config: &Config,
    takes_free_text: bool,
    history: &[Message],
    record: Option<&Record>,
) -> Transcript {
    let descriptions = config.tools.iter().map(|tool| &tool.definition.description);
    let prompts = [&config.system].into_iter().chain(descriptions);
    let mut texts = Vec::from_iter(prompts.map(|text| (Origin::System, text.as_str())));
    let mut calls: &[ToolCall] = &[];
    for message in history {
        match message {
            Message::User(input) => texts.push((Origin::Input, input)),
            // Free text passed no check, so it vouches for nothing.
            Message::Assistant(turn) if turn.calls.is_empty() && !takes_free_text => {
                texts.push((Origin::Reply, &turn.text))
            }
            Message::Assistant(turn) => calls = &turn.calls,
            Message::Results(results) => texts.extend(tool_texts(calls, results, None)),
        }
    }
    texts.extend(record.map(|record| (Origin::Input, &*record.input)));
    for attempt in record.iter().flat_map(|record| &record.attempts) {
        texts.extend(tool_texts(&attempt.calls, &attempt.results, attempt.correction.as_deref()));
    }
    texts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// A tool that succeeds may repeat its arguments, so they go before its result.
fn tool_texts<'a>(
    calls: &'a [ToolCall],
    results: &'a [ToolResult],
    correction: Option<&'a str>,
) -> impl Iterator<Item = (Origin, &'a str)> {
    let shown =
        results.iter().enumerate().filter(move |(_, result)| Some(&*result.content) != correction);
    shown.flat_map(|(index, result)| {
        let arguments =
            calls.get(index).filter(|_| !result.failed).map_or("", |call| &call.arguments);
        let origin = if result.failed { Origin::FailedTool } else { Origin::Tool };
        [(Origin::Arguments, arguments), (origin(result.name.clone()), &*result.content)]
    })
}
