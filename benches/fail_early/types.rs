//! Types with rules that a small model mostly breaks. They use only what release 0.1 has.

use typed_output::{Issue, Issues, Output};

#[derive(Debug, Output)]
#[refine(|guest| guest.name.contains(' ') && !guest.secret.is_empty(), message = "give a first name, a surname and a secret")]
struct Guest {
    #[describe("Full name")]
    #[output(trim, len = 1..=30)]
    name: String,
    #[describe("What they are hiding, in a few words")]
    #[output(trim, len = ..=80)]
    secret: String,
}

#[derive(Debug, Output)]
pub struct Mystery {
    #[output(trim, len = 1..=40)]
    title: String,
    #[output(len = 4)]
    guests: Vec<Guest>,
}

#[derive(Debug, Output)]
struct Hero {
    #[output(trim, len = 2..=20)]
    name: String,
    #[describe("What they shout in battle")]
    #[output(trim, len = 1..=40)]
    cry: String,
    #[output(range = 1..=20)]
    level: u8,
}

#[derive(Debug, Output)]
#[refine(leader_is_a_hero)]
pub struct Party {
    #[output(len = 3)]
    #[refine(names_differ)]
    heroes: Vec<Hero>,
    #[describe("The name of one of the heroes")]
    leader: String,
}

fn names_differ(heroes: &[Hero]) -> Result<(), Issues> {
    let repeats = |&i: &usize| heroes[..i].iter().any(|earlier| earlier.name == heroes[i].name);
    let issue = |i| Issue::new("is another hero's name").at(i).at("name");
    (0..heroes.len()).filter(repeats).map(issue).collect::<Issues>().into_result()
}

fn leader_is_a_hero(party: &Party) -> Result<(), Issue> {
    let is_hero = party.heroes.iter().any(|hero| hero.name == party.leader);
    is_hero.then_some(()).ok_or_else(|| Issue::new("is not one of the heroes").at("leader"))
}

/// Nothing was tuned on this one.
#[derive(Debug, Output)]
pub struct Advert {
    #[output(trim, len = 3..=24)]
    product: String,
    #[describe("A catchy line")]
    #[output(trim, len = 10..=45)]
    slogan: String,
    #[describe("Reasons to buy it")]
    #[output(len = 3, unique, each(trim, len = 5..=50))]
    benefits: Vec<String>,
    #[describe("What a happy customer says")]
    #[output(trim, len = 10..=70)]
    testimonial: String,
}
