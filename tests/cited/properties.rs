//! A Markdown parser judges the weave of generated reports.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::woven;

const URLS: [&str; 3] = ["https://ex.org/a", "https://ex.org/a/b_(c)", "http://ex.org/?x=1&y=2"];

/// Marks the titles, so that a new link can be told from an old one.
const NEW: char = '§';

fn events(text: &str) -> Vec<Event<'static>> {
    TextMergeStream::new(Parser::new_ext(
        text,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    ))
    .map(Event::into_static)
    .collect()
}

fn reports() -> impl Strategy<Value = String> {
    let pieces = [
        "tide",
        " ",
        " ",
        " ",
        ". ",
        ", ",
        "!",
        "\n",
        "\n\n",
        "\n- ",
        "\n> ",
        "\n# ",
        " (",
        ") ",
        " *big* ",
        " **",
        "** ",
        " `",
        "` ",
        "\n```\n",
        " [old](https://ex.org/a) ",
        " ![alt](https://ex.org/a) ",
        " <https://ex.org/a> ",
        " [",
        "] ",
        "\n\n[ref]: https://ex.org/a\n\n",
        " [ref] ",
        " &amp; ",
        " \\* ",
        " https://ex.org/ab ",
        "é",
    ];
    let piece = prop_oneof![3 => select(pieces.to_vec()).prop_map(String::from), 1 => select(&URLS[..]).prop_map(|url| format!(" {url}"))];
    // A last paragraph keeps white space at the end, which the weave trims, out of the comparison.
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat() + "\n\nend")
}

fn titles() -> impl Strategy<Value = [String; 3]> {
    std::array::from_fn(|_| {
        r#"[a-z \\\[\]()*_~`<>&;#!|"\n\t]{0,12}"#.prop_map(|title| format!("{NEW}{title}x"))
    })
}

/// Checks each new link against its source, and puts its URL back as text. Returns how many there were.
fn unweave(events: &mut Vec<Event<'static>>, sources: &[(&str, &str)]) -> usize {
    let mut links = 0;
    while let Some(at) =
        events.iter().position(|event| matches!(event, Event::Text(text) if text.starts_with(NEW)))
    {
        let [
            Event::Start(Tag::Link { dest_url, .. }),
            Event::Text(title),
            Event::End(TagEnd::Link),
        ] = &events[at - 1..=at + 1]
        else {
            panic!("a title is not a whole link: {events:?}");
        };
        assert!(sources.contains(&(title, dest_url)), "{title:?} at {dest_url:?}");
        let url = Event::Text(dest_url.clone());
        events.splice(at - 1..=at + 1, [url]);
        links += 1;
    }
    *events = TextMergeStream::new(events.drain(..)).collect();
    links
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1928), failure_persistence: None, ..Config::default() })]

    #[test]
    fn prose_and_code_stay_and_each_new_link_is_its_source(report in reports(), titles in titles()) {
        let sources: Vec<_> = titles.iter().map(String::as_str).zip(URLS).collect();
        let text = woven(&report, &sources);
        prop_assert_eq!(&woven(&text, &sources), &text);

        let (body, list) = text.rsplit_once("\n\nSources:").unwrap();
        prop_assert_eq!(unweave(&mut events(list), &sources), 3);
        prop_assert!(matches!(events(&text).last(), Some(Event::End(TagEnd::List(_)))));
        let mut after = events(body);
        unweave(&mut after, &sources);
        // A fence that the report left open is closed, which ends its last line.
        let closed = body.ends_with("\n```").then(|| format!("{report}\n```"));
        prop_assert_eq!(after, events(closed.as_ref().unwrap_or(&report)));
    }

    #[test]
    fn any_title_and_url_survive_as_text(title in r"\PC{1,12}", path in r"[ -~é]{0,12}x", scheme in select(&["https://", "ftp://", "# "][..])) {
        let (title, url) = (format!("{NEW}{title}x"), format!("{scheme}{path}"));
        let mut listed = events(&woven("", &[(&title, &url)]));
        if scheme == "https://" {
            prop_assert_eq!(unweave(&mut listed, &[(&title, &url)]), 1);
        } else {
            prop_assert_eq!(&listed[5..7], [Event::Text(format!("{title} ({url})").into()), Event::End(TagEnd::Item)]);
        }
    }
}
