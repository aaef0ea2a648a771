//! Which patterns a provider can be sent, and in what spelling.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::profile::{Patterns, Profile};
use crate::shape::with_ascii_classes;

/// Syntax that regex engines refuse or read differently.
const UNCOMMON: [&str; 11] =
    ["(?", r"\p", r"\P", r"\A", r"\z", r"\x{", r"\u{", "[[", "&&", "--", "~~"];

/// Hosted providers take only small counts in a repeat.
const COMMON_REPEATS: u64 = 100;

pub(super) fn lower(source: &str, profile: &Profile) -> Option<String> {
    let hir = regex_syntax::parse(&with_ascii_classes(source)).ok()?;
    let is_sent = match profile.patterns {
        Patterns::None => false,
        Patterns::Rust => is_safe(&hir, u64::MAX),
        Patterns::Common => {
            let text = source.replace("(?:", "(");
            is_safe(&hir, COMMON_REPEATS) && !UNCOMMON.iter().any(|syntax| text.contains(syntax))
        }
        Patterns::Gbnf => return anchored(&hir).filter(|_| is_safe(&hir, profile.largest_count)),
    };
    is_sent.then(|| source.into())
}

/// Whether a grammar can follow the pattern. At the end of a repeat like `{1,20}` it would cut a word.
fn is_safe(hir: &Hir, most: u64) -> bool {
    let is_own_safe = match hir.kind() {
        HirKind::Look(look) => matches!(look, Look::Start | Look::End),
        HirKind::Repetition(repeat) => {
            u64::from(repeat.min) <= most
                && repeat.max.is_none_or(|max| max == repeat.min || max == 1)
        }
        _ => true,
    };
    is_own_safe && hir.kind().subs().iter().all(|sub| is_safe(sub, most))
}

/// The pattern in the little syntax that llama.cpp reads, which needs both anchors.
fn anchored(hir: &Hir) -> Option<String> {
    let HirKind::Concat(parts) = hir.kind() else { return None };
    let [start, inner @ .., end] = parts.as_slice() else { return None };
    let is_anchored = *start == Hir::look(Look::Start) && *end == Hir::look(Look::End);
    let inner: String = inner.iter().map(spelled).collect::<Option<_>>()?;
    (is_anchored && !inner.is_empty()).then(|| format!("^{inner}$"))
}

fn spelled(hir: &Hir) -> Option<String> {
    Some(match hir.kind() {
        HirKind::Literal(literal) => {
            let each = literal.0.iter().map(|&byte| char::from(byte));
            each.map(|c| {
                if c.is_ascii_alphanumeric() {
                    Some(c.into())
                } else {
                    Some(format!("[{}]", range(c, c)?))
                }
            })
            .collect::<Option<_>>()?
        }
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = class.iter().map(|each| range(each.start(), each.end()));
            format!("[{}]", ranges.collect::<Option<String>>()?)
        }
        HirKind::Repetition(repeat) => {
            let count = match (repeat.min, repeat.max) {
                (min, None) => format!("{{{min},}}"),
                (min, Some(max)) => format!("{{{min},{max}}}"),
            };
            format!("({}){count}", spelled(&repeat.sub)?)
        }
        HirKind::Capture(group) => spelled(&group.sub)?,
        HirKind::Concat(parts) => parts.iter().map(spelled).collect::<Option<_>>()?,
        HirKind::Alternation(options) => {
            format!("({})", options.iter().map(spelled).collect::<Option<Vec<_>>>()?.join("|"))
        }
        _ => return None,
    })
}

/// llama.cpp matches the JSON text, so a character that JSON escapes would break the string.
fn range(first: char, last: char) -> Option<String> {
    let one =
        |c: char| if c.is_ascii_alphanumeric() { c.into() } else { format!(r"\x{:02X}", c as u32) };
    let is_plain = (first..=last).all(|c| matches!(c, ' '..='~') && c != '"' && c != '\\');
    is_plain
        .then(|| if first == last { one(first) } else { format!("{}-{}", one(first), one(last)) })
}
