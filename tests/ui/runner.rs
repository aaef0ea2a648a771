//! Each file in `cases` makes a mistake, and its `.stderr` is what the user then reads.
//!
//! To accept new messages: `TRYBUILD=overwrite cargo test -p output-ui-tests`.

#[test]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
