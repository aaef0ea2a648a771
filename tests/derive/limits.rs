//! Huge and deep replies: a quick, short issue, and bounded work.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde_json::Value;
use typed_output::{Format, Limits, Output};

use crate::issues;
use crate::zoo::types::*;

const TOO_DEEP: [&str; 1] = ["the JSON is nested more than 128 levels deep"];

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

/// The stack of a tokio worker.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[derive(Debug, Output, serde::Serialize)]
#[serde(untagged)]
enum Nested {
    Leaf(u8),
    List(Vec<Nested>),
    Boxed {
        #[serde(flatten)]
        inner: Option<Box<Link>>,
    },
}

#[derive(Debug, Output, serde::Serialize)]
#[serde(tag = "is")]
enum Link {
    To { next: Nested },
}

#[test]
fn a_reply_past_the_size_limit_is_not_read() {
    assert_eq!(
        issues::<u8>(&" ".repeat((16 << 20) + 1)),
        ["the reply has 16777217 bytes, over the limit of 16777216; write less"]
    );
    let format = Format::of::<Value>().limits(Limits { bytes: 7, nesting: 2 });
    assert!(format.parse("[[123]]").is_ok());
    assert!(format.parse("[[1234]]").is_err());
    assert!(format.parse("[[[]]]").is_err());
}

#[test]
fn nesting_up_to_the_limit_fits_a_small_stack() {
    on_a_small_stack(|| {
        Value::parse(&nest(r#"{"a":"#, "1", "}", 128)).unwrap();
        Nested::parse(&nest("[", "1", "]", 128)).unwrap();
        Nested::parse(&nest(r#"{"is":"To","next":"#, "1", "}", 128)).unwrap();
        Expr::parse(&nest(r#"{"of":"#, r#"{"op":"Number","value":1}"#, r#","op":"Not"}"#, 127))
            .unwrap();
    });
}

#[test]
fn nesting_past_the_limit_is_one_short_issue() {
    on_a_small_stack(|| {
        let brackets = "[".repeat(100_000);
        assert_eq!(issues::<Value>(&nest("[", "", "]", 129)), TOO_DEEP);
        assert_eq!(issues::<Value>(&brackets), TOO_DEEP);
        assert_eq!(issues::<Nested>(&brackets), TOO_DEEP);
        assert_eq!(issues::<u8>(&format!("Here: {brackets}")), TOO_DEEP);
        assert_eq!(issues::<Empty>(&format!(r#"{{"unknown":{brackets}"#)), TOO_DEEP);
        assert_eq!(issues::<Expr>(&r#"{"op":"Not","of":"#.repeat(10_000)), TOO_DEEP);
        let quoted = nest("[", &format!("{:?}", nest("[", "", "]", 100)), "]", 100);
        assert!(Nested::parse(&quoted).unwrap_err().to_string().len() < 1000);
    });
}

#[test]
fn a_type_that_recurs_without_using_up_text_ends() {
    #[derive(Debug, Output, serde::Serialize)]
    #[serde(untagged)]
    enum Loop {
        Again(Box<Loop>),
        Leaf(u8),
    }
    #[derive(Debug, Output, serde::Serialize)]
    struct Flat {
        #[serde(flatten)]
        again: Option<Box<Flat>>,
    }
    on_a_small_stack(|| {
        assert_eq!(issues::<Loop>("true"), TOO_DEEP);
        assert_eq!(issues::<Flat>("{}"), TOO_DEEP);
    });
}

#[test]
fn thousands_of_issues_make_a_short_correction() {
    let reply = format!("[{}{{}}]", r#"{"name":1,"level":"x"},"#.repeat(20_000));
    let found = Vec::<Hero>::parse(&reply).unwrap_err();
    assert_eq!(found.len() + found.omitted(), 40_002);
    let correction = found.to_string();
    assert!(
        correction.len() < 1000 && correction.ends_with("- and 30002 more issues"),
        "{correction}"
    );

    let long_keys: BTreeMap<_, _> =
        (0..3000).map(|n| (format!("{n}{}", "k".repeat(200)), "v".repeat(200))).collect();
    let found = BTreeMap::<String, u8>::parse(&serde_json::to_string(&long_keys).unwrap());
    assert!(found.unwrap_err().to_string().len() < 5000);
}

thread_local!(static READS: Cell<usize> = const { Cell::new(0) });

#[derive(Debug, Output, serde::Serialize)]
struct Counted(#[refine(count, message = "")] u8);

fn count(_: &u8) -> bool {
    READS.set(READS.get() + 1);
    true
}

/// How many times a `Counted` is read.
fn reads<T: Output>(reply: &str, passes: bool) -> usize {
    READS.set(0);
    assert_eq!(T::parse(reply).is_ok(), passes);
    READS.get()
}

#[test]
fn untagged_recursion_rereads_a_value_only_for_each_level_above_it() {
    #[derive(Debug, Output, serde::Serialize)]
    #[serde(untagged)]
    enum Chain {
        Left { next: Box<Chain>, left: bool },
        Right { next: Box<Chain>, right: bool },
        End(Counted),
    }
    for (close, passes) in
        [(r#","right":true}"#, true), (r#","right":true,"x":1}"#, true), ("}", false)]
    {
        assert!(
            (1..=3 * 60).contains(&reads::<Chain>(&nest(r#"{"next":"#, "1", close, 60), passes))
        );
    }
}

#[test]
fn late_tags_flattening_and_unique_read_each_value_once() {
    #[derive(Debug, Output, serde::Serialize)]
    #[serde(tag = "is")]
    enum Late {
        Item {
            #[serde(flatten)]
            stats: BTreeMap<String, Counted>,
            #[output(unique)]
            more: Vec<Late>,
        },
    }
    let items: Vec<_> =
        (0..2000).map(|n| format!(r#"{{"k{n}":1,"more":[],"is":"Item"}}"#)).collect();
    assert_eq!(
        reads::<Late>(&nest(r#"{"more":["#, &items.join(","), r#"],"is":"Item"}"#, 10), true),
        2000
    );
}

#[test]
fn a_type_with_large_frames_gets_an_issue_before_the_stack_runs_out() {
    #[derive(Output)]
    struct Level {
        #[serde(skip, default = "blank")]
        _tiles: [u8; 16 << 10],
        below: Option<Box<Level>>,
    }
    fn blank() -> [u8; 16 << 10] {
        [0; 16 << 10]
    }
    on_a_small_stack(|| {
        let nested = |depth| format!("{}null{}", r#"{"below":"#.repeat(depth), "}".repeat(depth));
        assert!(Level::parse(&nested(3)).is_ok_and(|level| level.below.is_some()));
        assert!(
            Level::parse(&nested(128)).is_err_and(|issues| issues.to_string().contains("nested"))
        );
    });
}

#[test]
fn many_flattened_options_give_a_small_schema_and_are_still_read_whole_or_not_at_all() {
    macro_rules! parts {
        ($($part:ident $a:ident $b:ident)*) => {
            $(#[derive(Debug, Output)] struct $part { $a: u8, $b: u8 })*
            #[derive(Debug, Output)]
            struct Entity { $(#[serde(flatten)] $a: Option<$part>),* }
        };
    }
    parts!(A a1 a2 B b1 b2 C c1 c2 D d1 d2 E e1 e2 F f1 f2 G g1 g2 H h1 h2 I i1 i2 J j1 j2 K k1 k2);
    let schema = Entity::schema().to_value();
    assert_eq!(schema["anyOf"].as_array().unwrap().len(), 64);
    let reply = serde_json::json!({ "a1": 1, "a2": 2, "k1": 3, "k2": 4 });
    assert!(jsonschema::is_valid(&schema, &reply) && Entity::parse(&reply.to_string()).is_ok());
    let format = typed_output::Format::of::<Entity>();
    let grammar = format.lower(typed_output::Dialect::Llguidance);
    assert!(jsonschema::is_valid(grammar.schema().as_value(), &serde_json::json!({})));
    assert!(format.lower(typed_output::Dialect::OpenAi).fallback().is_some());
    assert_eq!(issues::<Entity>(r#"{"k1":3}"#), ["k2: is missing; expected a number"]);
}
