//! Everything that the library itself says to a model.

use output_core::{Issues, Schema};

pub fn append_schema(system: &mut String, schema: &Schema) {
    let mut schema = schema.clone();
    schema.remove("$schema");
    if !system.is_empty() {
        system.push_str("\n\n");
    }
    system.push_str("Reply with JSON only. It must fit this JSON Schema, whose descriptions say what to write:\n");
    system.push_str(&schema.as_value().to_string());
}

pub fn correction(issues: &Issues) -> String {
    format!(
        "That reply was not accepted:\n{issues}\nWrite the whole reply again, with these put right."
    )
}
