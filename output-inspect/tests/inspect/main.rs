//! The command, its page in headless Chromium, and records in a terminal.

mod browser;
mod command;
mod page;
mod print;
mod story;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder with a `game.jsonl` in it.
struct Folder(TempDir);

impl Folder {
    fn with_log(log: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("game.jsonl"), log).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn inspect(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_output-inspect"));
        command.args(arguments).current_dir(&self.0).output().unwrap()
    }
}
