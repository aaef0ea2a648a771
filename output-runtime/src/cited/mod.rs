//! A report with citations. It is built from the public derive alone, as any output could be.

mod escape;
mod markdown;
mod seen;
mod weave;

use output_core::{Issue, Issues, Transcript};
use output_derive::Output;

use seen::Seen;

/// A correction needs no more than this, and each unseen URL costs a search.
const MAX_ISSUES: usize = 50;

/// A terminal for research agents. Its result is the report in Markdown, with each source's bare
/// URL made a titled link, and one `Sources:` list at the end.
///
/// A source or a link is refused unless the agent saw its URL in its prompt, its history or a
/// tool's result.
#[derive(Clone, Debug, PartialEq, Eq, Output)]
#[output(crate = output_core)]
#[describe("Gives your findings, and the sources that they rest on.")]
#[refine(async urls_were_seen)]
#[capture(|report| weave::weave(&report.result, &report.sources))]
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
#[output(crate = output_core)]
#[describe("")]
pub struct Source {
    /// The text of its links.
    #[describe("The source's title")]
    pub title: String,
    /// Where it is. Only `http` and `https` URLs are linked.
    #[describe("Its URL, exactly as you were shown it")]
    pub url: String,
}

async fn urls_were_seen(report: &CitedReport, transcript: &Transcript) -> Result<(), Issues> {
    let seen = Seen::new(transcript);
    let sources =
        report.sources.iter().enumerate().filter(|(_, source)| !seen.contains(source.url.trim()));
    let sources =
        sources.map(|(index, source)| unseen(&source.url).at("sources").at(index).at("url"));
    let links = markdown::link_targets(&report.result);
    let links = links
        .iter()
        .filter(|url| !url.starts_with('#') && !seen.contains(url))
        .map(|url| unseen(url).at("result"));
    sources.chain(links).take(MAX_ISSUES).collect::<Issues>().into_result()
}

fn unseen(url: &str) -> Issue {
    let url: String = url.chars().take(200).collect();
    Issue::new(format!(
        "you were never shown the URL {url:?}; copy one exactly from what you have read, or leave this out"
    ))
}
