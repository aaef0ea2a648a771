//! Expansions compile, and work, in whatever surrounds them.

#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic, unused_qualifications, unused_results, trivial_numeric_casts)]

mod generics;
mod names;
mod neighbours;
mod shadowed;

/// The path of each issue in `reply`.
fn faults<T: typed_output::Output>(reply: &str) -> Vec<String> {
    T::parse(reply)
        .err()
        .iter()
        .flat_map(|all| all.iter())
        .map(|one| one.path().to_string())
        .collect()
}
