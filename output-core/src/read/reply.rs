//! Finds the one answer in a reply, under a `<think>` block, a code fence or prose.

use jiter::JsonErrorType as Syntax;

use super::cursor::{Break, Cursor};
use super::{Reader, excerpt};
use crate::shape::Kinds;
use crate::{Issue, Issues, Path, Repair, RepairKind};

const FENCE: &str = "```";

/// Bounds on a reply. Past either, it gets an issue at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most bytes in a reply: 16 MiB by default.
    pub bytes: usize,
    /// The most lists and objects inside each other: 128 by default. Each level takes stack.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 16 << 20, nesting: 128 }
    }
}

/// Reads the answer in `reply`, adding to `repairs` if they are wanted.
pub(crate) fn read_reply<T>(
    reply: &str,
    limits: Limits,
    kinds: &dyn Fn() -> Kinds,
    read: &dyn Fn(&mut Reader<'_>) -> Option<T>,
    repairs: Option<&mut Vec<Repair>>,
) -> Result<T, Issues> {
    let mut value = None;
    Reply { text: reply, limits }.read(kinds, &mut |reader| value = read(reader), repairs)?;
    value.ok_or_else(|| "could not be read".into())
}

#[derive(Clone, Copy)]
struct Reply<'a> {
    text: &'a str,
    limits: Limits,
}

impl<'a> Reply<'a> {
    fn read(
        mut self,
        kinds: &dyn Fn() -> Kinds,
        read: &mut dyn FnMut(&mut Reader<'_>),
        repairs: Option<&mut Vec<Repair>>,
    ) -> Result<(), Issues> {
        if self.text.len() > self.limits.bytes {
            let (len, limit) = (self.text.len(), self.limits.bytes);
            return Err(unreadable(Issue::new(format!(
                "the reply has {len} bytes, over the limit of {limit}; write less"
            ))));
        }
        self.text = self.text.trim_start_matches('\u{feff}');
        let mut reader = Reader::new(self.text, 0, self.limits.nesting);
        read(&mut reader);
        reader.cursor.finish();
        let mut offset = 0;
        let mut wrappings = Vec::new();
        if reader.cursor.broken.is_some() {
            offset = self.find_answer(kinds(), &mut wrappings).map_err(unreadable)?;
            reader = Reader::new(self.text, offset, self.limits.nesting);
            read(&mut reader);
        }
        let Reader { cursor, mut notes, .. } = reader;
        if notes.issues.count > 0 || (repairs.is_some() && notes.repairs.count > 0) {
            notes.locate(self.cursor(offset));
        }
        if let Some(repairs) = repairs {
            repairs
                .extend(wrappings.into_iter().map(|kind| Repair { path: Path::default(), kind }));
            repairs.extend(notes.take_repairs());
        }
        let mut issues = notes.into_issues();
        issues.unreadable = cursor.broken.is_some();
        issues.extend(cursor.broken.map(|broken| self.explain(&broken)));
        issues.into_result()
    }

    fn cursor(self, offset: usize) -> Cursor<'a> {
        Cursor::new(self.text, offset, self.limits.nesting)
    }

    /// Where the answer starts. If it is malformed, reading it again will say how.
    fn find_answer(self, kinds: Kinds, wrappings: &mut Vec<RepairKind>) -> Result<usize, Issue> {
        let mut body = 0;
        while self.text[body..].trim_start().starts_with("<think>") {
            let close = self.text[body..]
                .find("</think>")
                .ok_or_else(|| Issue::new("the <think> block never ends, so there is no answer"))?;
            body += close + "</think>".len();
        }
        wrappings.extend((body > 0).then_some(RepairKind::Thinking));
        let values = self.values(body)?;
        let mut fitting = values.iter().filter(|(_, json)| {
            json.bytes().next().is_some_and(|first| kinds.meets(Kinds::starting(first)))
        });
        let Some(&(start, json)) = fitting.next().or(values.first()) else {
            let got = match self.text[body..].trim() {
                "" => "nothing".to_owned(),
                text => format!("text that is not JSON: {:?}", excerpt(text)),
            };
            return Err(Issue::new(format!("expected {kinds} in JSON, got {got}")));
        };
        if fitting.any(|(_, other)| *other != json) {
            return Err(Issue::new("the reply holds more than one answer; give exactly one"));
        }
        let (before, after) =
            (self.text[body..start].trim(), self.text[start + json.len()..].trim());
        if before.rfind("<think>") > before.rfind("</think>") || after.contains("</think>") {
            return Err(Issue::new("the JSON is inside a <think> block; give the answer after it"));
        }
        let outside = match before.rsplit_once(FENCE).zip(after.strip_prefix(FENCE)) {
            Some(((before, _), after)) => {
                wrappings.push(RepairKind::Fence);
                [before, after]
            }
            None => {
                // Half a fence, or inline code.
                let is_ticked = before.ends_with('`') || after.starts_with('`');
                wrappings.extend(is_ticked.then_some(RepairKind::Fence));
                [before, after]
            }
        };
        // If nothing else was removed, it was white space that JSON does not allow.
        if wrappings.is_empty() || outside.iter().any(|text| !text.trim_matches('`').is_empty()) {
            wrappings.push(RepairKind::Prose);
        }
        Ok(start)
    }

    /// The outermost JSON values from `body` on. A scalar counts only alone or alone in a fence,
    /// since prose can mention one without meaning it.
    fn values(self, body: usize) -> Result<Vec<(usize, &'a str)>, Issue> {
        if let Ok((start, json)) = self.value_at(body)
            && self.text[start + json.len()..].trim().is_empty()
        {
            return Ok(vec![(start, json)]);
        }
        let mut values = Vec::new();
        let first = self.cursor(body).start().offset;
        let mut from = first;
        while let Some(found) = self.text[from..].find(['{', '[', '}', ']', '`']) {
            let at = from + found;
            let rest = &self.text[at..];
            from = at + 1;
            if rest.starts_with(['}', ']']) {
                // The answer closed too early, and what looks like prose is the rest of it.
                return Err(self.explain(&Break { offset: at, cause: Syntax::TrailingCharacters }));
            }
            let value = match rest.strip_prefix(FENCE) {
                Some(fenced) => {
                    let content = fenced.trim_start_matches(|c: char| c.is_ascii_alphabetic());
                    let value = self.value_at(self.text.len() - content.len()).ok();
                    value.filter(|(start, json)| {
                        self.text[start + json.len()..].trim_start().starts_with(FENCE)
                    })
                }
                None if rest.starts_with('`') => None,
                None => match (self.value_at(at), bracketed_prose(rest)) {
                    (Ok(value), _) => Some(value),
                    (Err(_), Some(len)) if at > first || !rest[len..].trim().is_empty() => {
                        from = at + len;
                        None
                    }
                    // Going on could pick a value from inside a broken answer.
                    (Err(broken), _) => return Err(self.explain(&broken)),
                },
            };
            if let Some((start, json)) = value {
                from = start + json.len();
                values.push((start, json));
                if self.text[from..].trim_start().strip_prefix(',').is_some_and(|more| {
                    more.trim_start().starts_with(|c| matches!(c, '"' | '-' | '0'..='9'))
                }) {
                    return Err(
                        self.explain(&Break { offset: from, cause: Syntax::TrailingCharacters })
                    );
                }
            }
        }
        Ok(values)
    }

    fn value_at(self, offset: usize) -> Result<(usize, &'a str), Break> {
        let mut cursor = self.cursor(offset);
        let start = cursor.start();
        cursor.skip();
        cursor.broken.clone().map_or_else(|| Ok((start.offset, cursor.since(start))), Err)
    }

    fn explain(self, broken: &Break) -> Issue {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(broken.offset));
        Issue::new(match broken.cause {
            Syntax::RecursionLimitExceeded => {
                format!("the JSON is nested more than {} levels deep", self.limits.nesting)
            }
            _ if after.trim().is_empty() => "the JSON stops before it is complete".to_owned(),
            ref cause => {
                let line = before.split('\n').count();
                let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
                format!(
                    "malformed JSON at line {line}, column {column}: {cause}, at {:?}",
                    excerpt(after)
                )
            }
        })
    }
}

fn unreadable(issue: Issue) -> Issues {
    Issues { unreadable: true, ..issue.into() }
}

/// The length of a bracketed phrase such as `[see below]` or `{name}`.
fn bracketed_prose(text: &str) -> Option<usize> {
    let close = if text.starts_with('[') { ']' } else { '}' };
    let end = 1 + text[1..].find(['{', '[', '}', ']', '"', ':'])?;
    text[end..].starts_with(close).then_some(end + 1)
}
