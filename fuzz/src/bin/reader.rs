//! A failure always says why, and a reply that needed no repair has the value that serde reads,
//! in a fence too. Each span is some text of the reply.
#![no_main]

use output_fuzz::zoo::Animal;
use output_fuzz::{Property, check};
use typed_output::{Format, Issues};

struct AgreesWithSerde;

impl Property for AgreesWithSerde {
    fn holds<T: Animal>(reply: &str) {
        let format = Format::of::<T>();
        let (reading, spans) = (format.read(reply, &|_| Issues::new()), format.spans(reply));
        assert!(spans.values().all(|span| !reply[span.clone()].is_empty()));
        assert!(reading.value.is_err() || !spans.is_empty());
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
