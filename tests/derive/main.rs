//! The derive, its schemas and its reader.

mod basics;
mod defaults;
mod defects;
mod limits;
mod places;
mod properties;
mod remedies;
mod replies;
mod serde_attributes;
mod skips;
mod steps;
#[path = "../zoo/mod.rs"]
mod zoo;

use typed_output::{Format, Issues, Output, RepairKind};

/// Every issue in a reply that must fail.
fn issues<T: Output + std::fmt::Debug>(reply: &str) -> Vec<String> {
    T::parse(reply).expect_err(reply).iter().map(ToString::to_string).collect()
}

/// The value in a reply that must pass, as JSON, and the repairs that it took.
fn read<T: Output + serde::Serialize + 'static>(
    reply: &str,
) -> (serde_json::Value, Vec<RepairKind>) {
    let reading = Format::of::<T>().read(reply, &|_| Issues::new());
    let value = serde_json::to_value(reading.value.expect(reply)).unwrap();
    (value, reading.repairs.iter().map(|repair| repair.kind).collect())
}
