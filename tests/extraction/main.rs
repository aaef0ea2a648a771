//! Extraction: each value stands in the input, or it is not returned.

mod failing;
mod tracing;
mod windows;

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde_json::{Value, json};
use typed_output::testing::Scripted;
use typed_output::{Error, Output, Reply, Wait};

#[derive(Debug, PartialEq, Output)]
#[serde(rename_all = "UPPERCASE")]
enum Currency {
    Usd,
    Eur,
}

#[derive(Debug, PartialEq, Output)]
struct Line {
    name: String,
    #[output(range = 1..=99)]
    count: u32,
}

#[derive(Debug, PartialEq, Output)]
#[serde(rename_all = "camelCase")]
struct Invoice {
    vendor: String,
    grand_total: Decimal,
    due: Option<NaiveDate>,
    contact: Option<String>,
    lines: Vec<Line>,
    currency: Currency,
    #[output(inferred, len = ..=20)]
    summary: String,
}

const TEXT: &str =
    "ACME  Tools\nInvoice 48000, due 4 May 1998\n2 hammers\ntwo saws\n300 nails\nTotal 1.234,50 €";

fn invoice() -> Value {
    json!({
        "vendor": "Acme Tools", "grandTotal": 1234.5, "due": "1998-05-04", "contact": null,
        "lines": [{ "name": "hammers", "count": 2 }, { "name": "saws", "count": 2 }],
        "currency": "EUR", "summary": "Hardware",
    })
}

/// The invoice, with another value at this JSON pointer.
fn with(pointer: &str, value: impl Into<Value>) -> Value {
    let mut invoice = invoice();
    *invoice.pointer_mut(pointer).unwrap() = value.into();
    invoice
}

fn read<const N: usize>(replies: [Value; N]) -> (Result<Reply<Invoice>, Error>, Scripted) {
    let script = Scripted::new(replies);
    (script.model().agent().extract::<Invoice>().ask(TEXT).wait(), script)
}
