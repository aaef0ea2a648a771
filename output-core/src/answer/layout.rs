//! Whether a value stands apart from the prose around it. Brackets inside a sentence are no answer.

use crate::thinking::markers::Marker;

pub(super) const FENCE: &str = "```";
const CHECKBOX: &str = "[ ]";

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

/// How a value stands to the prose around it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Apart,
    /// It could as well be the answer as a citation.
    Doubtful,
    InProse,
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

    /// The standing of a value with this lead, given the content before it and the text after it.
    pub fn standing(self, before: &str, written: &str, json: &str, after: &str) -> Standing {
        let is_apart = match json.starts_with(['{', '[']) {
            true => self.sets_apart(before, json, after),
            false => self == Self::Fence && after.trim_start().starts_with(FENCE),
        };
        if !is_apart {
            Standing::InProse
        } else if self == Self::Fence || before.is_empty() {
            Standing::Apart
        } else if written == CHECKBOX {
            Standing::InProse
        } else if may_cite(json) && !leads_up(before) {
            Standing::Doubtful
        } else {
            Standing::Apart
        }
    }

    fn sets_apart(self, before: &str, json: &str, after: &str) -> bool {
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
    matches!(numbers(json).as_deref(), Some([] | [..100]))
}

/// Whether this JSON could cite sources by number, as `[7]` and `[2, 105]` do.
fn may_cite(json: &str) -> bool {
    let numbers = numbers(json).unwrap_or_default();
    numbers.len() <= 4
        && numbers.is_sorted_by(|a, b| a < b)
        && matches!(numbers.last(), Some(..1000))
}

fn numbers(json: &str) -> Option<Vec<u16>> {
    let items = json.strip_prefix('[')?.strip_suffix(']')?.trim();
    items.split_terminator(',').map(|item| item.trim().parse().ok()).collect()
}

/// Whether this prose ends in a colon or a tag that brings in an answer, and not the prose's sources.
fn leads_up(prose: &str) -> bool {
    let Some(prose) = prose.trim_end_matches('*').strip_suffix([':', '：', '>']) else {
        return false;
    };
    let prose = prose.trim_end_matches('*');
    let (earlier, word) = prose.split_at(prose.trim_end_matches(char::is_alphabetic).len());
    let names_sources =
        ["source", "reference", "ref", "citation", "cite", "footnote", "see", "sup"]
            .contains(&word.to_lowercase().trim_end_matches('s'));
    !(names_sources && earlier.trim_end_matches([' ', '*', '#']).ends_with(['.', '\n', '<', '(']))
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
