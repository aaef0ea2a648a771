//! A report with citations. It is built from the public derive alone, as any output could be.

mod escape;
mod inert;
mod markdown;
mod weave;

use std::collections::HashSet;

use output_runtime::urls::check_shown;

use crate::{Issue, Issues, Output, Transcript};

/// A terminal for research agents. Its result is the report in Markdown, with each source's bare
/// URL made a titled link, and one `Sources:` list at the end. Raw HTML in it stays text.
///
/// A source or a link is refused unless the agent saw its URL in its prompt, its history or a
/// tool's result.
#[derive(Clone, Debug, PartialEq, Eq, Output)]
#[output(crate = crate)]
#[describe("Gives your findings, and the sources that they rest on.")]
#[refine(async urls_were_seen)]
#[capture(|report| report.woven())]
pub struct CitedReport {
    /// The findings, in Markdown.
    #[describe("Your findings, in Markdown. After each claim, write the URL of its source.")]
    pub result: String,
    /// What they rest on.
    #[describe("Each source that you used.")]
    pub sources: Vec<Source>,
}

/// One source of a [`CitedReport`].
#[derive(Clone, Debug, PartialEq, Eq, Output)]
#[output(crate = crate)]
#[describe("")]
pub struct Source {
    /// The text of its links.
    #[describe("The source's title")]
    pub title: String,
    /// Where it is. Only `http` and `https` URLs are linked.
    #[describe("Its URL, exactly as you were shown it")]
    pub url: String,
}

impl CitedReport {
    fn woven(&self) -> String {
        let sources = self.sources.iter().map(|source| (source.title.trim(), source.url.trim()));
        weave::weave(&self.result, sources)
    }
}

async fn urls_were_seen(report: &CitedReport, transcript: &Transcript) -> Result<(), Issues> {
    let sources = report.sources.iter().map(|source| source.url.trim());
    // A link that the weave turns into text is still a claim, so both texts are checked.
    let woven = report.woven();
    let marked =
        [&report.result, &woven].into_iter().flat_map(|text| markdown::marked_targets(text));
    let links = Vec::from_iter(markdown::bare_targets(&woven).chain(marked));
    let mut listed: HashSet<&str> = sources.clone().collect();
    let links =
        links.iter().map(String::as_str).filter(|url| !url.starts_with('#') && listed.insert(url));

    let urls = sources.zip((0..).map(Some)).chain(links.map(|url| (url, None)));
    let place = |source: Option<usize>| {
        move |issue: Issue| match source {
            Some(index) => issue.at("sources").at(index).at("url"),
            None => issue.at("result"),
        }
    };
    check_shown(urls.map(|(url, source)| (url, place(source))), transcript)
}
