//! A game's own structs, with `Output` added to their derive lists. Their serde attributes stay, so
//! the model writes the same JSON that the game saves.
//!
//! It reads two recorded replies. With `OUTPUT_MODEL` set, it asks that model for a monster too.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};
use typed_output::{Issue, Issues, Output};

const MAX_LEVEL: u8 = 60;

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
#[serde(transparent)]
struct ItemId(#[output(pattern = "^[a-z_]+$")] String);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Output)]
#[serde(rename_all = "snake_case")]
enum Element {
    Fire,
    Frost,
    /// Also harms the undead.
    Holy,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum ItemKind {
    Weapon {
        damage: Dice,
        two_handed: bool,
    },
    Potion {
        heals: u16,
    },
    /// Sold for coin, with no other use.
    Trinket,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
struct Item {
    id: ItemId,
    #[output(trim, len = 1..=40)]
    name: String,
    #[serde(flatten)]
    kind: ItemKind,
}

/// Dice to roll, such as "2d6".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Output)]
#[serde(try_from = "String", into = "String")]
struct Dice {
    count: u8,
    sides: u8,
}

impl TryFrom<String> for Dice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let dice = text.split_once('d').and_then(|(count, sides)| {
            Some(Self { count: count.parse().ok()?, sides: sides.parse().ok()? })
        });
        dice.ok_or_else(|| format!("expected dice such as \"2d6\", got {text:?}"))
    }
}

impl From<Dice> for String {
    fn from(dice: Dice) -> Self {
        format!("{}d{}", dice.count, dice.sides)
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
struct Weighted<T> {
    weight: NonZeroU8,
    drop: T,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
#[serde(untagged)]
enum Loot {
    Gold(u32),
    Item(Item),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
#[serde(rename_all = "camelCase")]
struct Monster {
    name: String,
    #[output(range = 1..=MAX_LEVEL)]
    level: u8,
    #[serde(alias = "hp")]
    hit_points: u32,
    /// The share of each element's damage that it ignores.
    #[serde(default)]
    #[output(each(range = 0.0..=1.0))]
    resists: BTreeMap<Element, f32>,
    #[serde(default)]
    habitats: BTreeSet<String>,
    #[output(len = 1..=3)]
    loot_table: Vec<Weighted<Loot>>,
    #[serde(skip)]
    sprite: Option<usize>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
#[refine(choices_differ)]
struct Dialogue {
    line: String,
    /// Empty where the talk ends.
    #[output(len = ..=3)]
    choices: Vec<(String, Dialogue)>,
}

fn choices_differ(dialogue: &Dialogue) -> Result<(), Issues> {
    let mut seen = BTreeSet::new();
    let repeats = dialogue.choices.iter().enumerate().filter(|(_, (label, _))| !seen.insert(label));
    repeats
        .map(|(i, _)| Issue::new("repeats another choice").at("choices").at(i))
        .collect::<Issues>()
        .into_result()
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Output)]
struct Encounter {
    monster: Monster,
    parley: Option<Dialogue>,
}

const GOOD: &str = r#"Here is your encounter:
```json
{"monster": {"name": "Bridge Troll", "level": 12, "hp": 140, "resists": {"Frost": 0.5}, "lootTable": [
  {"weight": 3, "drop": 25},
  {"weight": 1, "drop": {"id": "toll_club", "name": "Toll Club ", "type": "weapon", "damage": "2d6", "twoHanded": true}}]},
 "parley": {"line": "Pay or swim.", "choices": [["Pay", {"line": "Pass.", "choices": []}]]}}
```"#;

const BAD: &str = r#"{"monster": {"name": "Bridge Troll", "level": 99, "resists": {"mud": 0.5, "fire": 2}, "lootTable": [
  {"weight": 0, "drop": {"id": "Toll Club", "name": "Toll Club", "type": "weapon", "damage": "lots", "twoHanded": true}}]},
 "parley": {"line": "Pay.", "choices": [["No", {"line": "Swim.", "choices": []}], ["No", {"line": "Run.", "choices": []}]]}}"#;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let encounter = Encounter::parse(GOOD)?;
    let saved = serde_json::to_string(&encounter)?;
    assert_eq!(serde_json::from_str::<Encounter>(&saved)?, encounter);
    println!("A good reply, as the game saves it:\n{saved}\n");

    if let Err(issues) = Encounter::parse(BAD) {
        println!("A bad reply, and what the model would be told:\n{issues}");
    }

    if let Ok(name) = std::env::var("OUTPUT_MODEL") {
        let designer = typed_output::connect(name)
            .await?
            .agent()
            .system("You design monsters.")
            .temperature(1.0) // So that its level and its loot vary too, as its name does.
            .answer::<Monster>();
        println!("\n{:#?}", designer.ask("Something that lives in a well.").await?.data);
    }
    Ok(())
}
