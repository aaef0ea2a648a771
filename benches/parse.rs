//! Reply text to checked value: `parse`, plain serde_json, and jsonschema followed by serde.

mod support;

use std::collections::BTreeMap;
use std::hint::black_box;

use jsonschema::json::JsonText;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use typed_output::Output;

#[derive(Debug, PartialEq, Deserialize, Output)]
struct Guest {
    #[output(trim, len = 1..=40)]
    name: String,
    #[output(len = 1..=120)]
    role: String,
    #[output(len = 1..=300)]
    secret: String,
    #[output(range = 18..=99)]
    age: u8,
}

#[derive(Debug, PartialEq, Deserialize, Output)]
#[refine(|m| m.guests.iter().any(|guest| guest.name == m.culprit_name), message = "the culprit is a guest")]
struct Mystery {
    #[output(trim, len = 1..=80)]
    title: String,
    setting: String,
    #[output(len = 4)]
    guests: Vec<Guest>,
    culprit_name: String,
    #[output(len = 1..=700)]
    solution: String,
}

#[derive(Debug, PartialEq, Deserialize, Output)]
#[serde(rename_all = "snake_case")]
enum Rarity {
    Common,
    Rare,
    Legendary,
}

#[derive(Debug, PartialEq, Deserialize, Output)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Effect {
    Damage {
        #[output(range = 1..=999)]
        amount: u32,
    },
    Stun {
        turns: u8,
    },
}

#[derive(Debug, PartialEq, Deserialize, Output)]
struct Item {
    id: u32,
    #[output(trim, len = 1..=40)]
    name: String,
    #[output(len = ..=200)]
    lore: String,
    rarity: Rarity,
    #[output(range = 0.0..=100.0)]
    weight: f64,
    #[output(len = ..=5, each(len = 1..=12))]
    tags: Vec<String>,
    effect: Effect,
    owner: Option<String>,
    cursed: bool,
}

/// Numbers, maps and the two costliest rules, with little text to hide them behind.
#[derive(Debug, PartialEq, Deserialize, Output)]
struct Region {
    #[output(pattern = "^[A-Z]{2}-[0-9]+$")]
    code: String,
    #[output(unique)]
    neighbours: Vec<u32>,
    centre: (f32, f32),
    #[output(each(range = 0..=1000))]
    stock: BTreeMap<String, u16>,
}

#[derive(Debug, PartialEq, Deserialize, Output)]
enum Status {
    Open,
    Waiting,
    Closed,
}

/// No rules, and text with escapes, which the reader's short cuts don't cover.
#[derive(Debug, PartialEq, Deserialize, Output)]
struct Ticket {
    hours: f64,
    status: Status,
    text: String,
}

fn ticket(id: u32) -> Value {
    let text = format!(
        "The screen says \"error {id}\" at start.\nSteps:\n\topen C:\\app\nthen wait a minute."
    );
    let status = ["Open", "Waiting", "Closed"][id as usize % 3];
    json!({ "hours": f64::from(id) * 0.37, "status": status, "text": text })
}

fn mystery() -> Value {
    let guests = ["Ada Thorne", "Basil Crewe", "Zoë Marsh", "Col. Ives"].map(|name| {
        let secret = format!("{name} was in the library at midnight, and burned a letter that began \"Dear sir\".");
        json!({ "name": name, "role": "An old friend of the family, lately out of money", "secret": secret, "age": 52 })
    });
    json!({
        "title": "The Last Train to Ashcombe",
        "setting": "A country house in the wet autumn of 1928, cut off by a flood on the night of the will.",
        "guests": guests,
        "culprit_name": "Basil Crewe",
        "solution": "He stopped the hall clock at ten, left by the terrace and came back by the boot room.\nThe wet key gave him away.",
    })
}

fn item(id: u32) -> Value {
    let effect = if id.is_multiple_of(2) {
        json!({ "kind": "damage", "amount": id + 1 })
    } else {
        json!({ "kind": "stun", "turns": 2 })
    };
    json!({
        "id": id * 7919,
        "name": format!("Blade of the {id}th Watch"),
        "lore": "Forged under the old bridge, and lost twice in the same river.",
        "rarity": (["common", "rare", "legendary"][id as usize % 3]),
        "weight": f64::from(id % 400) / 4.0,
        "tags": ["sword", "iron", "quest"],
        "effect": effect,
        "owner": id.is_multiple_of(4).then_some("the ferryman"),
        "cursed": id.is_multiple_of(5),
    })
}

fn region(id: u32) -> Value {
    let stock = json!({ "grain": id % 1000, "iron": id % 77, "salt": 3 });
    json!({ "code": format!("NW-{id}"), "neighbours": [id + 1, id + 2, id + 40, id + 41], "centre": [f64::from(id) / 8.0, -12.25], "stock": stock })
}

fn compare<T: Output + DeserializeOwned + PartialEq + std::fmt::Debug>(name: &str, reply: &str) {
    let schema = T::schema();
    let on_tree = jsonschema::validator_for(schema.as_value()).unwrap();
    let on_text = jsonschema::options_for::<JsonText>().build(schema.as_value()).unwrap();
    let serde = || serde_json::from_str::<T>(black_box(reply)).unwrap();
    assert_eq!(T::parse(reply).unwrap(), serde());
    let [ours, plain, text, tree] = support::race([
        &mut || drop(black_box(T::parse(black_box(reply)).unwrap())),
        &mut || drop(black_box(serde())),
        &mut || {
            assert!(on_text.is_valid(JsonText::parse(reply.as_bytes()).unwrap().root()));
            black_box(serde());
        },
        &mut || {
            let value: Value = serde_json::from_str(reply).unwrap();
            assert!(on_tree.is_valid(&value));
            black_box(serde_json::from_value::<T>(value).unwrap());
        },
    ]);
    let (size, checked) = (reply.len() as f64 / 1000.0, text.min(tree));
    let (vs_plain, vs_checked) = (plain.div_duration_f64(ours), checked.div_duration_f64(ours));
    println!(
        "| {name}, {size:.1} KB | {ours:.1?} | {plain:.1?} ({vs_plain:.2}x) | {checked:.1?} ({vs_checked:.2}x) |"
    );
}

fn main() {
    println!("| Reply | `parse` | serde_json, no checks | jsonschema + serde |\n|---|---|---|---|");
    let items = Value::from_iter((0..380).map(item));
    compare::<Mystery>("Mystery", &mystery().to_string());
    compare::<Vec<Item>>("Items", &items.to_string());
    compare::<Mystery>("Mystery, indented", &format!("{:#}", mystery()));
    compare::<Vec<Item>>("Items, indented", &format!("{items:#}"));
    compare::<Vec<Region>>("Regions", &Value::from_iter((0..900).map(region)).to_string());
    compare::<Vec<Ticket>>("Tickets", &Value::from_iter((0..735).map(ticket)).to_string());
}
