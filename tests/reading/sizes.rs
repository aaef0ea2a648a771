//! Replies that are large enough for quadratic time to hold up the suite for minutes.

use serde_json::Value;
use typed_output::{Output, Tracker};

#[test]
fn a_flattened_untagged_enum_is_read_at_any_depth() {
    #[derive(Output)]
    struct Node {
        #[serde(flatten)]
        body: Body,
    }
    #[derive(Output)]
    #[serde(untagged)]
    enum Body {
        Left { next: Box<Node>, left: bool },
        Right { next: Box<Node>, right: bool },
        Leaf { items: Vec<u8> },
    }
    for (items, depth) in [(1_000, 40), (10_000, 40), (10_000, 100)] {
        let leaf = format!(r#"{{"items":[{}1]}}"#, "1,".repeat(items - 1));
        let reply = r#"{"next":"#.repeat(depth) + &leaf + &r#","right":true}"#.repeat(depth);
        let mut node = Node::parse(&reply).unwrap();
        while let Body::Right { next, .. } = node.body {
            node = *next;
        }
        assert!(matches!(node.body, Body::Leaf { items: read } if read.len() == items));
    }
}

#[test]
fn long_runs_of_unfinished_things_hold_no_answer() {
    for (start, unit) in [("", "[/*</think>"), ("[/*", "a "), ("[", "1"), ("See ", "[1] [a] ")] {
        let reply = start.to_owned() + &unit.repeat(500_000 / unit.len());
        assert!(Vec::<Value>::parse(&reply).unwrap_err().is_unreadable());
        let mut tracker = Tracker::<Vec<Value>>::default();
        for piece in reply.as_bytes().chunks(16) {
            tracker.push(str::from_utf8(piece).unwrap());
            while tracker.advance().is_some() {}
        }
        assert!(tracker.partial().is_none_or(|list| list.done.is_empty()));
    }
}
