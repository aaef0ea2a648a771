//! Where a Markdown text has prose, links and bare URLs.

use std::ops::Range;

use output_runtime::urls::{addresses, find_urls};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The extensions of GitHub's Markdown that change what is prose.
pub const GITHUB: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_FOOTNOTES);

/// The marks of emphasis, which a URL can hold too.
pub const EMPHASIS: [char; 3] = ['*', '_', '~'];

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, GITHUB)
}

/// The places of the URLs in prose, by their starts. Where URLs are run together, some lie inside others.
pub fn bare_urls(text: &str) -> Vec<Range<usize>> {
    let in_pieces = |place: Range<usize>, is_break: fn(char) -> bool| {
        text[place].split(is_break).flat_map(|piece| {
            let start = piece.as_ptr().addr() - text.as_ptr().addr();
            find_urls(piece).map(move |url| start + url.start..start + url.end)
        })
    };
    let mut urls = Vec::new();
    for run in prose(text) {
        let mut passed = run.start;
        for url in
            find_urls(&text[run.clone()]).map(|url| run.start + url.start..run.start + url.end)
        {
            // The finder misses the first URL of `https://a.org,https://b.org`, and takes an em dash
            // for part of a URL, so such text is searched again in pieces.
            let word = text[passed..url.start].trim_end_matches(|c: char| !c.is_whitespace()).len();
            urls.extend(in_pieces(passed + word..url.start, |c| "!$&'()*+,;".contains(c)));
            urls.push(url.clone());
            if !text[url.clone()].is_ascii() {
                urls.extend(in_pieces(url.clone(), |c| !c.is_ascii() && !c.is_alphanumeric()));
            }
            passed = url.end;
        }
    }
    urls
}

/// The runs of text outside code, links, images and definitions.
fn prose(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut nesting = 0_usize;
    for (event, range) in parser(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_)) => nesting += 1,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock) => nesting -= 1,
            // An escaped tag ends the URL before it.
            Event::Text(_) if nesting == 0 && &text[range.clone()] != "&lt;" => {
                // The parser splits text at escapes and emphasis, as in `/__init__.py`.
                let is_joined = |run: &&mut Range<usize>| {
                    text.get(run.end..range.start)
                        .is_some_and(|gap| gap.chars().all(|c| c == '\\' || EMPHASIS.contains(&c)))
                };
                match runs.last_mut().filter(is_joined) {
                    Some(run) => run.end = range.end,
                    None => runs.push(range),
                }
            }
            _ => {}
        }
    }
    runs
}

/// A bare URL without its Markdown escapes and entities. What looks like other markup stays.
pub fn unescaped(url: &str) -> String {
    let (mut plain, mut copied) = (String::new(), 0);
    for (event, range) in parser(url).into_offset_iter() {
        if let (Event::Text(text), Some(gap)) = (event, url.get(copied..range.start)) {
            plain.extend([gap.strip_suffix('\\').unwrap_or(gap), &text]);
            copied = range.end;
        }
    }
    plain + &url[copied..]
}

/// The bare addresses in prose, which a renderer would link.
pub fn bare_targets(text: &str) -> impl Iterator<Item = String> {
    prose(text).into_iter().flat_map(|run| addresses(&text[run])).map(unescaped)
}

/// Where the links, images and HTML lead.
pub fn marked_targets(text: &str) -> Vec<String> {
    let (mut targets, mut html) = (Vec::new(), String::new());
    for event in parser(text) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                targets.push(dest_url.into_string())
            }
            Event::Html(part) | Event::InlineHtml(part) => html.push_str(&part),
            _ => {}
        }
    }
    targets.extend(link_attributes(&html).into_iter().map(unescaped));
    targets
}

/// The values of `href`, `src` and `action`, which need no scheme to lead somewhere.
fn link_attributes(mut html: &str) -> Vec<&str> {
    let mut values = Vec::new();
    while let Some((before, after)) = html.split_once('=') {
        html = after.trim_start();
        let name = before.trim_end().to_ascii_lowercase();
        if ["href", "src", "action"].iter().any(|known| name.ends_with(known)) {
            let split = match html.chars().next() {
                Some(quote @ ('"' | '\'')) => html[1..].split_once(quote),
                _ => html.split_once(|c: char| c.is_ascii_whitespace() || c == '>'),
            };
            let (value, rest) = split.unwrap_or((html, ""));
            values.push(value.trim());
            html = rest;
        }
    }
    values
}

/// The mark of a code fence that is left open, and would swallow anything added to `text`.
pub fn unclosed_fence(text: &str) -> Option<&str> {
    let probe = format!("{text}\n\nend");
    let (Event::End(TagEnd::CodeBlock), range) = parser(&probe).into_offset_iter().last()? else {
        return None;
    };
    let opening = text.get(range.start..)?.trim_start();
    let is_fenced = matches!(
        parser(opening).next(),
        Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
    );
    let mark = opening.chars().next().filter(|_| is_fenced)?;
    Some(&opening[..opening.len() - opening.trim_start_matches(mark).len()])
}
