//! The agent loop, on a scripted provider.

mod answers;
mod failures;

use typed_output::{Issue, Output};

#[derive(Debug, PartialEq, Output)]
struct Guest {
    #[describe("Full name, right for the period")]
    #[output(trim, len = 1..=20)]
    name: String,
    #[output(range = 18..=99)]
    age: u8,
}

#[derive(Debug, PartialEq, Output)]
#[refine(culprit_is_a_guest)]
struct Mystery {
    #[output(len = 2)]
    guests: Vec<Guest>,
    culprit_name: String,
}

fn culprit_is_a_guest(mystery: &Mystery) -> Result<(), Issue> {
    match mystery.guests.iter().any(|guest| guest.name == mystery.culprit_name) {
        true => Ok(()),
        false => Err(Issue::new("must be the exact name of a guest").at("culprit_name")),
    }
}

const GOOD: &str =
    r#"{"guests":[{"name":"Ada","age":31},{"name":"Basil","age":58}],"culprit_name":"Ada"}"#;
const NO_SUCH_GUEST: &str =
    r#"{"guests":[{"name":"Ada","age":31},{"name":"Basil","age":58}],"culprit_name":"Zed"}"#;
