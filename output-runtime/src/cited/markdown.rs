//! Where a Markdown text has prose, links and bare URLs.

use std::collections::HashSet;
use std::ops::Range;

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The marks of emphasis, which a URL can hold too.
pub const EMPHASIS: [char; 3] = ['*', '_', '~'];

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(
        text,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES,
    )
}

/// The places of the URLs in plain text.
pub fn find_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    finder.links(text).map(|link| link.start()..link.end())
}

/// The places of the URLs in prose: outside code, links, images, HTML and definitions.
pub fn bare_urls(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let (mut nesting, mut in_element) = (0_usize, false);
    for (event, range) in parser(text).into_offset_iter() {
        match event {
            Event::Start(
                Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_) | Tag::HtmlBlock,
            ) => nesting += 1,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock | TagEnd::HtmlBlock) => {
                nesting -= 1
            }
            Event::End(
                TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell | TagEnd::Heading(_),
            ) => in_element = false,
            Event::InlineHtml(tag) => in_element = opens_link_or_code(&tag).unwrap_or(in_element),
            Event::Text(_) if nesting == 0 && !in_element => {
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
    let urls_in = |run: Range<usize>| {
        find_urls(&text[run.clone()]).map(move |url| run.start + url.start..run.start + url.end)
    };
    runs.into_iter().flat_map(urls_in).collect()
}

/// `None` for a tag that neither opens nor closes such an element.
fn opens_link_or_code(tag: &str) -> Option<bool> {
    let name =
        tag.trim_start_matches(['<', '/']).split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    ["a", "code", "pre"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
        .then(|| !tag.starts_with("</"))
}

/// A bare URL without its Markdown escapes and entities.
pub fn unescaped(url: &str) -> String {
    parser(url)
        .filter_map(
            |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None },
        )
        .collect()
}

/// Every URL that a reader could follow, once each.
pub fn link_targets(text: &str) -> Vec<String> {
    let mut targets: Vec<String> =
        bare_urls(text).into_iter().map(|url| text[url].to_owned()).collect();
    for event in parser(text) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                targets.push(dest_url.into_string())
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                targets.extend(find_urls(&html).map(|url| html[url].to_owned()))
            }
            _ => {}
        }
    }
    let mut listed = HashSet::new();
    targets.retain(|target| listed.insert(target.clone()));
    targets
}

/// What closes the code fence or HTML block that would swallow anything added to `text`.
pub fn unclosed_block(text: &str) -> Option<&str> {
    let probe = format!("{text}\n\nend");
    let (last, range) = parser(&probe).into_offset_iter().last()?;
    let opening = text.get(range.start..)?.trim_start();
    match last {
        Event::End(TagEnd::CodeBlock) => {
            let is_fenced = matches!(
                parser(opening).next(),
                Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
            );
            let mark = opening.chars().next().filter(|_| is_fenced)?;
            Some(&opening[..opening.len() - opening.trim_start_matches(mark).len()])
        }
        Event::End(TagEnd::HtmlBlock) => {
            let closers = [
                ("<!--", "-->"),
                ("<![", "]]>"),
                ("<!", ">"),
                ("<?", "?>"),
                ("<p", "</pre>"),
                ("<sc", "</script>"),
                ("<st", "</style>"),
                ("<t", "</textarea>"),
            ];
            let opens = |start: &str| {
                opening.get(..start.len()).is_some_and(|first| first.eq_ignore_ascii_case(start))
            };
            closers.into_iter().find(|(start, _)| opens(start)).map(|(_, closer)| closer)
        }
        _ => None,
    }
}
