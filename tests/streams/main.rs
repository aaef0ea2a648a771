//! Partial values, and calls as streams.

mod calls;
mod partials;
mod properties;
#[path = "../zoo/mod.rs"]
mod zoo;

use typed_output::{Issue, Output};

#[derive(Debug, PartialEq, Output)]
#[serde(rename_all = "lowercase")]
enum Mood {
    Angry,
    Calm,
}

#[derive(Debug, PartialEq, Output)]
#[refine(|guest| guest.name != "Bob", message = "anyone but Bob")]
struct Guest {
    #[output(trim, len = 1..=9)]
    name: String,
    mood: Mood,
}

#[derive(Debug, PartialEq, Output)]
#[refine(culprit_is_a_guest)]
struct Mystery {
    #[output(len = 2)]
    guests: Vec<Guest>,
    year: u16,
    culprit: String,
}

fn culprit_is_a_guest(mystery: &Mystery) -> Result<(), Issue> {
    let is_guest = mystery.guests.iter().any(|guest| guest.name == mystery.culprit);
    if is_guest { Ok(()) } else { Err(Issue::new("must be a guest").at("culprit")) }
}

const GOOD: &str = r#"{"guests":[{"name":"Ada","mood":"angry"},{"name":"Cy","mood":"calm"}],"year":1928,"culprit":"Cy"}"#;
