//! Plays `examples/manor` through its own code: a recording of a real model, and scripted failures.

#[path = "../../examples/manor/case.rs"]
mod case;
#[path = "../../examples/manor/game.rs"]
mod game;
#[path = "../../examples/manor/guests.rs"]
mod guests;
#[path = "../../examples/manor/mystery.rs"]
mod mystery;
#[path = "../../examples/manor/portrait.rs"]
mod portrait;
#[path = "../../examples/manor/referee.rs"]
mod referee;
#[path = "../../examples/manor/screen.rs"]
mod screen;

mod replay;
mod rules;

use std::path::Path;

use typed_output::Model;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs the game once, from start to exit, and returns what it printed.
async fn sitting(model: &Model, folder: &Path, input: &str) -> Result<String> {
    console::set_colors_enabled(false);
    let mut output = Vec::new();
    let screen = screen::Screen { input: &mut input.as_bytes(), output: &mut output, echo: true };
    game::play(model, folder, screen).await?;
    Ok(String::from_utf8(output)?)
}
