//! What each provider is sent for a schema, and how its reply comes back.

mod accepts;
mod any_schema;
mod cases;
mod facts;
mod grammar;
mod run_time;
mod standard;
mod templates;
mod whole_zoo;
#[path = "../zoo/mod.rs"]
mod zoo;

use serde_json::Value;
use typed_output::__private::{Allowance, Placement};
use typed_output::{Dialect, Format, Lowered, Output, Schema};

/// The dialects that change a schema.
const LOWERING: [Dialect; 7] = [
    Dialect::Llguidance,
    Dialect::LlamaCpp,
    Dialect::OpenAi,
    Dialect::Azure,
    Dialect::Anthropic,
    Dialect::Gemini,
    Dialect::Ollama,
];

fn lower(schema: &Schema, dialect: Dialect, placement: Placement) -> Lowered {
    dialect.lower(schema, placement, &mut Allowance::default())
}

/// The schema of `T` as an answer, which must not be a fallback.
fn sent<T: Output + 'static>(dialect: Dialect) -> Value {
    let lowered = Format::of::<T>().lower(dialect);
    assert_eq!(lowered.fallback(), None);
    lowered.schema().as_value().clone()
}

fn on_wire<T: Output + 'static>(dialect: Dialect) -> Format<T, T::Kind> {
    let format = Format::of::<T>();
    format.for_wire(&format.lower(dialect))
}

fn paths<T: std::fmt::Debug>(read: Result<T, typed_output::Issues>) -> Vec<String> {
    read.unwrap_err().iter().map(|issue| issue.path().to_string()).collect()
}
