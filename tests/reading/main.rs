//! Replies as models really write them.

mod answers;
mod prose;
mod sizes;
mod values;

use typed_output::{Format, Issues, Output, RepairKind};

/// Every issue in a reply that must fail.
fn issues<T: Output + std::fmt::Debug>(reply: &str) -> Vec<String> {
    T::parse(reply).expect_err(reply).iter().map(ToString::to_string).collect()
}

/// The value in a reply that must pass, and the repairs that it took.
fn read<T>(format: &Format<T>, reply: &str) -> (T, Vec<RepairKind>) {
    let reading = format.read(reply, &|_| Issues::new());
    (reading.value.expect(reply), reading.repairs.iter().map(|repair| repair.kind).collect())
}
