//! Reads each file of a folder as an invoice.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use indicatif::ProgressBar;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;
use typed_output::{Error, Model, Output};

/// An invoice or a receipt.
#[derive(Clone, Debug, Output)]
pub struct Invoice {
    /// The business that issued it.
    pub vendor: String,
    /// The day on which it was issued.
    pub date: Option<Date>,
    /// The final amount, with tax and tip.
    pub total: Decimal,
    pub currency: Currency,
}

#[derive(Clone, Copy, Debug, PartialEq, Output, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Currency {
    Usd,
    Eur,
    Gbp,
}

pub struct Row {
    pub file: String,
    /// The invoice, or why there is none.
    pub invoice: Result<Invoice, String>,
}

/// The folder's files in order, but for hidden ones.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let entries = entries.map_err(|error| format!("can't read {}: {error}", folder.display()))?;
    let shown = entries.iter().filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<_> = shown.map(fs::DirEntry::path).filter(|path| !path.is_dir()).collect();
    files.sort();
    if files.is_empty() { Err(format!("{} has no files", folder.display())) } else { Ok(files) }
}

fn text(file: &Path) -> Result<String, String> {
    let bytes = fs::read(file).map_err(|error| format!("can't read the file: {error}"))?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    // A byte order mark overrides the guess.
    let (text, _, is_damaged) = detector.guess(None, Utf8Detection::Allow).decode(&bytes);
    match text {
        _ if is_damaged || text.contains('\0') => Err("the file is not plain text".into()),
        _ if text.trim().is_empty() => Err("the file is empty".into()),
        _ => Ok(text.into_owned()),
    }
}

/// A row for each file, and the error that stopped the pool, if one did.
pub async fn read(model: &Model, files: &[PathBuf]) -> (Vec<Row>, Option<Error>) {
    let texts: Vec<_> = files.iter().map(|file| text(file)).collect();
    let clerk = model.agent().system("Read the invoice or receipt.").extract::<Invoice>();
    let bar = ProgressBar::new(texts.iter().flatten().count() as u64);
    let outcomes = clerk.pool(texts.iter().flatten().cloned()).progress(|_| bar.inc(1)).await;
    bar.finish_and_clear();

    let mut results = outcomes.iter().map(|outcome| &outcome.result);
    let rows = files.iter().zip(texts).map(|(file, text)| Row {
        file: file.file_name().unwrap_or_default().display().to_string(),
        invoice: text.and_then(|_| match results.next().expect("each text has an outcome") {
            Ok(reply) => Ok(reply.data.clone()),
            Err(error) => Err(error.to_string()),
        }),
    });
    (rows.collect(), outcomes.stopped().cloned())
}
