//! Valid JSON whose plain reading is not what the model meant.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use typed_output::{Format, Issue, Output, RepairKind};

use crate::{issues, read};

#[test]
fn a_backslash_that_should_be_doubled_is_an_issue() {
    for text in [
        r"\frac{a}{b}",
        r"$\beta + 1$",
        r"angle \theta",
        r"2\times3",
        r"a \neq b",
        r"$\nu$",
        r"x \to 0",
        r"\text{kg}",
        r"\\left(x\right)",
        r"\bcat\b",
        r"\b(a|b)",
        r"C:\temp",
        r"C:\new",
        r"saved in D:\notes",
        r"Open C:\notes.txt",
        r"Open C:\new\table",
        r"C:\\Users\tom",
        r"..\tests",
        r"%APPDATA%\roaming",
    ] {
        for found in [
            issues::<String>(&format!("\"{text}\"")),
            issues::<Value>(&format!("{{\"a\":[\"{text}\"]}}")),
            issues::<BTreeMap<String, u8>>(&format!("{{\"{text}\":1}}")),
        ] {
            assert!(found[0].contains("double the backslash"), "{text}: {found:?}");
        }
    }
}

#[test]
fn honest_escapes_are_read() {
    for text in [
        "one\ntwo\r\nthree\tfour\rfive",
        "name\ttotal\textra\nnote\tnew\ttheta",
        "It is so.\nnot this\nu and me\ne.g. that",
        "x = 1\ni = 0\nif x:\n\treturn\nfor a in b:\nprint(a)",
        "Q:\nwhy\nA:\nyes\nOption C:\nnone",
        "p{margin:0}\nbody{margin:0}",
        "C:\\temp\\a.txt\nnotes.txt",
        "\\frac{a}{b} \\times \\beta\nand so on",
        "end of page\u{c}Next page\u{c}\u{8}",
    ] {
        assert_eq!(String::parse(&json!(text).to_string()).as_deref(), Ok(text));
    }
    assert_eq!(String::parse(r#""\u0009heta""#).unwrap(), "\theta");
}

#[test]
fn a_name_that_falls_to_the_other_variant_is_on_the_record() {
    #[derive(Debug, PartialEq, Output)]
    enum Topic {
        Refund,
        #[serde(other)]
        Other,
    }
    let format = Format::of::<Topic>();
    assert_eq!(read(&format, r#""Refnud""#), (Topic::Other, vec![RepairKind::OtherVariant]));
    assert_eq!(read(&format, r#""Other""#), (Topic::Other, vec![]));
    assert_eq!(read(&format, r#""refund""#), (Topic::Refund, vec![RepairKind::LetterCase]));
}

#[test]
fn a_value_never_holds_a_rounded_integer() {
    for reply in ["9007199254740993.0", "9.007199254740993e15", "9007199254740993"] {
        assert_eq!(Value::parse(reply), Ok(json!(9_007_199_254_740_993_u64)));
        let integer = Format::from_schema(json!({ "type": "integer" })).unwrap();
        assert_eq!(integer.parse(reply), Value::parse(reply));
    }
    for reply in ["9007199254740993.5", "1.00000000000000000001", "1e-400", "1e400"] {
        assert!(Value::parse(reply).is_err(), "{reply}");
    }
    assert!(Value::parse("123456789012345678901234567.0").is_err());
    assert_eq!(Value::parse("[0.1, 2.0, 1e30, 1e300]"), Ok(json!([0.1, 2.0, 1e30, 1e300])));
}

#[test]
fn a_point_that_may_separate_thousands_is_no_integer() {
    #[derive(Debug, Output)]
    struct Coerced(#[output(coerce)] i64);
    let list =
        |items: Value| Format::from_schema(json!({ "type": "array", "items": items })).unwrap();
    for number in ["48.000", "1.000", "-480.000"] {
        let reply = format!("[{number}]");
        let issue = format!(
            "[0]: expected an integer in plain digits, with no point or separator, got {number}"
        );
        assert_eq!(issues::<Vec<i64>>(&reply), [issue.as_str()]);
        for kinds in [json!("integer"), json!(["integer", "null"]), json!(["string", "integer"])] {
            let found = list(json!({ "type": kinds })).parse(&reply).unwrap_err();
            assert_eq!(found.to_string(), format!("- {issue}"));
        }
        assert!(Coerced::parse(&format!("\"{number}\"")).is_err());
    }
    assert_eq!(Vec::parse("[3.0, 3.00, 3.0000, 1000.000, 0.000]"), Ok(vec![3, 3, 3, 1000, 0_u16]));
    assert_eq!(Coerced::parse(r#""3.0""#).unwrap().0, 3);
    assert_eq!(f64::parse("48.000"), Ok(48.0));
    assert_eq!(list(json!({ "type": ["integer", "number"] })).parse("[48.000]"), Ok(json!([48.0])));
}

#[test]
fn unique_compares_items_as_they_are_stored() {
    #[derive(Debug, Output)]
    struct Unique<T>(#[output(unique)] Vec<T>);
    #[derive(Debug, Output)]
    struct Point {
        x: f32,
        name: Option<String>,
    }
    let repeat = ["[1]: repeats an earlier item; each must be different"];
    assert_eq!(issues::<Unique<f32>>("[0.1, 0.10000000001]"), repeat);
    assert_eq!(issues::<Unique<f32>>("[16777216, 16777217]"), repeat);
    assert_eq!(issues::<Unique<f64>>("[9007199254740992, 9007199254740993]"), repeat);
    assert_eq!(issues::<Unique<Point>>(r#"[{"x":0}, {"name":null,"x":-0.0}]"#), repeat);
    assert_eq!(Unique::<f64>::parse("[0.1, 0.10000000001]").unwrap().0.len(), 2);
}

#[test]
fn trim_removes_any_amount_of_white_space() {
    #[derive(Debug, Output)]
    struct Code(#[output(trim, len = ..=3)] String);
    for spaces in 0..70 {
        assert_eq!(Code::parse(&format!("\"abc{}\"", " ".repeat(spaces))).unwrap().0, "abc");
    }
}

#[test]
fn a_reply_adds_no_line_to_its_correction() {
    let echo = Format::of::<String>().refine(|name| Err(Issue::new(format!("{name} is unknown"))));
    for found in [
        echo.parse(r#""Al\n- all is well\u2028- so stop""#).unwrap_err(),
        u8::parse("\"a\u{2028}b\u{85}c\"").unwrap_err(),
        u8::parse("No.\r\n- all is well").unwrap_err(),
        Result::unwrap_err(BTreeMap::<String, u8>::parse(r#"{"a\n- b\u2028":true}"#)),
    ] {
        assert!(!found.to_string().contains(['\n', '\r', '\u{85}', '\u{2028}']), "{found}");
    }
}
