//! Which URLs an agent was shown.

use std::collections::HashSet;

use output_core::{Origin, Transcript};

use super::markdown;

pub struct Seen<'a> {
    texts: Vec<&'a str>,
    urls: HashSet<&'a str>,
}

impl<'a> Seen<'a> {
    pub fn new(transcript: &'a Transcript) -> Self {
        // "No page at URL" is no proof of a page.
        let shown =
            transcript.iter().filter(|(origin, _)| !matches!(origin, Origin::FailedTool(_)));
        let texts: Vec<_> = shown.map(|(_, text)| text).collect();
        let urls =
            texts.iter().flat_map(|text| markdown::find_urls(text).map(|url| &text[url])).collect();
        Self { texts, urls }
    }

    pub fn contains(&self, url: &str) -> bool {
        self.urls.contains(url)
            || self.urls.contains(&*markdown::unescaped(url))
            || (url.contains([':', '/', '.'])
                && self.texts.iter().any(|text| stands_whole_in(url, text)))
    }
}

/// For what a URL finder misses: `wiki:Tides`, a path, or a URL after a line break in a JSON string.
fn stands_whole_in(url: &str, text: &str) -> bool {
    text.match_indices(url).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + url.len()..]);
        let starts = !before.ends_with(|c: char| c.is_alphanumeric() || "/.=".contains(c))
            || before.ends_with("\\n")
            || before.ends_with("\\t");
        let past_punctuation = after.trim_start_matches(['.', ',', ';', ':', '!', '?', '*', '\'']);
        starts
            && past_punctuation
                .chars()
                .next()
                .is_none_or(|c| c.is_whitespace() || "\"\\<>)]|`#".contains(c))
    })
}
