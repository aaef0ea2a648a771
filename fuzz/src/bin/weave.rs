//! Weaving twice changes nothing, no HTML is left, and the list of sources is never swallowed.
//!
//! An input's first line is a source's title, its second is the URL, and the rest is the report.
#![no_main]

use pulldown_cmark::{Event, Options, Parser, TagEnd};
use typed_output::{CitedReport, Output, Source};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [title, url, report] = Vec::from_iter(input.splitn(3, '\n'))[..] else { return };
    let source = |title: &str, url: &str| Source { title: title.into(), url: url.into() };
    let sources = vec![source(title, url), source("Tides", "https://ex.org/a")];
    let weave =
        |text: &str| CitedReport { result: text.into(), sources: sources.clone() }.capture();
    let woven = weave(report);
    assert_eq!(weave(&woven), woven);
    let github = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    assert!(
        !Parser::new_ext(&woven, github)
            .any(|event| matches!(event, Event::Html(_) | Event::InlineHtml(_)))
    );
    assert!(
        matches!(Parser::new_ext(&woven, github).last(), Some(Event::End(TagEnd::List(_)))),
        "{woven:?}"
    );
});
