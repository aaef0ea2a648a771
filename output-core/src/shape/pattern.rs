use std::sync::OnceLock;

use regex::Regex;

/// A regular expression with JSON Schema's meaning, compiled on first use.
#[derive(Debug)]
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    /// A pattern that matches anywhere in a string unless it is anchored.
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub(crate) fn source(&self) -> &'static str {
        self.source
    }

    pub(crate) fn matches(&self, text: &str) -> Result<bool, &regex::Error> {
        let compiled = self.compiled.get_or_init(|| Regex::new(&with_ascii_classes(self.source)));
        compiled.as_ref().map(|regex| regex.is_match(text))
    }
}

/// In JSON Schema `\d`, `\w` and `\b` are ASCII. In the regex crate they are Unicode.
fn with_ascii_classes(source: &str) -> String {
    let mut translated = String::with_capacity(source.len());
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            translated.push(c);
            continue;
        }
        match chars.next() {
            Some('d') => translated.push_str("[0-9]"),
            Some('D') => translated.push_str("[^0-9]"),
            Some('w') => translated.push_str("[0-9A-Za-z_]"),
            Some('W') => translated.push_str("[^0-9A-Za-z_]"),
            Some('b') => translated.push_str(r"(?-u:\b)"),
            Some('B') => translated.push_str(r"(?-u:\B)"),
            escaped => translated.extend(['\\'].into_iter().chain(escaped)),
        }
    }
    translated
}
