use std::fmt::Debug;

use typed_output::testing::{Scripted, Step};
use typed_output::{Change, Output, Partial, StreamEvent, Tracker};

use crate::{GOOD, Guest, Mood, Mystery};

/// What `look` sees as the reply arrives a character at a time, each time that changes.
fn seen<T: Output, V: PartialEq>(reply: &str, look: impl Fn(&Partial<T>) -> V) -> Vec<V> {
    let (mut tracker, mut views) = (Tracker::<T>::default(), Vec::new());
    for c in reply.chars() {
        tracker.push(c.encode_utf8(&mut [0; 4]));
        while tracker.advance().is_some() {
            views.extend(tracker.partial().map(&look));
        }
    }
    views.dedup();
    views
}

fn shown<T: Output>(reply: &str) -> Vec<String>
where
    Partial<T>: Debug,
{
    seen::<T, _>(reply, |partial| format!("{partial:?}").replace("Some", "").replace("None", "_"))
}

#[test]
fn a_string_grows_by_whole_characters_and_never_shows_what_trim_removes() {
    let names = seen::<Guest, _>(r#"{"name":"\n A\u00e9 \ud83e\udd80 ","mood":"calm"}"#, |guest| {
        guest.name.clone()
    });
    assert_eq!(names.into_iter().flatten().collect::<Vec<_>>(), ["", "A", "Aé", "Aé 🦀"]);
}

#[test]
fn a_tag_or_a_number_appears_only_when_whole() {
    assert_eq!(seen::<Guest, _>(r#"{"mood":"ang"#, |guest| guest.mood.is_some()), [false]);
    assert_eq!(
        seen::<Guest, _>(r#"{"mood":"angry""#, |guest| guest.mood == Some(Mood::Angry)),
        [false, true]
    );
    assert_eq!(seen::<Mystery, _>(GOOD, |mystery| mystery.year), [None, Some(1928)]);
}

#[test]
fn the_answer_is_found_after_thinking_and_a_fence() {
    let reply = format!("<think>\n{{\"year\":1}}\n</think>\nHere {{it}} is:\n```json\n{GOOD}\n```");
    assert_eq!(seen::<Mystery, _>(&reply, |mystery| mystery.year), [None, Some(1928)]);
}

#[test]
fn a_variant_grows_once_its_tag_is_whole_in_every_layout() {
    macro_rules! layout {
        ($reply:literal, $($serde:tt)*) => {{
            #[derive(Debug, Output)]
            #[serde($($serde)*)]
            enum Act {
                Say { words: String },
                Wait,
            }
            assert_eq!(shown::<Act>($reply).last().unwrap(), r#"Say { words: ("hi") }"#);
            shown::<Act>($reply).len()
        }};
    }
    assert_eq!(layout!(r#"{"Say":{"words":"hi"#, rename = "Act"), 4);
    assert_eq!(layout!(r#"{"t":"say","words":"hi"#, tag = "t"), 4);
    assert_eq!(layout!(r#"{"words":"hi","t":"Say""#, tag = "t"), 1);
    assert_eq!(layout!(r#"{"t":"Say","c":{"words":"hi"#, tag = "t", content = "c"), 4);
}

#[test]
fn transformed_caught_flattened_and_untagged_values_appear_complete() {
    #[derive(Debug, Output)]
    #[serde(untagged)]
    enum Key {
        Name(String),
    }
    #[derive(Output)]
    struct Door {
        #[output(transform = |text: String| text.len())]
        sign: usize,
        #[output(len = 1, catch = "?")]
        mark: String,
        key: Key,
        #[serde(flatten)]
        owner: Guest,
    }
    assert_eq!(
        shown::<Door>(r#"{"sign":"abc","name":"Ada","mark":"xy","key":"brass","mood":"calm"}"#),
        [
            "Door { sign: _, mark: _, key: _, owner: _ }",
            "Door { sign: (3), mark: _, key: _, owner: _ }",
            r#"Door { sign: (3), mark: ("?"), key: _, owner: _ }"#,
            r#"Door { sign: (3), mark: ("?"), key: (Name("brass")), owner: _ }"#,
            r#"Door { sign: (3), mark: ("?"), key: (Name("brass")), owner: (Guest { name: "Ada", mood: Calm }) }"#,
        ]
    );
}

#[test]
fn a_reply_that_can_no_longer_pass_says_why_and_stops_growing() {
    let cases = [
        (GOOD.replace("Ada", "Bob"), "- guests[0]: anyone but Bob", true),
        (
            GOOD.replace("Ada", "Adalbertine"),
            "- guests[0].name: expected 1 to 9 characters, got 11",
            true,
        ),
        (GOOD.replace("}]", "},{}]"), "- guests: expected exactly 2 items, got more", true),
        (GOOD.replace("1928", "-1"), "- year: expected an integer from 0 to 65535, got -1", false),
    ];
    for (reply, expected, much) in cases {
        let mut tracker = Tracker::<Mystery>::default();
        tracker.push(&reply);
        let Some(Change::Doomed { issues, much_remains, .. }) =
            std::iter::from_fn(|| tracker.advance()).last()
        else {
            panic!("{reply}")
        };
        assert_eq!((issues.to_string().as_str(), much_remains), (expected, much));
        assert!(tracker.partial().unwrap().culprit.is_none());
    }
}

#[test]
fn a_bracketed_remark_before_the_answer_dooms_nothing() {
    let mut tracker = Tracker::<Vec<u8>>::default();
    tracker.push("[see below]\n[1,2]");
    let mut changes = std::iter::from_fn(|| tracker.advance());
    assert!(!changes.any(|change| matches!(change, Change::Doomed { .. })));
    assert_eq!(tracker.partial().unwrap().done, [1, 2]);
}

#[test]
fn a_bracketed_or_quoted_phrase_before_the_answer_dooms_nothing() {
    #[derive(Debug, PartialEq, Output)]
    #[serde(untagged)]
    enum Names {
        Initial(char),
        Full(Vec<String>),
    }
    fn dooms<T: Output>(reply: &str) -> bool {
        assert!(T::parse(reply).is_ok(), "{reply}");
        let mut tracker = Tracker::<T>::default();
        tracker.push(reply);
        std::iter::from_fn(|| tracker.advance())
            .any(|change| matches!(change, Change::Doomed { .. }))
    }
    assert!(!dooms::<Vec<String>>(r#"[1, see below] ["Ada"]"#));
    assert!(!dooms::<Names>(r#""Gladly", I say: ["Ada"]"#));
}

#[tokio::test]
async fn a_draft_that_turns_out_to_be_thinking_is_taken_back() {
    let reply = Step::text("Perhaps:\n[1, 2]\n</think>[3]").in_pieces(2);
    let agent = Scripted::new([reply]).model().agent().answer::<Vec<u8>>();
    let (mut stream, mut shown) = (agent.ask("Go.").stream(), Vec::new());
    while let Some(event) = stream.next().await {
        match event.unwrap() {
            StreamEvent::Item { partial, .. } => shown.push(partial.done.last().copied()),
            StreamEvent::Restarted => shown.push(None),
            StreamEvent::Done(reply) => assert_eq!(reply.data, [3]),
            _ => {}
        }
    }
    assert_eq!(shown, [Some(1), Some(2), None, Some(3)]);
}

#[test]
fn a_doom_waits_until_the_value_is_surely_the_answer() {
    let (mut tracker, mut dooms) = (Tracker::<Vec<u8>>::default(), 0);
    for piece in r#"[300, 1, "two", 3"#.split_inclusive(|_| true) {
        tracker.push(piece);
        dooms += std::iter::from_fn(|| tracker.advance())
            .filter(|change| matches!(change, Change::Doomed { .. }))
            .count();
    }
    assert_eq!(dooms, 1);
}
