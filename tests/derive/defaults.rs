//! A bare or serde `default` is used only if its value passes the field's checks.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde_json::json;
use typed_output::Output;

use crate::issues;

/// The fields that the schema requires, which must be those that the reader misses in `{}`.
fn required<T: Output + Debug>() -> Vec<String> {
    let listed: Vec<String> =
        serde_json::from_value(T::schema().as_value()["required"].clone()).unwrap();
    let missed = T::parse("{}").err().into_iter().flatten().map(|issue| issue.path().to_string());
    assert_eq!(listed, Vec::from_iter(missed));
    listed
}

#[test]
fn a_default_that_breaks_a_rule_leaves_the_field_required() {
    #[derive(Debug, Output)]
    struct Broken {
        #[output(default, len = 1..)]
        list: Vec<String>,
        #[output(default, len = 1..)]
        map: BTreeMap<String, u8>,
        #[output(default, pattern = "^[a-z]+$")]
        word: Box<str>,
        #[serde(default)]
        #[output(range = 1..=5)]
        stars: u8,
        #[serde(default)]
        #[output(range = ..0.0)]
        loss: f32,
        #[serde(default = "twice")]
        #[output(unique)]
        repeats: Vec<u8>,
        #[serde(default = "twice")]
        #[output(each(range = ..7))]
        items: Vec<u8>,
        #[serde(default)]
        #[refine(|text| !text.is_empty(), message = "say something")]
        refined: String,
    }
    fn twice() -> Vec<u8> {
        vec![7, 7]
    }
    let all = ["list", "map", "word", "stars", "loss", "repeats", "items", "refined"];
    assert_eq!(required::<Broken>(), all);
    let nulls = json!(BTreeMap::from(all.map(|key| (key, ()))));
    assert_eq!(issues::<Broken>(&nulls.to_string()).len(), all.len());
}

#[test]
fn one_that_passes_or_is_written_out_is_used() {
    #[derive(Debug, PartialEq, Output)]
    struct Sound {
        #[output(default, len = ..=3, each(len = 1..))]
        list: Vec<String>,
        #[output(default, range = 1..)]
        absent: Option<u8>,
        #[serde(default = "pair")]
        #[output(unique, len = 2)]
        pair: Vec<u8>,
        #[output(default = 0, range = 1..)]
        written: u8,
        #[output(default, len = 1.., transform = |text: String| text.len())]
        converted: usize,
    }
    fn pair() -> Vec<u8> {
        vec![1, 2]
    }
    assert_eq!(required::<Sound>(), [""; 0]);
    let expected = Sound { list: vec![], absent: None, pair: pair(), written: 0, converted: 0 };
    assert_eq!(Sound::parse(r#"{"list":null,"written":null}"#), Ok(expected));
}

#[test]
fn a_structs_own_default_is_judged_field_by_field() {
    #[derive(Debug, Default, PartialEq, Output)]
    #[serde(default)]
    struct Search {
        #[output(len = 1..)]
        query: String,
        #[output(range = ..=9)]
        page: u8,
        #[output(range = 1.., catch = 10)]
        size: u8,
    }
    assert_eq!(issues::<Search>("{}"), ["query: is missing; expected a string"]);
    let search = Search::parse(r#"{"query":"tides"}"#);
    assert_eq!(search, Ok(Search { query: "tides".into(), page: 0, size: 10 }));
}

#[test]
fn the_checks_inside_a_defaults_type_count_too() {
    #[derive(Debug, Default, Output)]
    struct Name(#[output(len = 1..)] String);
    #[derive(Debug, Default, Output)]
    #[refine(|span| span.start < span.end, message = "must not be empty")]
    struct Span {
        start: u8,
        end: u8,
    }
    #[derive(Debug, Output)]
    enum Loot {
        Nothing,
        Gold(#[output(range = 1..)] u8),
    }
    #[derive(Debug, Output)]
    struct Outer<T> {
        #[serde(default)]
        name: Name,
        #[serde(default)]
        span: Box<Span>,
        #[serde(default)]
        generic: (u8, T),
        #[serde(default)]
        names: Vec<Name>,
        #[serde(default = "no_gold")]
        gold: Loot,
        #[serde(default = "both")]
        #[output(unique)]
        loot: Vec<Loot>,
    }
    fn no_gold() -> Loot {
        Loot::Gold(0)
    }
    fn both() -> Vec<Loot> {
        vec![Loot::Nothing, Loot::Gold(1)]
    }
    assert_eq!(required::<Outer<Name>>(), ["name", "span", "generic", "gold"]);
    assert_eq!(required::<Outer<String>>(), ["name", "span", "gold"]);
}

#[test]
fn a_tuple_may_stop_only_before_a_usable_default() {
    #[derive(Debug, PartialEq, Output)]
    struct Roll(u8, #[output(default, range = 1..)] u8, #[output(default)] u8);
    assert_eq!(issues::<Roll>("[1]"), ["expected 2 to 3 items, got 1"]);
    assert_eq!(Roll::parse("[1, 6]"), Ok(Roll(1, 6, 0)));
}

#[test]
fn a_packed_struct_still_derives() {
    #[derive(Output)]
    #[repr(C, packed)]
    struct Packed(u8, u32);
    assert_eq!({ Packed::parse("[1, 2]").unwrap().1 }, 2);
}
