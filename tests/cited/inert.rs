//! Nothing that a model writes is live in a page.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::woven;

const TIDES: (&str, &str) = ("Tides", "https://ex.org/a");

/// The HTML and the unsafe destinations, with GitHub's extensions and without.
fn live(text: &str) -> Vec<String> {
    let github = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let events = Parser::new(text).chain(Parser::new_ext(text, github));
    let parts = events.filter_map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(html.to_string()),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            let url = url::Url::parse(&dest_url).ok()?;
            (!["http", "https", "mailto"].contains(&url.scheme())).then(|| url.to_string())
        }
        _ => None,
    });
    parts.collect()
}

fn shown(text: &str) -> String {
    let texts = Parser::new(text).filter_map(|event| match event {
        Event::Text(text) => Some(text.to_string()),
        Event::SoftBreak => Some("\n".into()),
        _ => None,
    });
    texts.collect()
}

#[test]
fn html_and_unsafe_links_read_as_they_were_written() {
    for text in [
        "<script>alert(1)</script>",
        "<div>\n<img src=x onerror=alert(1)>\n</div>",
        "A Vec<String>, <b>bold</b> and <!-- a note -->",
        "<?php echo 1 ?> <![CDATA[x]]> <!DOCTYPE html>",
        "<javascript:alert(1)>",
        "[a](javascript:alert(1))",
        "[a]( JAVASCRIPT:alert(1) )",
        "[a](< javascript:alert(1)>)",
        "[[a](javascript:1)](vbscript:2)",
        "![a](data:image/svg+xml;base64,AAAA)",
        "[a]: file:///etc/hosts",
    ] {
        let inert = woven(text, &[]);
        assert!(!live(text).is_empty() || text.starts_with("[a]:"), "{text}");
        assert_eq!((live(&inert), shown(&inert)), (vec![], text.to_owned()));
    }
}

#[test]
fn code_comparisons_footnotes_and_safe_links_are_untouched() {
    for text in [
        "`<b>` and `[a](javascript:1)`",
        "```html\n<script>alert(1)</script>\n```",
        "1 < 2, <3 and a[0](x)",
        "<https://ex.org/a>, <pilot@ex.org> and [a](<https://ex.org/a_(b)>)",
        "[a](#end), [b](../b.md) and [c](mailto:pilot@ex.org)",
        "High.[^1][^2]\n\n[^1]: Source: the log\n[^2]: AT&T",
    ] {
        assert_eq!(woven(text, &[]), text);
    }
}

#[test]
fn a_source_between_tags_is_linked() {
    let text = woven("<p>https://ex.org/a</p>", &[TIDES]);
    assert!(text.starts_with("&lt;p>[Tides](https://ex.org/a)&lt;/p>\n"), "{text}");
}

#[test]
fn a_megabyte_of_marks_is_escaped() {
    for piece in ["<div>\n", "](javascript:", "<a", "](", "\\"] {
        let text = piece.repeat(1_000_000 / piece.len()) + "<b>";
        assert!(woven(&text, &[]).ends_with("&lt;b>"));
    }
}

const PIECES: &[&str] = &[
    "<b>",
    "</b>",
    "<div>",
    "<!--",
    "-->",
    "<",
    ">",
    "<img src=x ",
    "`",
    "`",
    "\n```\n",
    "\n",
    "\n\n",
    "\n    ",
    "\n> ",
    "\n- ",
    " ",
    "\\",
    "[",
    "[a]",
    "![a]",
    "[^1]",
    "]",
    "(",
    ")",
    ":",
    "\"",
    "javascript:1",
    "javascript",
    "&#106;avascript:1",
    "&colon;",
    "https://ex.org/a",
    "a@b.org",
    "|",
    "\n|-|-|\n",
    "x",
    "*",
];

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(1928), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_is_live_and_a_second_weave_changes_nothing(pieces in prop::collection::vec(select(PIECES), 0..14)) {
        let text = woven(&pieces.concat(), &[TIDES]);
        prop_assert_eq!(live(&text), [""; 0], "{:?}", text);
        prop_assert_eq!(&woven(&text, &[TIDES]), &text);
    }
}
