//! Bounds on the work that one schema can cause.

use std::borrow::Borrow;

use serde_json::Value;

/// How deep a schema may be, counting references that are followed. Each level takes stack.
pub(crate) const DEEPEST: usize = 100;
pub(crate) const TOO_DEEP: &str = "the schema is nested more than 100 levels deep";

/// How much more of a schema may be copied. It keeps the result linear in the size of the original.
pub(crate) struct Copies(usize);

impl Copies {
    pub fn of(schema: &Value) -> Self {
        Self(100_000 + 16 * weight(schema))
    }

    /// Pays for one copy. Once nothing is left it refuses at once, and does not call `on`.
    pub fn spend<V: Borrow<Value>>(&mut self, on: impl FnOnce() -> V) -> Result<(), &'static str> {
        if self.0 > 0 {
            self.0 = self.0.saturating_sub(weight(on().borrow()));
        }
        if self.0 > 0 { Ok(()) } else { Err("the schema is too large once written out") }
    }
}

/// The memory that a value takes, in units of one scalar.
fn weight(value: &Value) -> usize {
    let text = |text: &str| text.len() / size_of::<Value>();
    1 + match value {
        Value::String(string) => text(string),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| text(key) + weight(value)).sum()
        }
        _ => 0,
    }
}
