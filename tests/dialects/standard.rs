//! Memos are keyed on the standard schema, so a change of one byte would orphan users' recordings.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use typed_output::{Format, Output};

use crate::zoo::types::{Adjacent, Color, Defaults, Hero, Meters, Pay, Place, Tree};
use crate::zoo::{self, Animal, Visitor};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[expect(dead_code)]
/// A part of a machine.
struct Gear {
    teeth: u8,
    drives: Vec<Gear>,
}

#[derive(Output)]
struct Machine {
    /// The first to turn.
    #[output(schemars)]
    main: Gear,
    #[output(schemars)]
    spare: Option<Gear>,
    #[output(schemars)]
    address: Ipv4Addr,
    #[output(range = 0.1..=0.7)]
    wear: Option<f32>,
    price: rust_decimal::Decimal,
    built: Option<chrono::NaiveDate>,
    starts: jiff::civil::Time,
    serial: uuid::Uuid,
    by_place: BTreeMap<(u8, u8), BTreeSet<Color>>,
    /// How far it went.
    trips: (Meters, Option<Meters>, Option<Tree>),
}

/// It has more forms than are written out, and keys that several parts declare.
#[derive(Output)]
struct Crowded {
    level: Option<bool>,
    /// Who acts.
    #[serde(flatten)]
    hero: Option<Hero>,
    #[serde(flatten)]
    act: Adjacent,
    #[serde(flatten)]
    pay: Option<Pay>,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    defaults: Option<Defaults>,
    #[serde(flatten)]
    again: Adjacent,
}

struct Schemas(Vec<String>);

impl Schemas {
    fn add<T>(&mut self, format: Format<T>) {
        self.0.push(format.schema().as_value().to_string());
    }
}

impl Visitor for Schemas {
    fn visit<T: Animal>(&mut self) {
        self.add(Format::of::<T>());
    }
}

#[test]
fn the_standard_schema_is_what_the_first_release_gave() {
    let mut schemas = Schemas(Vec::new());
    zoo::visit_all(&mut schemas);
    schemas.add(Format::of::<Machine>());
    schemas.add(Format::of::<Crowded>());
    schemas.add(Format::range(1..10_u8));
    schemas.add(Format::range(0.0..1.0));
    schemas.add(Format::choice(["a", "b"]).unwrap());
    schemas.add(Format::choices(["a", "b"], ..).unwrap());
    let pinned = Vec::from_iter(include_str!("standard.jsonl").lines());
    assert_eq!(schemas.0.len(), pinned.len());
    for (schema, pinned) in schemas.0.iter().zip(pinned) {
        assert_eq!(schema, pinned);
    }
}
