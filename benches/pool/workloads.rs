//! The pools to time. All the items are generated.

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Workload {
    pub system: String,
    pub items: Vec<String>,
    pub schema: Value,
    /// Each ticket's topic: the one that its text was generated from.
    #[serde(default)]
    pub gold: Vec<String>,
}

pub fn named(name: &str) -> Workload {
    let parse = |json| serde_json::from_str::<Workload>(json).unwrap();
    match name {
        "classify" => parse(include_str!("pool-classify.json")),
        "triage" => parse(include_str!("pool-triage.json")),
        "orders" => orders(),
        "handbook" => handbook(),
        "single" => named("triage").first(1),
        _ => panic!("no workload is named {name}"),
    }
}

impl Workload {
    pub fn first(mut self, count: usize) -> Self {
        self.items.truncate(count);
        self
    }
}

const CITIES: [&str; 7] = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi", "Turin"];
const GOODS: [&str; 5] = ["lamps", "chairs", "kettles", "blankets", "mirrors"];

/// Extraction: a short spine, and items that begin differently.
fn orders() -> Workload {
    let order = |n: usize| {
        let (city, goods, count) = (CITIES[n % 7], GOODS[n % 5], 2 + n * 7 % 40);
        match n % 3 {
            0 => format!("{count} {goods} for the shop in {city}, please. There is no hurry."),
            1 => {
                format!("{city} has run out of {goods}. Send {count} by express, today if you can.")
            }
            _ => format!(
                "Could you ship {count} more {goods} to our warehouse in {city} next month?"
            ),
        }
    };
    Workload {
        system: "Extract the order as JSON with product, quantity, city and express.".into(),
        items: (0..24).map(order).collect(),
        schema: object(json!({
            "product": { "type": "string" },
            "quantity": { "type": "integer", "minimum": 1, "maximum": 999 },
            "city": { "type": "string" },
            "express": { "type": "boolean" },
        })),
        gold: Vec::new(),
    }
}

/// Look-ups in a spine of about 2,000 tokens.
fn handbook() -> Workload {
    let rule = |n: usize| {
        let (city, goods, days) = (CITIES[n % 7], GOODS[n % 5], 2 + n * 5 % 9);
        format!(
            "Depot {n} is in {city} and stocks {goods}. It ships within {days} days, and takes returns \
             if the goods are unused and still in their box.\n"
        )
    };
    let rules: String = (1..=54).map(rule).collect();
    Workload {
        system: format!("Answer from this handbook, as JSON with city and days.\n{rules}"),
        items: (0..24)
            .map(|n| format!("Where is depot {}, and how fast does it ship?", 1 + n * 11 % 54))
            .collect(),
        schema: object(json!({
            "city": { "enum": CITIES },
            "days": { "type": "integer", "minimum": 1, "maximum": 30 },
        })),
        gold: Vec::new(),
    }
}

fn object(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().unwrap().keys());
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}
