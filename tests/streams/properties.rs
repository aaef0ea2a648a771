//! Any valid reply of any type in the zoo, split anywhere.

use std::fmt::Debug;

use futures_util::FutureExt;
use typed_output::testing::{Scripted, Step};
use typed_output::{Change, StreamEvent, Tracker};

use crate::zoo::{Animal, Sampler, Visitor, visit_all};

const SAMPLES: usize = 12;

/// A partial leaves out a skipped field and a map that shares its object, and prints a generic field as `..`.
const PARTLY_SHOWN: [&str; 5] = ["Renamed", "Internal", "FlatMap", "FlatKeyedMap", "Page<"];

/// The strings, numbers and names in a value's `Debug` text, without its structure.
fn leaves(value: &impl Debug) -> Vec<String> {
    let (text, mut leaves) = (format!("{value:?}"), Vec::new());
    let mut chars = text.chars().peekable();
    while let Some(first) = chars.next() {
        let mut leaf = String::from(first);
        if "\"'".contains(first) {
            while let Some(c) = chars.next().filter(|&c| c != first) {
                leaf.extend([Some(c), chars.next_if(|_| c == '\\')].into_iter().flatten());
            }
            leaves.push(leaf);
        } else if first.is_alphanumeric() || first == '-' {
            leaf.extend(std::iter::from_fn(|| {
                chars.next_if(|&c| c.is_alphanumeric() || "._-".contains(c))
            }));
            leaves.extend(
                (chars.peek() != Some(&':') && leaf != "Some" && leaf != "None").then_some(leaf),
            );
        }
    }
    // A `HashMap` has no order.
    leaves.sort();
    leaves
}

/// Each leaf is still there, though one string may have grown.
fn assert_grew(before: &[String], after: &[String], reply: &str) {
    let mut unmatched = after.to_vec();
    let mut changed = Vec::new();
    for leaf in before {
        match unmatched.iter().position(|other| other == leaf) {
            Some(at) => _ = unmatched.swap_remove(at),
            None => changed.push(leaf),
        }
    }
    let has_grown = |leaf: &String| {
        leaf.starts_with('"') && unmatched.iter().any(|other| other.starts_with(leaf))
    };
    assert!(
        changed.len() <= 1 && changed.into_iter().all(has_grown),
        "{before:?} became {after:?} in {reply}"
    );
}

/// Spells what is not ASCII as escapes, and so some characters as surrogate pairs.
fn escaped(json: &str) -> String {
    let spell = |c: char| {
        if c.is_ascii() {
            c.into()
        } else {
            String::from_iter(
                c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            )
        }
    };
    json.chars().map(spell).collect()
}

#[derive(Default)]
struct Splits {
    changes: usize,
    surrogate_pairs: usize,
}

impl Splits {
    /// Returns the last partial's leaves.
    fn follow<T: Animal>(&mut self, reply: &str, chars: usize) -> Vec<String> {
        let (mut tracker, mut shown) = (Tracker::<T>::default(), Vec::new());
        for piece in Vec::from_iter(reply.chars()).chunks(chars) {
            tracker.push(&String::from_iter(piece));
            while let Some(change) = tracker.advance() {
                assert!(!matches!(change, Change::Doomed { .. }), "{change:?} in {reply}");
                let now = leaves(&tracker.partial());
                assert_grew(&shown, &now, reply);
                (shown, self.changes) = (now, self.changes + 1);
            }
        }
        shown
    }
}

impl Visitor for Splits {
    fn visit<T: Animal>(&mut self) {
        let schema = T::schema();
        let mut sampler = Sampler::new(&schema);
        for sample in 0..SAMPLES {
            let json = sampler.valid();
            let reply =
                if sample % 2 == 0 { escaped(&json.to_string()) } else { format!("{json:#}") };
            self.surrogate_pairs += reply.matches("\\ud8").count();
            let value = T::parse(&reply).unwrap();
            let last = self.follow::<T>(&reply, 1);
            assert_eq!(self.follow::<T>(&reply, 2 + sample), last, "{reply}");
            let all = leaves(&value);
            assert!(last.iter().all(|leaf| all.contains(leaf)), "{last:?} is not in {value:?}");
            // With its defaults written out, and a line break to end a number, all of it shows.
            let full = serde_json::to_string(&value).unwrap() + "\n";
            let shown = self.follow::<T>(&full, 1);
            match PARTLY_SHOWN.iter().any(|name| std::any::type_name::<T>().contains(name)) {
                true => assert!(!shown.is_empty() || full == "[]\n", "{full}"),
                false => assert_eq!(shown, all, "{full}"),
            }

            let agent = Scripted::new([Step::text(&reply).in_pieces(1 + sample)])
                .model()
                .agent()
                .answer::<T>();
            let mut stream = agent.ask("Go.").stream().fail_early(true);
            let streamed = loop {
                if let StreamEvent::Done(reply) =
                    stream.next().now_or_never().flatten().unwrap().unwrap()
                {
                    break reply.data;
                }
            };
            assert_eq!(streamed, value);

            // Damage must not panic or hang it either.
            let mut tracker = Tracker::<T>::default();
            tracker.push(&reply.replacen(
                ["\"", "]", ":", "}", "{", ","][sample % 6],
                ["", "}", "\\"][sample % 3],
                1 + sample / 6,
            ));
            assert!(std::iter::from_fn(|| tracker.advance()).count() <= reply.len());
        }
    }
}

#[test]
fn partials_only_grow_and_end_in_the_value_that_parse_gives() {
    let mut splits = Splits::default();
    visit_all(&mut splits);
    assert!(
        splits.changes > 1000 && splits.surrogate_pairs > 10,
        "{} and {}",
        splits.changes,
        splits.surrogate_pairs
    );
}
