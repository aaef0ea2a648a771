//! Turns a report's bare source URLs into titled links, and lists its sources.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::escape::{self, is_escaped, is_web};
use super::inert::inert;
use super::markdown::{self, EMPHASIS};

const HEADING: &str = "Sources:";

/// The Markdown link of each source, by its URL.
type Links<'a> = HashMap<&'a str, String>;

/// Each source is a title and a URL.
pub fn weave<'a>(report: &str, sources: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let (links, entries) = entries(sources);
    let report = inert(report.trim_end());
    if entries.is_empty() {
        return report.into();
    }
    let woven = link_urls(without_list(&report, &entries), &links);
    let mut woven = without_list(&woven, &entries).to_owned();
    if let Some(closer) = markdown::unclosed_fence(&woven) {
        woven = format!("{woven}\n{closer}");
    }
    woven.push_str(if woven.is_empty() { "" } else { "\n\n" });
    woven.push_str(HEADING);
    woven.extend(entries.iter().flat_map(|entry| ["\n- ", entry]));
    woven
}

/// The links, and the list's entries in the given order. A repeated URL keeps its first title.
fn entries<'a>(sources: impl Iterator<Item = (&'a str, &'a str)>) -> (Links<'a>, Vec<String>) {
    let (mut links, mut entries, mut listed) = (Links::new(), Vec::new(), HashSet::new());
    for (title, url) in sources {
        match (title, url) {
            ("", "") => {}
            _ if !listed.insert(if url.is_empty() { title } else { url }) => {}
            _ if is_web(url) => {
                let link = escape::link(if title.is_empty() { url } else { title }, url);
                // A `]:` in the URL is escaped now, so that weaving the result again changes nothing.
                let link = inert(&link).into_owned();
                entries.push(link.clone());
                links.insert(url, link);
            }
            ("", only) | (only, "") => entries.push(escape::plain(only)),
            _ => entries.push(format!("{} ({})", escape::plain(title), escape::plain(url))),
        }
    }
    (links, entries)
}

/// Removes a list of sources from the end of `text`, if it holds nothing but our own entries.
fn without_list<'a>(text: &'a str, entries: &[String]) -> &'a str {
    let entries: HashSet<&str> = entries.iter().map(String::as_str).collect();
    let is_entry = |line: &str| {
        line.strip_prefix(['-', '*']).is_some_and(|entry| entries.contains(entry.trim()))
    };
    let (mut rest, mut kept) = (text, text);
    while !rest.is_empty() {
        let (before, line) = rest.rsplit_once('\n').unwrap_or(("", rest));
        rest = before.trim_end();
        if is_heading(line) {
            kept = rest;
        } else if !is_entry(line) {
            break;
        }
    }
    if kept.len() < text.len() && markdown::unclosed_fence(kept).is_none() { kept } else { text }
}

/// Our heading, or a model's own: `## Sources`, `**References:**`.
fn is_heading(line: &str) -> bool {
    let line = line.trim_end();
    let word = line.trim_end_matches(['*', ':']);
    let word =
        if line.starts_with(['#', '*']) { word.trim_start_matches(['#', ' ']) } else { word };
    let word = word.strip_prefix("**").unwrap_or(word);
    word != line && ["sources", "references"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

fn link_urls(text: &str, links: &Links<'_>) -> String {
    let mut woven = String::with_capacity(text.len());
    let mut copied = 0;
    for (url, link) in
        markdown::bare_urls(text).into_iter().filter_map(|found| source_at(text, found, links))
    {
        let (before, after) = (&text[..url.start], &text[url.end..]);
        if url.start < copied || would_disturb(before, after) {
            continue;
        }
        woven.push_str(&text[copied..url.start]);
        // A `!` before the link would make it an image, and a backslash would escape it.
        match before.strip_suffix('!') {
            Some(earlier) if !is_escaped(earlier) => woven.insert(woven.len() - 1, '\\'),
            _ if is_escaped(before) => woven.push('\\'),
            _ => {}
        }
        woven.push_str(link);
        copied = url.end;
    }
    woven + &text[copied..]
}

/// The source that the URL at `found` is, give or take the punctuation at its end.
fn source_at<'l>(
    text: &str,
    found: Range<usize>,
    links: &'l Links<'_>,
) -> Option<(Range<usize>, &'l String)> {
    if text[..found.start].ends_with(['/', '=']) {
        return None;
    }
    let url = &text[found.clone()];
    let with_stop =
        text.get(found.start..=found.end).filter(|longer| longer.ends_with(['.', '!', '?']));
    let readings = [Some(url), with_stop, Some(url.trim_end_matches(EMPHASIS))];
    readings.into_iter().flatten().find_map(|url| {
        let link = links.get(url).or_else(|| {
            url.contains(['&', '\\']).then(|| links.get(&*markdown::unescaped(url)))?
        })?;
        Some((found.start..found.start + url.len(), link))
    })
}

/// Whether brackets here would undo the reference link before them, or emphasis inside a word.
fn would_disturb(before: &str, after: &str) -> bool {
    let (word_before, word_after) =
        (before.trim_end_matches(EMPHASIS), after.trim_start_matches(EMPHASIS));
    before.ends_with(']')
        || (word_before.len() < before.len() && word_before.ends_with(char::is_alphanumeric))
        || (word_after.len() < after.len() && word_after.starts_with(char::is_alphanumeric))
}
