//! Tool calls as the model writes them: `<tool_call>[{"name": "…", "arguments": {…}}, …]</tool_call>`.

use output_runtime::provider::ToolCall;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub const CALLS_START: &str = "<tool_call>";
pub const CALLS_END: &str = "</tool_call>";

/// What comes before the arguments in a call of `name`. A `}` comes after them.
pub fn head(name: &str) -> String {
    format!(r#"{{"name": {}, "arguments": "#, Value::from(name))
}

/// All of a block that comes before the arguments of its first call.
pub fn opening(name: &str) -> String {
    format!("{CALLS_START}[{}", head(name))
}

/// The list between the tags, from names and arguments.
pub fn write<'a>(calls: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let calls = calls.into_iter().map(|(name, arguments)| format!("{}{arguments}}}", head(name)));
    format!("[{}]", Vec::from_iter(calls).join(", "))
}

/// The calls in a whole block, tags included. Their ids count up from `first_id`.
pub fn read(block: &str, first_id: u64) -> serde_json::Result<Vec<ToolCall>> {
    #[derive(Deserialize)]
    struct Written<'a> {
        name: String,
        #[serde(borrow)]
        arguments: &'a RawValue,
    }
    let list = block.trim_start_matches(CALLS_START).trim_end_matches(CALLS_END);
    let call = |(index, written): (u64, Written<'_>)| ToolCall {
        id: format!("call_{:016x}", first_id.wrapping_add(index)),
        name: written.name,
        arguments: written.arguments.get().to_owned(),
    };
    Ok((0..).zip(serde_json::from_str::<Vec<Written<'_>>>(list)?).map(call).collect())
}
