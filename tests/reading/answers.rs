//! Finding the answer, and the slips that cost no retry: for types, schemas and streams alike.

use std::fmt::Debug;

use serde::Serialize;
use serde_json::{Value, json};
use typed_output::RepairKind::*;
use typed_output::{Change, Format, Output, Partial, Plain, RepairKind, Tracker};

use crate::{issues, read};

#[derive(Debug, Output, Serialize)]
struct House {
    name: String,
    open: bool,
    rooms: Vec<u8>,
    owner: Option<String>,
}

#[derive(Debug, Output, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Count {
    One,
    Two,
    #[serde(other)]
    Many,
}

const HOUSE: &str = r#"{"name":"Manor","open":true,"rooms":[1,2],"owner":null}"#;

/// The last partial value, as text, and whether the stream was doomed.
fn follow<T: Output<Growth: typed_output::shape::Growth<T, Partial: Debug>>>(
    reply: &str,
    chars: usize,
) -> (String, bool) {
    let (mut tracker, mut is_doomed) = (Tracker::<T>::default(), false);
    for piece in Vec::from_iter(reply.chars()).chunks(chars) {
        tracker.push(&String::from_iter(piece));
        while let Some(change) = tracker.advance() {
            is_doomed |= matches!(change, Change::Doomed { .. });
        }
    }
    (format!("{:?}", tracker.partial()), is_doomed)
}

/// The type, its schema and its stream all read `reply` as they read the strict `json`.
fn assert_reads<T>(reply: &str, json: &str, repairs: &[RepairKind])
where
    T: Output<Kind = Plain> + Serialize + 'static,
    Partial<T>: Debug,
{
    let wanted = (serde_json::from_str::<Value>(json).unwrap(), repairs.to_vec());
    let (value, made) = read(&Format::of::<T>(), reply);
    assert_eq!((json!(value), made), wanted, "{reply}");
    assert_eq!(read(&Format::from_schema(T::schema()).unwrap(), reply), wanted, "{reply}");
    for chars in [1, 3, usize::MAX].into_iter().filter(|_| !repairs.contains(&BareLabel)) {
        assert_eq!(follow::<T>(reply, chars), (follow::<T>(json, 1).0, false), "{reply}");
    }
}

fn assert_no_answer<T: Output + Debug>(reply: &str) {
    assert!(T::parse(reply).expect_err(reply).is_unreadable(), "{reply}");
    assert!(Format::from_schema(T::schema()).unwrap().parse(reply).is_err(), "{reply}");
}

#[test]
fn a_slip_that_is_not_ambiguous_is_a_recorded_repair() {
    for (reply, repair) in [
        (HOUSE.replace("2]", "2,]").replace("null}", "null,\n}"), TrailingComma),
        (HOUSE.replace("true,", "true, // it's \"open\"\n/* ] */ # too\n"), Comment),
        (HOUSE.replace("\"name\"", "name").replace("\"open\"", "open "), UnquotedKey),
        (HOUSE.replace('"', "'"), SingleQuotes),
        (HOUSE.replace("true", "True").replace("null", "None"), PythonWord),
    ] {
        assert_reads::<House>(&reply, HOUSE, &[repair]);
        assert_reads::<House>(&format!("So:\n```js\n{reply}\n```"), HOUSE, &[Fence, repair, Prose]);
    }
    assert_reads::<Vec<String>>("[\"a\neq\r\n\tb\"]", r#"["a\u000aeq\r\n\tb"]"#, &[RawLineBreak]);
    assert_reads::<Vec<String>>(
        r#"['say "None", // don\'t',]"#,
        r#"["say \"None\", // don't"]"#,
        &[SingleQuotes, TrailingComma],
    );
}

#[test]
fn a_label_needs_no_quotes_but_other_text_does() {
    for reply in ["TWO", " TWO.\n", "**TWO**", "`TWO`", "```\nTWO\n```"] {
        assert_reads::<Count>(reply, r#""TWO""#, &[BareLabel]);
    }
    assert_reads::<Option<Count>>(
        "<think>ONE</think>two",
        r#""TWO""#,
        &[Thinking, BareLabel, LetterCase],
    );
    let choice = Format::choice(["2", "true", "None", "a [b]", "e.g."]).unwrap();
    for label in ["2", "true", "None", "a [b]", "e.g."] {
        assert_eq!(read(&choice, label), (label.to_owned(), vec![BareLabel]));
    }
    for reply in ["Not TWO", "TWO?", "ONE\nTWO", "I don't know"] {
        assert_no_answer::<Count>(reply);
        assert_no_answer::<String>(reply);
    }
    assert_eq!(
        issues::<Count>("SIX"),
        [r#"expected one of "ONE", "TWO", "MANY", got plain text: SIX"#]
    );
}

#[test]
fn a_value_that_stands_apart_is_the_answer() {
    for form in [
        "Here: @",
        "Sure! @ Hope that helps.",
        "**Answer:** @ (as [1] has it)",
        "<final_answer>@</final_answer> Enjoy!",
        "It's below [see notes].\r\n\r\n@\r\n\r\nThat is all.",
        "@\nOnce more: @",
    ] {
        assert_reads::<House>(&form.replace('@', HOUSE), HOUSE, &[Prose]);
    }
    for reply in ["The years: [14, 39].", "As [1] says:\n[14, 39]\nSee [the book](a.html)."] {
        assert_reads::<Vec<u32>>(reply, "[14,39]", &[Prose]);
    }
    assert_reads::<Vec<u32>>("Found: [].", "[]", &[Prose]);
    for reply in ["There is 1. **It is:**\n[1]", "The best sources:\n[ 1 ]", "[1]\nThat is all."] {
        assert_reads::<Vec<u32>>(reply, "[1]", &[Prose]);
    }
    assert_reads::<Vec<u32>>("There is one.\n```\n[1]\n```", "[1]", &[Fence, Prose]);
    assert_reads::<Vec<u32>>("There are none.\n[]", "[]", &[Prose]);
    assert_reads::<Vec<u32>>("There are two.\n[1914, 1939]", "[1914,1939]", &[Prose]);
    assert_reads::<Vec<u32>>("[14,39]\nOnce more: [14, 39]", "[14,39]", &[Prose]);
    assert_reads::<House>(&format!("Here: {}", HOUSE.replace('[', "[\n")), HOUSE, &[Prose]);
}

#[test]
fn brackets_inside_a_sentence_are_no_answer() {
    for reply in [
        "The years are 1914 and 1939 [1].",
        "The years are 1914 and 1939.[1]",
        "It was 1914. [1, 2]",
        "1914 and 1939. Source: [1]",
        "1914 and 1939.\n[1] Smith, 1999",
        "1914\n\n[1]: https://example.org",
        "Scores lie in [0, 100] here.",
        "I would return `[]` if I knew none.",
        "- [ ] 1914\n- [ ] 1939",
        "[ ] 1914",
        "Milk: [ ]",
    ] {
        assert_no_answer::<Vec<u32>>(reply);
    }
    for form in ["I can't fill in @ from that.", "I need more, e.g. @.", "@ is only an example."] {
        assert_no_answer::<House>(&form.replace('@', HOUSE));
    }
}

#[test]
fn a_list_that_could_cite_the_prose_before_it_is_no_answer() {
    for citation in ["[1]", "[ 1 ]", "[112]", "[1, 2]", "[1][2]"] {
        for gap in ["\n", "\r\n\r\n", "\nSources:\n", " **Reference:** ", "<sup>"] {
            assert_no_answer::<Vec<u32>>(&format!("The years were 1914 and 1939.{gap}{citation}"));
        }
    }
    for reply in ["There is one.\n[1]", "Milk\n[ ]", "Perhaps this.\n[1]\nOr else:\n[2]"] {
        assert_no_answer::<Vec<u32>>(reply);
    }
}

#[test]
fn a_lone_scalar_may_be_written_as_prose_would_have_it() {
    for reply in ["TRUE", "True.", "**true**", "**TRUE.**\n", "```\nTRUE\n```"] {
        assert_reads::<bool>(reply, "true", &[BareLabel]);
    }
    assert_reads::<Option<bool>>("<think>true</think>False.", "false", &[Thinking, BareLabel]);
    assert_eq!(read(&Format::of::<i8>(), "**-7**"), (-7, vec![Prose]));
    assert_eq!(read(&Format::of::<String>(), r#""Ada"."#), ("Ada".into(), vec![Prose]));
    for reply in ["Not TRUE", "TRUE?", "TRUE\nFALSE", "~~true~~", "Yes", "**1**"] {
        assert_no_answer::<bool>(reply);
    }
    for reply in ["3.", "3...", ".5", "* 5", "**3** or **4**", "3*4", "TRUE"] {
        assert_no_answer::<f64>(reply);
    }
}

#[test]
fn a_malformed_answer_is_not_prose_and_two_answers_are_none() {
    for reply in [
        "[1, 2] Sorry, I mean [1, 2, 3,]",
        "[1, 2]\nSorry, I mean [1, 2, three].",
        "[1, 2]\nSorry, I mean [3].",
        "[1, 2]\nOr: [1, 2, 3",
        "[1, 2, ...]\nSource:\n[1]",
        "[1, 2, // ... and so on\n]",
        "[1, 2, // and many others...\n]",
        "[1, 2 /* Etc. */]",
        "[1, 2, # remaining items omitted\n]",
        "[1, 2 /* cut",
        "[1 2]",
        "[1,,2]",
        "[,]",
        "[1,000]",
        "[0x10]",
        "[NaN]",
    ] {
        assert_no_answer::<Vec<u32>>(reply);
    }
    for reply in ["['it's']", "[\"a,\n\"b\"]", "['a', 'b", "[undefined]", "[“a”]"] {
        assert_no_answer::<Vec<String>>(reply);
    }
    assert!(issues::<Vec<String>>(r#"["C:\Users"]"#)[0].contains("double the backslash"));
}

#[test]
fn thinking_is_never_the_answer() {
    let draft = HOUSE.replace("Manor", "Draft").replace("2]", "-2]");
    for (open, close) in [
        ("<think>", "</think>"),
        ("<Thinking>\n", "\n</Thinking>"),
        ("[THINK]", "[/THINK]"),
        ("[thought]", "[/thought]"),
        ("Let me see [0, 1) or }:\n", "\n</think>\n"),
        ("Perhaps:\n", "[/THINK]"),
    ] {
        assert_no_answer::<House>(&format!("{open}{draft}{close}I don't know"));
        assert_reads::<House>(&format!("{open}{draft}{close}{HOUSE}"), HOUSE, &[Thinking]);
    }
    assert_no_answer::<House>(&format!("<draft>\n{HOUSE}\n</draft>\nI don't know"));
    assert_no_answer::<House>(&format!("<reasoning>\n{HOUSE}"));
    assert_reads::<House>(&format!("{HOUSE}\n<think>{draft}</think>"), HOUSE, &[Thinking]);
    let quoted = HOUSE.replace("Manor", "</think> <think>");
    assert_reads::<House>(&format!("Here: {quoted}"), &quoted, &[Prose]);
    // A stream gives up on a reply that opens with a bad answer, so `parse` must too.
    let late = format!("{draft}</think>{HOUSE}");
    assert!(follow::<House>(&late, 1).1 && House::parse(&late).is_err());
}

#[test]
fn a_stream_never_takes_an_inner_value_for_the_answer() {
    #[derive(Debug, Output)]
    struct Place {
        name: String,
        guests: Option<Vec<Place>>,
    }
    let json = "{\"name\":\"Manor\",\"guests\":[\n{\"name\":\"Ada\"}]}";
    assert_eq!(follow::<Place>(&format!("Here: {json}"), 1), follow::<Place>(json, 1));
    assert_eq!(follow::<Place>(&format!("It is not {json}"), 1).0, "None");
}

#[test]
fn the_stream_of_a_run_time_schema_follows_the_value_that_parse_gives() {
    let format = Format::from_schema(json!({ "type": "object" })).unwrap();
    let reply = "[\"a list\"]\nIs no object. This is:\n{\"n\":1}";
    let mut tracker = format.tracker();
    tracker.push(reply);
    while tracker.advance().is_some() {}
    assert_eq!(tracker.partial(), Some(&format.parse(reply).unwrap()));
}
