//! Whether a value stands apart from the prose around it. Brackets inside a sentence are no answer.

use crate::thinking::markers::Marker;

pub(super) const FENCE: &str = "```";

/// What comes before a place in the prose.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Lead {
    /// Nothing on its line.
    #[default]
    Line,
    /// Nothing in its code fence.
    Fence,
    /// A colon or a tag, which introduces what follows.
    Colon,
    /// A finished sentence.
    Stop,
    /// Part of a sentence.
    Words,
}

impl Lead {
    /// The lead after this prose, whose last character is new.
    pub fn after(self, prose: &str) -> Self {
        match prose.chars().next_back() {
            Some(':' | '：' | '>') => Self::Colon,
            Some('.') if prose.ends_with("e.g.") || prose.ends_with("i.e.") => Self::Words,
            Some('.' | '!' | '?' | '。' | '！') => Self::Stop,
            // Markdown's emphasis.
            Some('*') => self,
            _ => Self::Words,
        }
    }

    /// The lead after a value or a bracketed phrase. One that starts a line is like a heading.
    pub fn after_brackets(self) -> Self {
        if self == Self::Line { Self::Colon } else { Self::Words }
    }

    /// Whether a list or an object with this lead stands apart from the content before and after it.
    pub fn sets_apart(self, before: &str, json: &str, after: &str) -> bool {
        let trail = trail(after);
        let starts_line = matches!(self, Self::Line | Self::Fence);
        if ends_aside(after) {
            false
        } else if json.contains('"') {
            // Prose seldom has quotes in its brackets, so a new sentence is distance enough.
            let goes_on = trail.starts_with(|c: char| c.is_lowercase() || c == ',' || c == '?');
            self == Self::Colon || (self != Self::Words && !goes_on)
        } else if is_footnote(json) && (starts_line || !is_introduction(before)) {
            starts_line && ends_line(after)
        } else {
            (starts_line || self == Self::Colon)
                && (ends_line(after) || trail.starts_with(['.', '<']))
        }
    }
}

pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// Whether this JSON could be a citation or an empty checkbox.
pub(super) fn is_footnote(json: &str) -> bool {
    matches!(
        json.as_bytes(),
        b"[]" | [b'[', b'0'..=b'9', b']'] | [b'[', b'1'..=b'9', b'0'..=b'9', b']']
    )
}

/// Whether this closes a tag such as `<draft>`, which is not the answer's, and the reply then goes on.
fn ends_aside(after: &str) -> bool {
    let Some(tag) = after.trim_start().strip_prefix("</") else { return false };
    let (name, rest) =
        tag.split_at(tag.find(|c: char| !c.is_alphabetic() && c != '_').unwrap_or(0));
    let is_answer = |word| name.to_lowercase().contains(word);
    !["answer", "json", "output", "response", "result"].into_iter().any(is_answer)
        && !rest.trim_start_matches('>').trim_start().is_empty()
}

/// Whether this is only a few words, such as `Here it is:`, which leave nothing to cite a source for.
fn is_introduction(text: &str) -> bool {
    text.len() <= 80 && !text.contains(|c: char| c.is_numeric() || ".\n[".contains(c))
}

/// Whether this text has no more prose on its first line.
pub(super) fn ends_line(after: &str) -> bool {
    let trail = trail(after);
    trail.is_empty()
        || trail.starts_with(['\n', '\r'])
        || after.trim_start().starts_with(FENCE)
        || Marker::starting(trail, true).is_some()
}

fn trail(after: &str) -> &str {
    after.trim_start_matches(|c| c == '`' || c == '*' || (is_blank(c) && c != '\n' && c != '\r'))
}
