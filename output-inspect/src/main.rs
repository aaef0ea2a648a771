//! Turns a log from `Model::logged` into one self-contained HTML page.

mod highlights;
mod log;
mod page;
mod view;

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use log::Log;
use view::View;

const USAGE: &str = "usage: output-inspect LOG [PAGE.html]

Turns a log from `model.logged(path)` into one HTML page, by default beside the log.";

/// How many bad lines are named in the terminal. The page names them all.
const WARNINGS: usize = 10;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let outcome = match arguments.as_slice() {
        [flag] if matches!(flag.to_str(), Some("-h" | "--help")) => Ok(USAGE.into()),
        [log] => inspect(log, &log.with_extension("html")),
        [log, page] => inspect(log, page),
        _ => Err(format!("expected a log\n{USAGE}")),
    };
    match outcome.and_then(|said| writeln!(io::stdout(), "{said}").map_err(|e| e.to_string())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

/// Writes the page, and gives its path.
fn inspect(source: &Path, target: &Path) -> Result<String, String> {
    let (from, to) = (source.display(), target.display());
    // Otherwise `output-inspect *.jsonl` would write over the second log.
    if target.extension().is_none_or(|extension| extension != "html") {
        return Err(format!("the page's name must end in .html, and {to} does not"));
    }
    if same_file::is_same_file(source, target).unwrap_or(false) {
        return Err(format!("the page would replace the log {from}: give it another name"));
    }
    let log = File::open(source)
        .and_then(|file| Log::read(BufReader::new(file)))
        .map_err(|error| format!("can't read {from}: {error}"))?;
    for bad in log.bad_lines.iter().take(WARNINGS) {
        eprintln!("warning: {from}: {bad}");
    }
    if let more @ 1.. = log.bad_lines.len().saturating_sub(WARNINGS) {
        eprintln!("warning: {from}: and {more} more");
    }
    if log.records.is_empty() && !log.bad_lines.is_empty() {
        return Err(format!("no line of {from} is a record"));
    }
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    page::render(&View::new(&name, &log))
        .map_err(io::Error::from)
        .and_then(|page| fs::write(target, page))
        .map_err(|error| format!("can't write {to}: {error}"))?;
    Ok(to.to_string())
}
