//! Writes the rows as CSV that is safe to open in a spreadsheet.

use std::io::Write;

use serde::Serialize;

use crate::clerk::{Currency, Row};

#[derive(Default, Serialize)]
struct Cells {
    file: String,
    vendor: String,
    date: Option<String>,
    total: String,
    currency: Option<Currency>,
    refused: String,
}

pub fn write(rows: &[Row], output: impl Write) -> csv::Result<()> {
    let mut sheet = csv::Writer::from_writer(output);
    for row in rows {
        let file = as_text(&row.file);
        sheet.serialize(match &row.invoice {
            Ok(invoice) => Cells {
                file,
                vendor: as_text(&invoice.vendor),
                date: invoice.date.map(|date| date.to_string()),
                total: invoice.total.to_string(),
                currency: Some(invoice.currency),
                refused: String::new(),
            },
            Err(why) => Cells { file, refused: as_text(why), ..Cells::default() },
        })?;
    }
    Ok(sheet.flush()?)
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}
