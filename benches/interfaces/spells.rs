//! The inputs, and a model that takes no time.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use typed_output::provider::{Event, Events, Finish, Request, Stop};
use typed_output::{Message, Model, Output, Provider, Usage};

#[derive(Output)]
#[serde(tag = "shape", rename_all = "lowercase")]
pub enum Area<const N: usize> {
    Cone { metres: f32 },
    Ring { inner: u16, outer: u16 },
    Touch,
}

/// `N` only makes distinct types, for a larger schema.
#[derive(Output)]
#[serde(rename_all = "camelCase")]
pub struct Spell<const N: usize = 0> {
    #[output(trim, len = 2..=40)]
    name: String,
    #[describe("What the caster says")]
    incantation: String,
    #[output(range = 1..=9)]
    circle_level: u8,
    area: Area<N>,
    #[output(each(range = 1..=20))]
    reagents: BTreeMap<String, u8>,
    counter_spell: Option<String>,
}

/// A list of spells, at 220 bytes each. Level 0 breaks a rule in every one.
pub fn spells(count: usize, level: usize) -> String {
    let spell = |n: usize| {
        let areas = [
            json!({ "shape": "cone", "metres": 7.5 }),
            json!({ "shape": "ring", "inner": n, "outer": 900 }),
        ];
        json!({
            "name": format!("Æther Lance №{n}"),
            "incantation": "\"Ignis, veni!\" she cries,\nand the air — dry as bone — catches.",
            "circleLevel": level * (1 + n % 9),
            "area": areas[n % 2],
            "reagents": { "sulphur": 1 + n % 20, "bat wing": 2 },
            "counterSpell": null,
        })
    };
    Value::from_iter((0..count).map(spell)).to_string()
}

/// A conversation of 400 bytes a message.
pub fn history(count: usize) -> Vec<Message> {
    let text =
        |n| format!("{n}: {}", "The tower's door is \"sealed\" — try the cellar.\n".repeat(8));
    (0..count)
        .map(|n| if n % 2 == 0 { Message::user(text(n)) } else { Message::assistant(text(n)) })
        .collect()
}

/// Unlike `Scripted`, it keeps no copy of its requests.
pub fn model(reply: impl Fn(&Request<'_>) -> Vec<Event> + Send + Sync + 'static) -> Model {
    struct Instant<F>(F);
    impl<F: Fn(&Request<'_>) -> Vec<Event> + Send + Sync + 'static> Provider for Instant<F> {
        fn name(&self) -> &str {
            "instant"
        }

        fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
            let finish = Event::Finish(Finish::new(Stop::Done, Usage::default()));
            stream::iter((self.0)(&request)).chain(stream::iter([finish])).map(Ok).boxed()
        }
    }
    Model::new(Instant(reply))
}

pub fn saying(text: String) -> Model {
    model(move |_| vec![Event::Text(text.clone())])
}

/// The text in pieces of about a token.
pub fn tokens(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(4).map(String::from_iter).collect()
}
