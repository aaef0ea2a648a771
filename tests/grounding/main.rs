//! Whether a value is found in a text, and where.

mod calendar;
mod numbers;
mod properties;
mod text;

use output_core::{Found, Source, Wanted};

/// The text that was found, with a `?` before it if it is ambiguous. It is empty if the value is absent.
fn found(text: &str, wanted: Wanted<'_>) -> String {
    match Source::new(text).find(wanted, 0) {
        Found::At(bytes) => text[bytes].to_owned(),
        Found::Ambiguous(bytes) => format!("?{}", &text[bytes]),
        Found::Absent => String::new(),
    }
}

/// Each line of `table` is `text | value | what is found`.
#[track_caller]
fn check(wanted: fn(&'static str) -> Wanted<'static>, table: &'static str) {
    let rows = table.lines().filter(|line| !line.trim().is_empty());
    let wrong: Vec<_> = rows
        .filter_map(|row| {
            let cells: Vec<_> = row.split('|').map(str::trim).collect();
            let got = found(&cells[0].replace('⏎', "\n"), wanted(cells[1])).replace('\n', "⏎");
            (got != cells[2]).then(|| format!("{} -> {got:?}", row.trim()))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
