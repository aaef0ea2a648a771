//! Escapes what would be live in a page: raw HTML, and links that lead neither to the web nor to mail.
//!
//! Escaping one such part can reveal another, as an HTML block's content becomes Markdown. So the
//! marks that could begin one are found in the text itself, and the parser says only which are code.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::escape::{is_escaped, is_web};
use super::markdown::GITHUB;

pub fn inert(text: &str) -> Cow<'_, str> {
    let marks = text.match_indices(['<', '(', ':']).map(|(at, _)| at);
    let marks = Vec::from_iter(marks.filter(|&at| is_live(&text[..at], &text[at..])));
    if marks.is_empty() {
        return text.into();
    }
    // This has the structure that the escaped text will have, at the offsets of the original.
    let mut probe = text.to_owned();
    marks.iter().for_each(|&at| probe.replace_range(at..=at, "%"));
    // A mark stays only if it is code however the text is read. An HTML block or a table's cell
    // can split a code span, and not every renderer has tables.
    let readings = [text, &probe]
        .map(|text| [GITHUB, Options::empty()].map(|options| code_ranges(text, options)));
    let is_code = |at: &usize| {
        readings.iter().flatten().all(|ranges| {
            ranges
                .get(ranges.partition_point(|code| code.end <= *at))
                .is_some_and(|code| code.contains(at))
        })
    };
    let (mut escaped, mut copied) = (String::with_capacity(text.len()), 0);
    for at in marks.into_iter().filter(|at| !is_code(at)) {
        // `\<` is not enough: a renderer that links a bare URL takes the backslash into it.
        let before = &text[copied..at];
        escaped.push_str(&before[..before.len() - usize::from(is_escaped(before))]);
        match &text[at..=at] {
            "<" => escaped.push_str("&lt;"),
            mark => escaped.extend(["\\", mark]),
        }
        copied = at + 1;
    }
    (escaped + &text[copied..]).into()
}

fn code_ranges(text: &str, options: Options) -> Vec<Range<usize>> {
    let events = Parser::new_ext(text, options).into_offset_iter();
    let code = events
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    code.map(|(_, range)| range).collect()
}

/// Whether the mark that `rest` starts with could begin HTML, or a link's unsafe destination.
fn is_live(before: &str, rest: &str) -> bool {
    let (mark, after) = rest.split_at(1);
    if mark == "<" {
        let may_open = after.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
        return may_open && !is_safe_autolink(after);
    }
    if before.strip_suffix(']').is_none_or(is_escaped) {
        return false;
    }
    // A destination may be on the next line, after a quote's mark, but not after a blank line.
    let destination = after.trim_start_matches(|c: char| c <= ' ' || c == '>');
    !after[..after.len() - destination.len()].contains("\n\n")
        && may_have_unsafe_scheme(destination)
}

fn is_safe(url: &str) -> bool {
    is_web(url) || url.starts_with("mailto:")
}

fn is_safe_autolink(after_bracket: &str) -> bool {
    let end = after_bracket.find(|c: char| c <= ' ' || "<>".contains(c));
    let (address, rest) = after_bracket.split_at(end.unwrap_or_default());
    let is_email = address.contains('@')
        && address.chars().all(|c| c.is_ascii_alphanumeric() || "@.+_-".contains(c));
    rest.starts_with('>') && (is_safe(address) || is_email)
}

fn may_have_unsafe_scheme(destination: &str) -> bool {
    if is_safe(destination) || destination.strip_prefix('<').is_some_and(is_safe_autolink) {
        return false;
    }
    let rest =
        destination.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+.-".contains(c));
    // `[^1]: Source: the log` is a sentence. No destination is followed by a word.
    if let Some(next) = rest.strip_prefix(": ") {
        return next.starts_with(|c: char| c <= ' ' || "\"'()".contains(c)) || next.is_empty();
    }
    // An escape or an entity could spell a scheme.
    let is_entity = rest.strip_prefix('&').is_some_and(|name| {
        name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';')
    });
    is_entity || rest.starts_with([':', '\\', '<'])
}
