//! A model picks each guest's features, and code draws them.

use typed_output::{Model, Output};

use crate::mystery::{Mystery, Role};

#[derive(Output)]
pub struct Portrait {
    head: Head,
    eyes: Eyes,
    mouth: Mouth,
}

#[derive(Output)]
#[serde(rename_all = "snake_case")]
enum Head {
    Bald,
    Curls,
    TopHat,
    ArmyCap,
    ChefHat,
}

#[derive(Output)]
#[serde(rename_all = "snake_case")]
enum Eyes {
    Wide,
    Narrow,
    Tearful,
    Spectacles,
}

#[derive(Output)]
#[serde(rename_all = "snake_case")]
enum Mouth {
    Smile,
    Frown,
    Pursed,
    Moustache,
}

pub type Drawing = [&'static str; 5];

const SILHOUETTE: Drawing = ["", ".-----.", "|     |", "|  ?  |", "'-----'"];

impl Portrait {
    fn draw(&self) -> Drawing {
        let [crown, brow] = match self.head {
            Head::Bald => ["", ".-----."],
            Head::Curls => [",@@@,", "@@@@@@@"],
            Head::TopHat => [".---.", "_|___|_"],
            Head::ArmyCap => ["_____", "/__*__\\"],
            Head::ChefHat => ["(~~~~~)", "|_____|"],
        };
        let eyes = match self.eyes {
            Eyes::Wide => "( o o )",
            Eyes::Narrow => "( - - )",
            Eyes::Tearful => "( ; ; )",
            Eyes::Spectacles => "(-O-O-)",
        };
        let mouth = match self.mouth {
            Mouth::Smile => "| \\_/ |",
            Mouth::Frown => "| .-. |",
            Mouth::Pursed => "|  =  |",
            Mouth::Moustache => "| ~^~ |",
        };
        [crown, brow, eyes, mouth, "'-----'"]
    }
}

/// Paints all guests at once, in the order of [`Role::ALL`]. Portraits are not saved: a resumed game
/// gets them from the memo, and asks again only for one that failed.
pub async fn paint(model: &Model, mystery: &Mystery) -> Vec<Drawing> {
    let painter = model
        .agent()
        .name("painter")
        .system("You paint portraits. Choose the features that suit the sitter.")
        .temperature(1.0)
        .answer::<Portrait>();
    let sitters = Role::ALL.map(|role| {
        let sitter = format!("{}: {}", mystery.introduce(role), mystery.guest(role).temper);
        (format!("portrait-{role}"), sitter)
    });
    let outcomes = painter.pool(sitters).await;
    outcomes.iter().map(|outcome| outcome.read().map_or(SILHOUETTE, Portrait::draw)).collect()
}
