//! What the reader repairs, and what it never does.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};
use typed_output::Output;
use typed_output::RepairKind::*;

use crate::zoo::types::*;
use crate::{issues, read};

#[derive(Debug, Output, Serialize)]
struct Count {
    n: u32,
}

#[test]
fn wrappings_around_one_answer_are_removed() {
    for (reply, repairs) in [
        ("\u{feff} {\"n\":2}\r\n", vec![]),
        ("```json\n{\"n\":2}\n```", vec![Fence]),
        (r#"`{"n":2}`"#, vec![Fence]),
        (r#"<think>try {"n":1}</think>{"n":2}"#, vec![Thinking]),
        (r#"<think>hm</think> <think>{"n":1}</think>{"n":2}"#, vec![Thinking]),
        (r#"As in [1] and [see below]: {"n":2}. Enjoy!"#, vec![Prose]),
        ("<think>{</think>Here:\n```\n{\"n\":2}\n```", vec![Thinking, Fence, Prose]),
    ] {
        assert_eq!(read::<Count>(reply), (json!({ "n": 2 }), repairs), "{reply}");
    }
}

#[test]
fn lossless_slips_are_repaired() {
    assert_eq!(read::<Color>(r#""DEEP_Blue""#), (json!("deep_blue"), vec![LetterCase]));
    assert_eq!(read::<Vec<u8>>("[3.0,2e1]"), (json!([3, 20]), vec![WholeNumber; 2]));
    assert_eq!(read::<Count>(r#""{\"n\":2}""#), (json!({ "n": 2 }), vec![Stringified]));
    assert_eq!(read::<Count>(r#"{"n":2,"why":[1]}"#), (json!({ "n": 2 }), vec![UnknownKey]));
    assert_eq!(read::<(u8, bool)>(r#"{"1":true,"0":1}"#), (json!([1, true]), vec![NumberedKeys]));
    assert_eq!(
        read::<BTreeMap<String, u8>>(r#"[{"key":"a","value":1}]"#),
        (json!({ "a": 1 }), vec![Pairs])
    );
}

#[test]
fn json_in_a_string_is_read_only_where_no_string_is_expected() {
    #[derive(Debug, Output, Serialize)]
    struct Picks {
        ids: Vec<u32>,
        note: String,
    }
    assert_eq!(
        read::<Picks>(r#"{"ids":"[4,5]","note":"[4,5]"}"#),
        (json!({ "ids": [4, 5], "note": "[4,5]" }), vec![Stringified])
    );
    assert_eq!(
        issues::<Picks>(r#"{"ids":"[4,5000000000]","note":""}"#),
        ["ids[1]: expected an integer from 0 to 4294967295, got 5000000000"]
    );
    assert_eq!(
        issues::<Picks>(r#"{"ids":"[4,5","note":""}"#),
        [r#"ids: expected a list, got "[4,5""#]
    );
}

#[test]
fn a_reply_without_exactly_one_whole_answer_is_unreadable() {
    for reply in [
        "",
        "Looks fine",
        r#"{"n":2"#,
        "{\"n\":7,\n\n\n\n",
        r#"{"n":1} or {"n":2}"#,
        r#"{"n":1} or rather {"n":"#,
        r#"{"broken": {"n":1}"#,
        r#"{"n":1},"more":2}"#,
        r#"<think>{"n":1}"#,
        r#"<think>hm</think><think>{"n":1}"#,
        r#"Well. <think>{"n":1}"#,
        r#"maybe {"n":1}</think>I can't say."#,
    ] {
        assert!(Count::parse(reply).expect_err(reply).is_unreadable(), "{reply}");
    }
    assert!(Vec::<u8>::parse("[1,2], 3").is_err());
    assert!(u8::parse("3 or 4").is_err());
    assert_eq!(issues::<Vec<String>>(r#"["hall","cel"#), ["the JSON stops before it is complete"]);
}

#[test]
fn nothing_is_rounded_dropped_or_picked() {
    assert_eq!(issues::<u8>("2.0000000000000000001").len(), 1);
    assert_eq!(issues::<Vec<u8>>("[1,null]").len(), 1);
    assert_eq!(
        issues::<BTreeSet<u8>>("[1,1]"),
        ["[1]: repeats an earlier item; each must be different"]
    );
    assert_eq!(issues::<Count>(r#"{"n":1,"\u006e":2}"#), ["n: is given more than once"]);
    assert_eq!(
        issues::<Value>(r#"{"a":1,"a":2}"#),
        ["a: repeats an earlier key; each must be different"]
    );
    assert_eq!(issues::<BTreeMap<u8, u8>>(r#"[{"key":1,"value":1},{"key":1,"value":2}]"#).len(), 1);
    assert_eq!(issues::<Adjacent>(r#"{"t":"Stop","t":"Jump"}"#), ["t: is given more than once"]);
    assert_eq!(
        issues::<Adjacent>(r#"{"t":"Paint","c":"red","c":"green"}"#),
        ["c: is given more than once"]
    );
    assert_eq!(issues::<External>(r#"{"Say":"a","Step":[1,1]}"#).len(), 1);
    assert_eq!(issues::<Place>(r#"{"room":"a","x":1,"y":2}"#).len(), 1);
}

#[test]
fn an_unknown_key_may_be_a_misspelling_of_a_missing_one() {
    assert_eq!(
        issues::<Hero>(r#"{"name":"Al","level":1,"titel":"Sir"}"#),
        [r#"titel: is not a known field; remove it, or rename it to "title""#]
    );
}

#[test]
fn letter_case_is_not_guessed_between_two_variants() {
    #[derive(Debug, PartialEq, Output)]
    enum Unit {
        #[serde(rename = "mW")]
        Milliwatt,
        #[serde(rename = "MW")]
        Megawatt,
    }
    assert_eq!(issues::<Unit>(r#""mw""#), [r#"expected one of "mW", "MW", got "mw""#]);
}

#[test]
fn untagged_variants_are_all_tried_before_any_repair_but_a_tag_is_final() {
    #[derive(Debug, PartialEq, Output)]
    enum Loose {
        Fixed(u8),
        #[serde(untagged)]
        Color(Color),
        #[serde(untagged)]
        List(Vec<u8>),
        #[serde(untagged)]
        Any(Value),
    }
    assert_eq!(Loose::parse(r#""[1]""#), Ok(Loose::Any(json!("[1]"))));
    assert_eq!(Loose::parse(r#""RED""#), Ok(Loose::Any(json!("RED"))));
    assert_eq!(
        issues::<Loose>(r#"{"Fixed":-1}"#),
        ["Fixed: expected an integer from 0 to 255, got -1"]
    );
}

#[test]
fn untagged_variants_are_not_guessed_between() {
    #[derive(Debug, Output, Serialize)]
    enum Alarm {
        Red,
    }
    #[derive(Debug, Output, Serialize)]
    #[serde(untagged)]
    enum Signal {
        Color(Color),
        Alarm(Alarm),
    }
    assert_eq!(issues::<Signal>(r#""RED""#).len(), 1);
    assert_eq!(read::<Signal>(r#""GREEN""#), (json!("green"), vec![LetterCase]));
    assert_eq!(
        issues::<FlatUntagged>(r#"{"id":1,"room":"a","x":1,"y":2}"#),
        ["room: is not a known field; remove it"]
    );
    assert_eq!(
        read::<Place>(r#"{"x":1,"y":2,"z":3}"#),
        (json!({ "x": 1, "y": 2 }), vec![UnknownKey])
    );
}

#[test]
fn a_mix_of_untagged_variants_is_refused_however_many_repairs_came_before() {
    let reply = format!(r#"[[{}1],{{"x":1,"y":2}}]"#, "1.0,".repeat(10_001));
    assert_eq!(
        issues::<(Vec<u8>, Untagged)>(&reply),
        ["[1]: fits several forms; write exactly one, as the schema has it"]
    );
}

#[test]
fn each_issue_says_what_was_expected_and_what_came() {
    #[derive(Debug, Output, Serialize)]
    struct Turn {
        hp: u8,
        act: Adjacent,
    }
    assert_eq!(
        issues::<Turn>(r#"{"hp":"lots","act":{"to":4}}"#),
        [
            r#"hp: expected an integer from 0 to 255, got "lots""#,
            r#"act.t: is missing; expected one of "Stop", "Paint", "Jump", "Cast""#
        ]
    );
}
