//! Extraction: a folder of text files in, and CSV out, with what was refused and why.
//! `scripts/demo invoices FOLDER > invoices.csv` runs it on an embedded model, or on the one in `OUTPUT_MODEL`.
//!
//! With no folder, it reads the made-up ones in `receipts`. `answers.json` has their model-labelled
//! answers, for `scripts/bench receipts`.

mod clerk;
mod sheet;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

const RECEIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/invoices/receipts");

async fn run() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).map_or(RECEIPTS.into(), PathBuf::from);
    let files = clerk::files(&folder)?;
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo invoices")?;
    let model = typed_output::connect(&name).await?;

    let (rows, stopped) = clerk::read(&model, &files).await;
    sheet::write(&rows, std::io::stdout())?;
    let read = rows.iter().filter(|row| row.invoice.is_ok()).count();
    eprintln!("Read {read} of {} files.", rows.len());
    stopped.map_or(Ok(()), |error| Err(format!("stopped early: {error}").into()))
}

#[tokio::main]
async fn main() -> ExitCode {
    let result = run().await.inspect_err(|error| eprintln!("error: {error}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
