//! Names that come from a re-export, a macro or a keyword.

use typed_output::Output;

use crate::faults;

mod engine {
    pub use typed_output as llm;
}

#[test]
fn a_renamed_crate_is_found() {
    #[derive(engine::llm::Output)]
    #[output(crate = engine::llm)]
    struct Level(#[output(range = 1..=9)] u8);

    assert_eq!(Level::parse("3").unwrap().0, 3);
    assert!(Level::parse("10").is_err());
}

#[test]
fn every_argument_may_come_from_a_macro() {
    macro_rules! declare {
        ($name:ident, $field:ident: $ty:ty, $range:expr, $max:literal, $pattern:literal, $check:path, $text:expr, $capture:expr) => {
            #[derive(Output)]
            #[describe($text)]
            #[capture($capture)]
            struct $name {
                #[output(range = $range)]
                $field: $ty,
                #[output(len = 1..=$max, pattern = $pattern, default = $text)]
                #[refine($check, message = $text)]
                title: String,
            }
        };
    }
    declare!(Hero, level: u8, 1..=9, 5, "^S", str::is_ascii, "Sir", |hero| format!("{} {}", hero.title, hero.level));

    assert_eq!(Hero::parse(r#"{"level": 2}"#).unwrap().capture(), "Sir 2");
    assert_eq!(faults::<Hero>(r#"{"level": 0, "title": "Sé"}"#), ["level", "title"]);
}

#[test]
fn a_macro_may_derive_for_fields_from_its_caller() {
    macro_rules! derived {
        ($($item:tt)*) => { #[derive(Output)] $($item)* };
    }
    derived! {
        struct Door {
            #[output(try_transform = |text: String| text.parse(), catch = 0)]
            #[refine(|width| *width < 9, message = "is too wide")]
            width: u8,
        }
    }

    assert_eq!(Door::parse(r#"{"width": "3"}"#).unwrap().width, 3);
}

#[test]
fn raw_identifiers_lose_their_prefix() {
    #[derive(Debug, PartialEq, Output)]
    enum r#Move {
        r#Loop { r#type: u8, r#fn: bool },
    }

    let read = Move::parse(r#"{"Loop": {"type": 1, "fn": true}}"#);
    assert_eq!(read.unwrap(), Move::Loop { r#type: 1, r#fn: true });
}
