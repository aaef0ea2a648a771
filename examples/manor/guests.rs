//! One prose agent for each guest. Each knows only their own part of the mystery.

use typed_output::{Agent, Error, Message, Model, Roster};

use crate::mystery::{Guest, Mystery, Role};

pub fn invite(model: &Model, mystery: &Mystery) -> Result<Roster, Error> {
    let roster = Roster::new();
    for role in Role::ALL {
        roster.create(role.to_string(), guest(model, mystery, role))?;
    }
    Ok(roster)
}

fn guest(model: &Model, mystery: &Mystery, role: Role) -> Agent<String> {
    let Guest { temper, grudge, .. } = mystery.guest(role);
    let (who, alibi, crime) = (mystery.introduce(role), mystery.alibi(role), Mystery::CRIME);
    // The killer is not told: a small model would confess at the first question.
    let part = format!(
        "You are {who}, at an English manor in 1926. Your temper: {temper}. {crime} \
         You did not do it. At ten you were {alibi}. Your grudge against him: {grudge}\n\
         A detective is questioning you. Answer in character, in one or two short sentences."
    );
    let mut agent = model.agent().system(part).max_tokens(200).compact_at(1200).prose();
    // A first exchange sets the voice and the length better than an instruction does.
    agent.add_messages([
        Message::user("Who are you, and where were you at ten?"),
        Message::assistant(format!("I am {who}. I was {alibi}, Detective.")),
    ]);
    agent
}
