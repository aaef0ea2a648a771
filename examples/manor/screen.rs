//! The terminal.

use std::io::{self, BufRead, Write};
use std::time::Duration;

use console::{Style, style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub const PLAIN: Style = Style::new();
pub const TITLE: Style = Style::new().bold();
pub const SPEECH: Style = Style::new().cyan();
pub const HINT: Style = Style::new().dim();

pub struct Screen<'a> {
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
    /// Prints each line that is read, as a terminal would have.
    pub echo: bool,
}

impl Screen<'_> {
    /// Prints a paragraph, without any control characters that a model put in it.
    pub fn say(&mut self, style: Style, text: &str) -> io::Result<()> {
        let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
        writeln!(self.output, "{}\n", style.apply_to(textwrap::fill(&text, 80)))
    }

    /// The player's next line, or `None` at the end of the input.
    pub fn read(&mut self, prompt: &str) -> io::Result<Option<String>> {
        write!(self.output, "{} ", style(format!("{prompt}>")).bold())?;
        self.output.flush()?;
        let line = self.input.lines().next().transpose()?;
        if self.echo {
            writeln!(self.output, "{}", line.as_deref().unwrap_or_default())?;
        }
        Ok(line.map(|line| line.trim().into()))
    }
}

/// Shows a spinner on standard error until `work` is done.
pub async fn waiting<T>(message: &'static str, work: impl Future<Output = T>) -> T {
    let look =
        ProgressStyle::with_template("{spinner} {msg}... {elapsed}").expect("a valid template");
    let spinner = ProgressBar::new_spinner()
        .with_style(look)
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work.await
}
