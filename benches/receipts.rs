//! How `examples/invoices` does on its thirty receipts, with the model in `OUTPUT_MODEL`.
//! `RECEIPTS=01,2` keeps to the files whose names start that way.

#[path = "../examples/invoices/clerk.rs"]
mod clerk;

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::Path;
use std::time::Instant;

use clerk::{Invoice, Row};
use output_core::{Found, Source, Wanted};
use typed_output::Output;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/invoices/receipts");
const FIELDS: usize = 4;

#[derive(Default)]
struct Score {
    right: usize,
    refused: usize,
    wrong: usize,
    rightly_refused: usize,
    wrongly_refused: usize,
    wrongly_read: usize,
    invented_totals: usize,
}

impl Score {
    fn add(&mut self, Row { file, invoice }: &Row, answer: Option<&Invoice>) {
        match (invoice, answer) {
            (Err(why), None) => {
                println!("{file}: rightly refused: {why}");
                self.rightly_refused += 1;
            }
            (Err(why), Some(_)) => {
                println!("{file}: wrongly refused: {why}");
                self.wrongly_refused += 1;
                self.refused += FIELDS;
            }
            (Ok(got), None) => {
                println!("{file}: wrongly read as {got:?}");
                self.wrongly_read += 1;
            }
            (Ok(got), Some(answer)) => {
                let name = |it: &Invoice| it.vendor.trim_end_matches('.').to_lowercase();
                self.field(file, Some(name(got)), Some(name(answer)));
                self.field(file, got.date, answer.date);
                self.field(file, Some(got.total), Some(answer.total));
                self.field(file, Some(got.currency), Some(answer.currency));
            }
        }
        if let Ok(got) = invoice {
            let text = std::fs::read_to_string(Path::new(FOLDER).join(file)).unwrap();
            let place = Source::new(&text).find(Wanted::Number(&got.total.to_string()), 0);
            self.invented_totals += usize::from(place == Found::Absent);
        }
    }

    fn field<T: Debug + PartialEq>(&mut self, file: &str, got: Option<T>, answer: Option<T>) {
        match got {
            _ if got == answer => self.right += 1,
            None => self.refused += 1,
            Some(got) => {
                println!("{file}: wrong: {got:?}, for {answer:?}");
                self.wrong += 1;
            }
        }
    }
}

#[tokio::main]
async fn main() {
    let answers = include_str!("../examples/invoices/answers.json");
    let answers = HashMap::<String, Option<Invoice>>::parse(answers).unwrap();
    let model = typed_output::connect(std::env::var("OUTPUT_MODEL").unwrap()).await.unwrap();
    let starts = std::env::var("RECEIPTS").unwrap_or_default();
    let mut files = clerk::files(FOLDER.as_ref()).unwrap();
    files.retain(|file| {
        let name = file.file_name().unwrap().to_string_lossy();
        starts.split(',').any(|start| name.starts_with(start))
    });
    let started = Instant::now();
    let (rows, stopped) = clerk::read(&model, &files).await;
    assert!(stopped.is_none(), "{stopped:?}");

    let mut score = Score::default();
    rows.iter().for_each(|row| score.add(row, answers[&row.file].as_ref()));
    let Score { right, refused, wrong, rightly_refused, wrongly_refused, wrongly_read, .. } = score;
    let fitting = (right + refused + wrong) / FIELDS;
    println!(
        "\nFields of the {fitting} that fit: {right} right, {refused} refused, {wrong} wrong yet returned"
    );
    println!(
        "Documents: {rightly_refused} refused rightly, {wrongly_refused} refused wrongly, {wrongly_read} read wrongly"
    );
    println!("Invented totals: {}", score.invented_totals);
    println!("Time: {:.0?}", started.elapsed());
}
