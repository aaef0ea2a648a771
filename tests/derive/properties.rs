//! The reader against two independent judges: jsonschema for what passes, serde for its value.

use proptest::prelude::any;
use serde_json::Value;
use typed_output::{Format, Issues, RepairKind};

use crate::zoo::{Animal, Sampler, Visitor, visit_all};

macro_rules! for_every_type {
    ($($name:ident)*) => {
        mod every_type {
            use super::*;
            $(#[test]
            fn $name() {
                struct Each;
                impl Visitor for Each {
                    fn visit<T: Animal>(&mut self) {
                        super::$name::<T>();
                    }
                }
                visit_all(&mut Each);
            })*
        }
    };
}

for_every_type!(has_a_legal_schema reads_valid_json_as_serde_does agrees_with_its_schema_on_mutated_json survives_damaged_text);

fn has_a_legal_schema<T: Animal>() {
    let schema = T::schema().to_value();
    assert!(jsonschema::draft202012::meta::is_valid(&schema), "{schema}");
}

fn reads_valid_json_as_serde_does<T: Animal>() {
    let judge = jsonschema::validator_for(T::schema().as_value()).unwrap();
    let (format, mut sampler) = (Format::of::<T>(), Sampler::new(&T::schema()));
    for _ in 0..60 {
        let json = sampler.valid();
        assert!(judge.is_valid(&json), "the sampler made {json}");
        for text in [format!("{json}"), format!("{json:#}")] {
            let reading = format.read(&text, &|_| Issues::new());
            assert_eq!(reading.value, Ok(serde_json::from_str(&text).unwrap()), "{text}");
            assert_eq!(reading.repairs, [], "{text}");
        }
    }
}

fn agrees_with_its_schema_on_mutated_json<T: Animal>() {
    let judge = jsonschema::validator_for(T::schema().as_value()).unwrap();
    let (format, mut sampler) = (Format::of::<T>(), Sampler::new(&T::schema()));
    let mut refused = 0;
    for round in 0..400 {
        let mut json: Value = sampler.valid();
        (0..=round % 2).for_each(|_| sampler.mutate(&mut json));
        let text = json.to_string();
        let reading = format.read(&text, &|_| Issues::new());
        let context = format!("{}: {text}: {reading:?}", std::any::type_name::<T>());
        // JSON Schema counts 3.0 as an integer, so that repair alone excuses nothing.
        let repaired = reading.repairs.iter().any(|repair| repair.kind != RepairKind::WholeNumber);
        assert_eq!(reading.value.is_ok() && !repaired, judge.is_valid(&json), "{context}");
        match reading.value {
            Ok(value) if reading.repairs.is_empty() => {
                assert_eq!(value, serde_json::from_str(&text).expect(&context), "{context}")
            }
            Ok(_) => {}
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0, "no mutation broke a {}", std::any::type_name::<T>());
}

fn survives_damaged_text<T: Animal>() {
    const SCRAPS: [&str; 16] = [
        "{", "}", "[", "]", "\"", ",", ":", "\\", "\\ud800", "```", "<think>", "</think>", "1e999",
        "-", "null", "\0",
    ];
    let (format, mut sampler) = (Format::of::<T>(), Sampler::new(&T::schema()));
    for _ in 0..300 {
        let mut bytes = sampler.valid().to_string().into_bytes();
        for _ in 0..sampler.draw(1..4) {
            let at = sampler.draw(0..=bytes.len());
            match sampler.draw(0..4) {
                0 => bytes.truncate(at),
                1 => bytes.insert(at, sampler.draw(any::<u8>())),
                2 => _ = bytes.drain(at.saturating_sub(1)..at),
                _ => _ = bytes.splice(at..at, sampler.pick(&SCRAPS).bytes()),
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let reading = format.read(&text, &|_| Issues::new());
        match reading.value {
            // serde_json takes `-0` for a float, so it can't judge that as an integer.
            Ok(_) if text.match_indices("-0").any(|(at, _)| !text[at..].starts_with("-0.")) => {}
            Ok(value) if reading.repairs.is_empty() => {
                assert_eq!(value, serde_json::from_str(&text).expect(&text), "{text}")
            }
            Ok(_) => {}
            Err(issues) => assert!(
                !issues.is_empty() && !issues.to_string().contains("could not be read"),
                "{text}"
            ),
        }
    }
}
