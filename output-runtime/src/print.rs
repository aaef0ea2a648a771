//! A record as people read it.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter, Write};
use std::time::Duration;

use crate::provider::{Stop, Usage};
use crate::{Attempt, Record, Redo};

/// What came of an [`Attempt`]. See [`Record::marked_attempts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// It passed every check, and is the call's reply.
    Accepted,
    /// It had issues.
    Rejected,
    /// It only called ordinary tools.
    ToolWork,
    /// The call failed on it, as when it was cut off or refused.
    Failed,
}

impl Display for Mark {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Accepted => "accepted",
            Self::Rejected => "rejected",
            Self::ToolWork => "tool work",
            Self::Failed => "failed",
        })
    }
}

impl Record {
    /// Each attempt, with what came of it.
    pub fn marked_attempts(&self) -> impl Iterator<Item = (Mark, &Attempt)> {
        self.attempts.iter().zip(1..).map(|(attempt, number)| {
            let only_worked = !attempt.results.is_empty()
                && attempt.calls.iter().all(|call| Some(&call.name) != self.terminal.as_ref());
            let mark = match &self.error {
                _ if !attempt.issues.is_empty() => Mark::Rejected,
                _ if only_worked || number < self.attempts.len() => Mark::ToolWork,
                None => Mark::Accepted,
                Some(_) => Mark::Failed,
            };
            (mark, attempt)
        })
    }
}

/// An outline for a terminal. Control characters are written as escapes, so no text can drive it.
impl Display for Record {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Outline { f, depth: 0, begun: false }.record("call", self)
    }
}

struct Outline<'a, 'f> {
    f: &'a mut Formatter<'f>,
    depth: usize,
    begun: bool,
}

impl Outline<'_, '_> {
    fn record(&mut self, role: &str, record: &Record) -> fmt::Result {
        let agent = record.agent.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        let key = record.key.as_ref().map(|key| format!(" [{key}]")).unwrap_or_default();
        let cost = cost(record.usage(), record.elapsed());
        self.line(&format!("{role}{agent}{key} on {}: {cost}", record.model))?;
        self.depth += 1;
        record.compaction.iter().try_for_each(|summary| self.record("compaction", summary))?;
        record.windows.iter().try_for_each(|window| self.record("window", window))?;
        self.field("input", &record.input.text)?;
        record.input.images().try_for_each(|image| self.field("image", &image.media_type))?;
        record.fallbacks.iter().try_for_each(|fallback| self.field("fallback", fallback))?;
        for ((mark, attempt), number) in record.marked_attempts().zip(1..) {
            self.attempt(number, mark, attempt)?;
        }
        record.error.iter().try_for_each(|error| self.field("error", error))?;
        self.depth -= 1;
        Ok(())
    }

    fn attempt(&mut self, number: usize, mark: Mark, attempt: &Attempt) -> fmt::Result {
        let replayed = if attempt.replayed { ", replayed" } else { "" };
        let cost = cost(attempt.usage, attempt.elapsed);
        let afresh = if attempt.afresh.is_some() { ", asked afresh" } else { "" };
        let redone = match HashSet::<_>::from_iter(attempt.redos.iter().map(|it| &it.path)).len() {
            0 => String::new(),
            1 => ", 1 value redone".into(),
            count => format!(", {count} values redone"),
        };
        self.line(&format!("attempt {number} {mark}{redone}{afresh}{replayed}: {cost}"))?;
        self.depth += 1;
        attempt.redos.iter().try_for_each(|redo| self.redo(redo))?;
        self.field("reply", &attempt.text)?;
        for call in &attempt.calls {
            self.field("tool", &format!("{} {}", call.name, call.arguments))?;
        }
        for result in &attempt.results {
            let label = if result.failed { "tool error" } else { "result" };
            self.field(label, &format!("{}: {}", result.name, result.content))?;
        }
        match &attempt.stop {
            Stop::CutOff(limit) => self.field("cut off by", &limit.to_string())?,
            Stop::Refused(reason) => self.field("refused", reason)?,
            Stop::Abandoned(_) => self.field("stopped", "early, since it could not pass")?,
            _ => {}
        }
        attempt.repairs.iter().try_for_each(|repair| self.field("repair", &repair.to_string()))?;
        attempt.reviews.iter().try_for_each(|review| self.record("review", review))?;
        self.field("issues", &attempt.issues.to_string())?;
        attempt.correction.iter().try_for_each(|text| self.field("correction", text))?;
        self.depth -= 1;
        Ok(())
    }

    fn redo(&mut self, Redo { path, rejected, issues, silent }: &Redo) -> fmt::Result {
        let path = if path.is_root() { "the whole value".into() } else { path.to_string() };
        let how = if *silent { "in silence" } else { "after a correction" };
        self.line(&format!("redid {path} {how}"))?;
        self.depth += 1;
        self.field("was", if rejected.is_empty() { "missing" } else { rejected })?;
        self.field("because", &issues.to_string())?;
        self.depth -= 1;
        Ok(())
    }

    /// Each line of `text` is behind a bar, so that none can pass for a line of the outline.
    fn field(&mut self, label: &str, text: &str) -> fmt::Result {
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        labels
            .zip(text.lines())
            .try_for_each(|(label, line)| self.line(&format!("{label:10} | {line}")))
    }

    fn line(&mut self, text: &str) -> fmt::Result {
        let end = if std::mem::replace(&mut self.begun, true) { "\n" } else { "" };
        write!(self.f, "{end}{:1$}", "", 2 * self.depth)?;
        text.chars().try_for_each(|c| match moves_text(c) {
            true => write!(self.f, "{}", c.escape_default()),
            false => self.f.write_char(c),
        })
    }
}

/// Control characters, line separators, and the overrides of a line's direction.
fn moves_text(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn cost(usage: Usage, elapsed: Duration) -> String {
    format!("{usage}, {:.2} s", elapsed.as_secs_f64())
}
