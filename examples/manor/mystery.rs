//! The mystery, which a designer writes once for each case.

use std::fmt;

use serde::{Deserialize, Serialize};
use typed_output::{Error, Issue, Model, Output};

/// The cast is fixed, so a model picks a guest from an enum and has no name to get wrong.
#[derive(Clone, Copy, Debug, PartialEq, Output, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Doctor,
    Niece,
    Colonel,
    Cook,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Doctor, Self::Niece, Self::Colonel, Self::Cook];

    /// The next guest around the table.
    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Output, Serialize, Deserialize)]
pub struct Guest {
    #[describe("A first name and a surname")]
    #[output(trim, len = 1..=40)]
    pub name: String,
    #[describe("One adjective for their temper")]
    #[output(trim, len = 1..=40)]
    pub temper: String,
    #[describe("The wrong that Lord Ashby did them, in one short sentence")]
    #[output(trim, len = 1..=200)]
    pub grudge: String,
}

#[derive(Output, Serialize, Deserialize)]
#[refine(names_differ)]
pub struct Mystery {
    #[output(trim, len = 1..=80)]
    pub title: String,
    #[describe("The household object that killed him, in two or three words")]
    #[output(trim, len = 1..=50)]
    pub weapon: String,
    doctor: Guest,
    niece: Guest,
    colonel: Guest,
    cook: Guest,
    pub killer: Role,
}

fn names_differ(mystery: &Mystery) -> Result<(), Issue> {
    let mut taken = Vec::new();
    for role in Role::ALL {
        let name = &mystery.guest(role).name;
        if taken.contains(&name) {
            return Err(Issue::new("is taken; invent another").at(role.to_string()).at("name"));
        }
        taken.push(name);
    }
    Ok(())
}

impl Mystery {
    pub const CRIME: &str = "Lord Ashby was killed in his study at ten last night.";

    pub async fn design(model: &Model, key: String) -> Result<Self, Error> {
        let designer = model
            .agent()
            .name("designer")
            .system("You plot detective stories set in an English manor in 1926. Use few words.")
            .max_tokens(600)
            .answer::<Self>();
        let brief = format!("{} Invent four suspects, each with a different grudge.", Self::CRIME);
        Ok(designer.ask(brief).key(key).await?.data)
    }

    pub fn guest(&self, role: Role) -> &Guest {
        match role {
            Role::Doctor => &self.doctor,
            Role::Niece => &self.niece,
            Role::Colonel => &self.colonel,
            Role::Cook => &self.cook,
        }
    }

    /// For example, "Ada Finch, the cook".
    pub fn introduce(&self, role: Role) -> String {
        format!("{}, the {role}", self.guest(role).name)
    }

    /// Code deals the alibis, so every case can be solved: two guests vouch for each other, one was
    /// alone, and the killer names a companion who was elsewhere.
    pub fn alibi(&self, role: Role) -> String {
        let (first, second) = (self.killer.next(), self.killer.next().next());
        match role {
            _ if role == self.killer => format!("in the billiard room with the {first}"),
            _ if role == first => format!("in the library with the {second}"),
            _ if role == second => format!("in the library with the {first}"),
            _ => "alone in the garden".into(),
        }
    }
}
