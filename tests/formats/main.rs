//! Formats made at run time, and types from other crates.

mod dates;
mod foreign;
mod from_schema;
mod runtime;

use typed_output::Issues;

fn listed<T: std::fmt::Debug>(outcome: Result<T, Issues>) -> Vec<String> {
    outcome.unwrap_err().iter().map(ToString::to_string).collect()
}
