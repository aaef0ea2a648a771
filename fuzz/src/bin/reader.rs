//! A failure always says why, and a reply that needed no repair has the value that serde reads,
//! in a fence too. Whatever has issues can be planned for a redo.
#![no_main]

use output_fuzz::zoo::Animal;
use output_fuzz::{Property, check};
use typed_output::{Dialect, Format, Issues};

struct AgreesWithSerde;

impl Property for AgreesWithSerde {
    fn holds<T: Animal>(reply: &str) {
        let format = Format::of::<T>();
        let reading = format.read(reply, &|_| Issues::new());
        let blueprint = format.blueprint(Dialect::Standard, &format.lower(Dialect::Standard));
        let documents = [blueprint.find(reply), blueprint.so_far(reply.into())];
        assert!(reading.value.is_err() || documents[0].is_some());
        for document in documents.iter().flatten() {
            let mut issues = blueprint.issues(document);
            issues.extend(blueprint.wrong_lengths(document));
            let targets = blueprint.targets(document, &issues, |_| 0, 0).unwrap_or_default();
            assert!(targets.is_sorted_by(|a, b| a.span.end <= b.span.start));
        }
        match reading.value {
            // serde_json takes `-0` for a float, and knows no byte order mark.
            Ok(_)
                if !reading.repairs.is_empty()
                    || reply.contains("-0")
                    || reply.starts_with('\u{feff}') => {}
            Ok(value) => {
                assert_eq!(value, serde_json::from_str(reply).unwrap());
                assert_eq!(T::parse(&format!("```json\n{reply}\n```")), Ok(value));
            }
            Err(issues) => {
                assert!(
                    issues
                        .iter()
                        .next()
                        .is_some_and(|issue| issue.message() != "could not be read")
                )
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| check::<AgreesWithSerde>(input));
