//! Dates, times, decimals and other types that have one written form.

use std::fmt::Debug;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use jiff::civil;
use rust_decimal::Decimal;
use serde_json::json;
use typed_output::bounds::Part;
use typed_output::{Dialect, Format, Output};

use crate::listed;

const DIALECTS: [Dialect; 7] = {
    use Dialect::*;
    [Llguidance, LlamaCpp, OpenAi, Azure, Anthropic, Gemini, Ollama]
};

/// Each of `bad` is refused in words that hold `form`.
fn refuses<T: Output + Debug>(form: &str, bad: &[&str]) {
    let copied = ["03.11.2023", "4 May 1998", "03-11-20T10:00:00Z"].iter().chain(bad);
    for reply in copied.map(|text| json!(text)).chain([json!(20231103), json!({})]) {
        let issue = T::parse(&reply.to_string()).unwrap_err().to_string();
        assert!(issue.contains(form) && !issue.contains('^'), "{reply}: {issue}");
    }
}

/// The model is told the form before it writes, and again if it strays from it.
fn spells_out<T: Part + Debug + 'static>(form: &str, bad: &[&str]) {
    refuses::<T>(form, bad);
    for dialect in DIALECTS {
        let sent = Format::of::<Vec<T>>().lower(dialect).schema().as_value().to_string();
        assert!(sent.contains(form), "{dialect:?}: {sent}");
    }
}

#[test]
fn a_date_in_another_form_is_refused_in_plain_words() {
    let dates = ["23-11-03", "2023-11-3", "20231103", "2023-02-30"];
    spells_out::<NaiveDate>("YYYY-MM-DD", &dates);
    spells_out::<civil::Date>("YYYY-MM-DD", &dates);
    spells_out::<NaiveTime>("HH:MM:SS", &["9:30 pm", "25:00:00"]);
    spells_out::<civil::Time>("HH:MM:SS", &["9:30 pm", "10:30:60"]);
    spells_out::<NaiveDateTime>("YYYY-MM-DDTHH:MM:SS", &dates);
    spells_out::<civil::DateTime>("YYYY-MM-DDTHH:MM:SS", &dates);
    spells_out::<DateTime<Utc>>("YYYY-MM-DDTHH:MM:SS", &dates);
    spells_out::<DateTime<FixedOffset>>("YYYY-MM-DDTHH:MM:SS", &dates);
    spells_out::<jiff::Timestamp>("YYYY-MM-DDTHH:MM:SS", &["2023-11-03T10:30:60Z"]);
    spells_out::<jiff::Span>("PnDTnHnMnS", &[]);
    refuses::<uuid::Uuid>("8-4-4-4-12", &[]);
    refuses::<url::Url>("an absolute URL", &["https://ex.org/a or so", "Note: none"]);
}

#[test]
fn a_range_bounds_a_date_and_the_model_is_told() {
    const FIRST: NaiveDate = NaiveDate::from_ymd_opt(2020, 1, 1).unwrap();
    const LAST: NaiveDate = NaiveDate::from_ymd_opt(2020, 12, 31).unwrap();
    #[derive(Debug, Output)]
    struct Due(#[output(range = FIRST..=LAST)] Option<NaiveDate>);
    assert_eq!(Due::parse(r#""2020-01-01""#).unwrap().0, Some(FIRST));
    assert_eq!(Due::parse(r#""2020-12-31""#).unwrap().0, Some(LAST));
    assert!(Due::parse(r#""2021-01-01""#).is_err());
    let period = "no earlier than 2020-01-01 and no later than 2020-12-31";
    assert_eq!(
        listed(Due::parse(r#""0311-02-03""#)),
        [format!(r#"must be {period}, got "0311-02-03""#)]
    );
    for dialect in DIALECTS {
        let sent = Format::of::<Due>().lower(dialect).schema().as_value().to_string();
        assert!(sent.contains(period) && sent.contains("YYYY-MM-DD"), "{dialect:?}: {sent}");
    }
}

#[test]
fn it_bounds_times_items_instants_and_defaults_too() {
    #[derive(Debug, Output)]
    struct Shift {
        #[output(each(range = ..civil::time(17, 0, 0, 0)))]
        breaks: Vec<civil::Time>,
        #[output(range = DateTime::UNIX_EPOCH.., transform = |at: DateTime<Utc>| at.timestamp())]
        logged: i64,
        #[output(default, range = civil::date(2020, 1, 1)..)]
        day: civil::Date,
    }
    let good =
        r#"{"breaks":["16:59:59.9"],"logged":"1969-12-31T23:30:00-01:00","day":"2020-01-01"}"#;
    assert_eq!(Shift::parse(good).unwrap().logged, 1800);
    assert_eq!(
        listed(Shift::parse(r#"{"breaks":["17:00:00"],"logged":"1970-01-01T00:30:00+01:00"}"#)),
        [
            r#"breaks[0]: must be before 17:00:00, got "17:00:00""#,
            r#"logged: must be no earlier than 1970-01-01T00:00:00Z, got "1970-01-01T00:30:00+01:00""#,
            "day: is missing; expected a string",
        ]
    );
}

#[test]
fn an_empty_range_of_dates_fails_before_any_request() {
    #[derive(Output)]
    struct Stay {
        #[output(range = civil::date(2021, 1, 1)..=civil::date(2020, 1, 1))]
        day: civil::Date,
    }
    let error = Format::of::<Stay>().check().unwrap_err().to_string();
    assert_eq!(error, "in `Stay`, at `day`, this `range` is empty: put the smaller bound first");
}

#[test]
fn a_decimals_range_is_exact() {
    const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);
    const MOST: u32 = 100;
    #[derive(Debug, Output)]
    struct Price(#[output(range = CENT..MOST)] Decimal);
    #[derive(Debug, Output)]
    struct Rate(#[output(range = 60 - 60..=0.1)] Decimal);
    assert!(Price::parse("0.01").is_ok() && Price::parse("99.99999999999999999999").is_ok());
    assert!(Price::parse("100.0").is_err());
    assert_eq!(
        listed(Price::parse("0.00999999999999999999999")),
        ["expected a number of at least 0.01 and below 100, got 0.00999999999999999999999"]
    );
    assert_eq!(Price::schema().as_value()["minimum"], 0.01);
    assert!(Rate::parse("0.1").is_ok() && Rate::parse("0.10000000000000000001").is_err());
}

#[test]
fn two_spellings_of_one_value_are_not_unique() {
    #[derive(Debug, Output)]
    struct Each<T>(#[output(unique)] Vec<T>);
    let id = "67e55044-10b1-426f-9247-bb680e5fe0c8";
    assert!(Each::<uuid::Uuid>::parse(&json!([id, id.to_uppercase()]).to_string()).is_err());
    assert!(Each::<url::Url>::parse(r#"["https://ex.org", "https://EX.org/"]"#).is_err());
    let instants = |second| json!(["2020-01-01T10:00:00Z", second]).to_string();
    assert!(Each::<jiff::Timestamp>::parse(&instants("2020-01-01T11:00:00+01:00")).is_err());
    assert!(Each::<jiff::Timestamp>::parse(&instants("2020-01-01T10:00:00+01:00")).is_ok());
}
