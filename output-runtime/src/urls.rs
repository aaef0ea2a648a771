//! Finds URLs in plain text, and says which of them an agent was never shown.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use linkify::{LinkFinder, LinkKind};
use output_core::{Issue, Issues, Origin, Transcript};

/// A correction names no more URLs than this.
const MAX_ISSUES: usize = 50;

/// Refuses each URL in `text` that the agent was never shown, whatever markup is around it.
pub fn unseen_urls(text: &str, transcript: &Transcript) -> Result<(), Issues> {
    let link_targets = text.split("](").skip(1).filter_map(|rest| {
        let target = rest.split([')', ' ', '\n']).next()?;
        Some(target).filter(|target| is_address(target) && !target.contains("://"))
    });
    // Text may be JSON, in which a URL can follow `\n`.
    let lines = text.split("\\n").flat_map(|line| line.split("\\t"));
    let urls = lines.flat_map(words).flat_map(|word| {
        let mut found = addresses(word).peekable();
        let unlinked = unlinked_url(word).filter(|_| found.peek().is_none());
        found.chain(unlinked)
    });
    check_shown(urls.chain(link_targets).map(|url| (url, |issue| issue)), transcript)
}

/// A URL that no page would link but that could be cited, such as `doi:10.1/a` or `ex.org/a`.
fn unlinked_url(word: &str) -> Option<&str> {
    let word = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    let word = word.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '/');
    let is_name = |text: &str| text.len() > 1 && text.chars().all(|c| c.is_ascii_alphabetic());
    let has_scheme = word
        .split_once(':')
        .is_some_and(|(scheme, rest)| is_name(scheme) && rest.starts_with(char::is_alphanumeric));
    let host = word.split_once('/').and_then(|(host, _)| host.rsplit_once('.'));
    let has_host = host.is_some_and(|(_, domain)| is_name(domain));
    (word.contains("://") || has_scheme || has_host).then_some(word)
}

/// Splits at what no URL holds. The finder passes over a host that some of these follow.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "`\"<>|".contains(c))
}

/// Gives an issue for each URL that was never shown. Its function puts that issue at its path.
pub fn check_shown<'u>(
    urls: impl Iterator<Item = (&'u str, impl FnOnce(Issue) -> Issue)>,
    transcript: &Transcript,
) -> Result<(), Issues> {
    let urls = Vec::from_iter(urls);
    let shown = shown(urls.iter().map(|(url, _)| *url).collect(), transcript)?;
    let unseen = urls.into_iter().filter(|(url, _)| !shown.contains(url)).take(MAX_ISSUES);
    let issues = unseen.map(|(url, place)| {
        let url: String = url.chars().take(200).collect();
        place(Issue::new(format!(
            "you were never shown the URL {url:?}; copy one exactly from what you have read, or leave this out"
        )))
    });
    issues.collect::<Issues>().into_result()
}

/// The places of the URLs that have a scheme.
pub fn find_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    finder.links(text).map(|link| link.start()..link.end())
}

/// All that a page would link in plain text: URLs, `www.` hosts and email addresses.
pub fn addresses(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| is_address(word)).flat_map(|word| {
        let links = Vec::from_iter(LinkFinder::new().links(word));
        // The finder passes over the first of `https://a.org,https://b.org`.
        let skipped = &word[..links.first().map_or(word.len(), |link| link.start())];
        let pieces = skipped.split(|c| "!$&'()*+,;".contains(c));
        let earlier = pieces.flat_map(|piece| find_urls(piece).map(|url| &piece[url]));
        earlier.chain(links.into_iter().map(|link| link.as_str())).chain(www_link(word))
    })
}

fn www_link(word: &str) -> Option<&str> {
    let mut starts = word.match_indices(|c| "([*_~'".contains(c)).map(|(at, _)| &word[at + 1..]);
    let host = if is_www(word) { word } else { starts.find(|rest| is_www(rest))? };
    let scheme = "http://";
    let url = find_urls(&format!("{scheme}{host}")).next().filter(|url| url.start == 0)?;
    host.get(..url.end - scheme.len()).filter(|host| is_www(host))
}

fn is_www(url: &str) -> bool {
    url.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("www."))
}

/// False for a plain word, which must not count as a URL that was shown.
fn is_address(text: &str) -> bool {
    without_scheme(text).contains([':', '/', '.'])
}

/// A `www.` host or an email address is the same with its scheme and without.
fn without_scheme(url: &str) -> &str {
    let host = url.split_once("://").map(|(_, host)| host).filter(|host| is_www(host));
    host.or(url.strip_prefix("mailto:")).unwrap_or(url)
}

/// Those of `urls` that stand whole in a text of the transcript.
fn shown<'u>(
    urls: HashSet<&'u str>,
    transcript: &Transcript,
) -> Result<HashSet<&'u str>, &'static str> {
    let wanted = Vec::from_iter(urls.iter().copied().filter(|url| is_address(url)));
    // A URL finder misses `wiki:Tides`, a path, or a URL after a line break in a JSON string.
    // The default kind, a DFA, takes quadratic time to build for a long URL that repeats itself.
    let search = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(wanted.iter().map(|url| url.strip_prefix("mailto:").unwrap_or(url)))
        .map_err(|_| "the URLs are too long to check")?;
    // A tool that parses a URL may give it back with a slash added.
    let same_page = |url: &'u str| without_scheme(url).trim_end_matches('/');
    let (mut shown, mut invented) = (HashSet::new(), HashSet::<String>::new());
    for (origin, text) in transcript.with_arguments() {
        // JSON can spell a URL with escapes, such as `\/`, which the tool never sees.
        let decoded = (*origin == Origin::Arguments)
            .then(|| Some(serde_json::from_str::<serde_json::Value>(text).ok()?.to_string()))
            .flatten();
        let text = decoded.as_deref().unwrap_or(text);
        let outside_code = (*origin == Origin::Reply).then(|| without_code(text));
        let text = outside_code.as_deref().unwrap_or(text);
        let found =
            find_urls(text).flat_map(|url| [&text[url.clone()], without_scheme(&text[url])]);
        let hits = search.find_overlapping_iter(text).filter(|hit| stands_whole(text, hit.range()));
        let present = found
            .filter_map(|url| urls.get(url).copied())
            .chain(hits.map(|hit| wanted[hit.pattern()]));
        match origin {
            // An error such as "no page at URL" repeats a URL without showing that it exists.
            Origin::FailedTool(_) => {}
            // A URL that the model wrote first is its own invention, even if a tool repeats it.
            Origin::Arguments => {
                invented.extend(present.map(|url| same_page(url).to_owned()));
                let written = addresses(text).map(|url| without_scheme(url).trim_end_matches('/'));
                invented.extend(written.map(String::from));
            }
            Origin::Tool(_) => {
                shown.extend(present.filter(|url| !invented.contains(same_page(url))))
            }
            _ => shown.extend(present),
        }
    }
    Ok(shown)
}

/// A report's code is not checked, so it may hold any URL. This drops all lines from the first that
/// could be code to the last, which leaves the report's list of sources.
fn without_code(reply: &str) -> String {
    let is_prose = |line: &&str| !["`", "~~~", "    ", "\t"].iter().any(|mark| line.contains(mark));
    let mut lines = reply.lines();
    let mut prose = Vec::from_iter(lines.by_ref().take_while(is_prose));
    prose.extend(lines.rev().take_while(is_prose));
    prose.join("\n")
}

fn stands_whole(text: &str, place: Range<usize>) -> bool {
    let (before, after) = (&text[..place.start], &text[place.end..]);
    let starts = !before.ends_with(|c: char| c.is_alphanumeric() || "/.=-@".contains(c))
        || before.ends_with("\\n")
        || before.ends_with("\\t");
    // The cap keeps a long run of dots from being read once for each hit in it.
    let punctuation = after.bytes().take(8).take_while(|byte| b".,;:!?*'".contains(byte)).count();
    let next = after[punctuation..].chars().next();
    starts && next.is_none_or(|c| c.is_whitespace() || "\"\\<>)]|`#".contains(c))
}
