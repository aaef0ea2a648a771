//! The derive, its schemas and its reader.

mod basics;

use typed_output::Output;

/// Every issue in a reply that must fail.
fn issues<T: Output + std::fmt::Debug>(reply: &str) -> Vec<String> {
    T::parse(reply).expect_err(reply).iter().map(ToString::to_string).collect()
}
