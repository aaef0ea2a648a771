//! Turns what the player typed into one of the guests who are in the house.

use typed_output::{Agent, Error, Issue, Message, Model, Output};

use crate::case::Case;
use crate::mystery::Role;

#[derive(Output)]
pub struct Pick {
    #[describe("The guest whom the player means, or null if there is none")]
    pub guest: Option<Role>,
}

pub fn referee(model: &Model) -> Agent<Pick> {
    let mut referee = model
        .agent()
        .system("You referee a detective game. Say which guest the player means.")
        .temperature(0.0)
        .retries(1)
        .answer::<Pick>();
    for (typed, meant) in [
        ("fetch Tom", r#"{"guest":"cook"}"#),
        ("Miss Vane did it", r#"{"guest":"niece"}"#),
        ("open the window", r#"{"guest":null}"#),
        ("Niece, did you kill him?", r#"{"guest":"niece"}"#),
    ] {
        let turn = prompt("Ivy Vane, the niece; Tom Reed, the cook", typed);
        referee.add_messages([Message::user(turn), Message::assistant(meant)]);
    }
    referee
}

/// Who is in the house changes, but the schema must not, or the cached prefix is lost. So the
/// options go in the message, and a refine holds the referee to them.
pub async fn rule(case: &Case, typed: &str) -> Result<Pick, Error> {
    let present = Vec::from_iter(case.suspects.iter().map(|&role| case.mystery.introduce(role)));
    let is_present = |chosen: &Pick| match chosen.guest {
        Some(role) if !case.suspects.contains(&role) => {
            Err(Issue::new(format!("the {role} has left; write null")).at("guest"))
        }
        _ => Ok(()),
    };
    let referee = case.roster.get::<Pick>("referee")?;
    let call = referee.ask(prompt(&present.join("; "), typed)).key(case.key("referee"));
    Ok(call.refine(is_present).await?.data)
}

fn prompt(guests: &str, typed: &str) -> String {
    format!("Guests: {guests}\nPlayer: {typed}")
}
