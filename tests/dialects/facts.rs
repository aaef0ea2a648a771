//! A grammar holds the shape of a reply, and never bends a fact in it.

use serde_json::{Value, json};
use typed_output::{Dialect, Format, Output};

use crate::{LOWERING, on_wire, paths, sent};

#[derive(Debug, Output)]
struct Facts {
    #[output(range = 0..=10_000)]
    total: u32,
    points: u8,
    #[output(range = 0.0..1.0)]
    share: f64,
    #[output(len = 2..=3)]
    fruits: Vec<String>,
    corners: [u8; 2],
    #[output(len = 2..=5)]
    name: String,
    initial: char,
    #[output(pattern = "^[A-Z]{3}$")]
    code: String,
    day: chrono::NaiveDate,
    hour: chrono::NaiveTime,
}

#[test]
fn a_value_that_breaks_a_rule_can_be_written_and_is_then_rejected() {
    let good = json!({
        "total": 1, "points": 1, "share": 0.5, "fruits": ["a", "b"], "corners": [1, 2],
        "name": "Ada", "initial": "A", "code": "ABC", "day": "2023-11-03", "hour": "21:30:00",
    });
    let misfits = json!({
        "total": [48_000, -5, 3.5], "points": [300, -1, 0.5], "share": [1, 12.5, -0.5],
        "fruits": [[], ["a", "b", "c", "d", "e"]], "corners": [[1], [1, 2, 3]],
        "name": ["A", "Ada ".repeat(40)], "initial": ["", "Ada"], "code": ["ABCD", "ab"],
        "day": ["03.11.2023", "4 May 1998"], "hour": ["9:30 pm"],
    });
    for dialect in LOWERING {
        let options = jsonschema::options().should_validate_formats(true);
        let provider = options.build(&sent::<Facts>(dialect)).unwrap();
        let format = on_wire::<Facts>(dialect);
        assert!(provider.is_valid(&good) && format.parse(&good.to_string()).is_ok());
        for (field, values) in misfits.as_object().unwrap() {
            for value in values.as_array().unwrap() {
                let mut reply = good.clone();
                reply[field] = value.clone();
                assert!(provider.is_valid(&reply), "{dialect:?} would bend {field}: {value}");
                assert_eq!(paths(format.parse(&reply.to_string())), [field.as_str()]);
            }
        }
    }
}

#[test]
fn the_form_of_a_date_or_a_time_is_spelled_out() {
    #[derive(Output)]
    struct Moments {
        day: Option<jiff::civil::Date>,
        hour: chrono::NaiveTime,
        local: jiff::civil::DateTime,
        instant: jiff::Timestamp,
    }
    let forms = ["as YYYY-MM-DD.", "as HH:MM:SS.", "as YYYY-MM-DDTHH:MM:SS.", "Z or an offset"];
    let spells_out = |schema: &Value| forms.map(|form| schema.to_string().matches(form).count());
    for dialect in LOWERING {
        assert_eq!(spells_out(&sent::<Moments>(dialect)), [1; 4], "{dialect:?}");
    }
    for dialect in LOWERING.into_iter().chain([Dialect::Standard, Dialect::Prompt]) {
        let lowered = Format::of::<Moments>().lower(dialect);
        assert_eq!(spells_out(lowered.for_prompt().as_value()), [1; 4], "{dialect:?}");
    }
    assert_eq!(spells_out(Moments::schema().as_value()), [0; 4]);
}

#[test]
fn a_range_keeps_its_bounds_only_where_its_options_are_scored_whole() {
    for dialect in LOWERING {
        let lowered = Format::range(0..=9_u8).lower(dialect);
        let provider = jsonschema::validator_for(lowered.schema().as_value()).unwrap();
        let takes_twelve =
            provider.is_valid(&json!(12)) || provider.is_valid(&json!({ "value": 12 }));
        assert_eq!(takes_twelve, dialect != Dialect::Llguidance, "{dialect:?}");
    }
    let share = Format::range(0.0..=1.0).lower(Dialect::Llguidance);
    assert!(jsonschema::is_valid(share.schema().as_value(), &json!(12)));
    assert!(jsonschema::is_valid(&sent::<u8>(Dialect::Llguidance), &json!(300)));
}

#[test]
fn a_choice_stays_forced() {
    for dialect in LOWERING {
        let lowered = Format::choice(["yes", "no"]).unwrap().lower(dialect);
        assert!(lowered.schema().as_value().to_string().contains(r#""enum":["yes","no"]"#));
    }
}
