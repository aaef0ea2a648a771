//! A murder mystery to play in a terminal, on the model in `OUTPUT_MODEL`.
//!
//! `scripts/demo manor [FOLDER]` runs it on an embedded model. The folder, by default
//! `manor-game`, holds the save, the memo and `calls.jsonl`, a log for the inspector.

mod case;
mod game;
mod guests;
mod mystery;
mod portrait;
mod referee;
mod screen;

use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use screen::{Screen, waiting};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<()> {
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo manor")?;
    let folder = std::env::args_os().nth(1).map_or("manor-game".into(), PathBuf::from);
    let model = waiting("Loading the model", typed_output::connect(name)).await?;
    let screen =
        Screen { input: &mut stdin().lock(), output: &mut stdout(), echo: !stdin().is_terminal() };
    game::play(&model.memoized(folder.join("memo")), &folder, screen).await
}
