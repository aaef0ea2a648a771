use serde_json::{Value, json};
use typed_output::{CitedReport, Output};

use crate::woven;

const TIDES: (&str, &str) = ("Tides", "https://ex.org/a");
const LIST: &str = "\n\nSources:\n- [Tides](https://ex.org/a)";

#[test]
fn the_reference_cases() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("weave.json")).unwrap();
    assert_eq!(cases.len(), 18);
    for case in cases {
        let report = json!({ "result": case["result"], "sources": case["sources"] });
        assert_eq!(
            CitedReport::parse(&report.to_string()).unwrap().capture(),
            case["woven"],
            "{}",
            case["name"]
        );
    }
}

#[test]
fn all_but_prose_stays_untouched() {
    let texts = [
        "```\nhttps://ex.org/a\n```",
        "    https://ex.org/a",
        "![https://ex.org/a](https://ex.org/a)",
        "[see https://ex.org/a](https://ex.org/b)",
        "[table][1]\n\n[1]: https://ex.org/a",
        "https://ex.org/a/__init__.py and arc.net/https://ex.org/a",
    ];
    for text in texts {
        assert_eq!(woven(text, &[TIDES]), format!("{text}{LIST}"));
    }
}

#[test]
fn a_link_leaves_its_surroundings_as_they_read() {
    let cases = [
        ("**URL** and _URL_", "**LINK** and _LINK_"),
        ("Wow!URL", "Wow\\!LINK"),
        ("a\\URL", "a\\\\LINK"),
        ("| a |\n|---|\n|URL|", "| a |\n|---|\n|LINK|"),
        ("One URL\r\ntwo URL\r\n\r\nEnd", "One LINK\r\ntwo LINK\r\n\r\nEnd"),
        ("1. a\n   - URL\n     - b URL", "1. a\n   - LINK\n     - b LINK"),
        ("High.[^1]\n\n[^1]: URL", "High.[^1]\n\n[^1]: LINK"),
        ("见URL。好", "见LINK。好"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            woven(&text.replace("URL", TIDES.1), &[TIDES]),
            expected.replace("LINK", "[Tides](https://ex.org/a)") + LIST
        );
    }
}

#[test]
fn awkward_urls_match_whole() {
    for url in [
        "https://ex.org/Fresnel_(lens)",
        "https://ex.org/__init__.py",
        "https://ex.org/Jr.",
        "https://ex.org/1914–18",
    ] {
        assert!(
            woven(&format!("At {url} now"), &[("T", url)]).starts_with("At [T](https://ex.org/"),
            "{url}"
        );
    }
    assert!(
        woven("https://ex.org/?a=1&amp;b=2", &[("T", "https://ex.org/?a=1&b=2")])
            .starts_with("[T](https://ex.org/?a=1&b=2)")
    );
}

#[test]
fn only_the_web_is_linked() {
    assert_eq!(
        woven("Run javascript:alert(1)", &[("Click", "javascript:alert(1)")]),
        "Run javascript:alert(1)\n\nSources:\n- Click (javascript\\:alert\\(1\\))"
    );
}

#[test]
fn the_list_is_not_swallowed_or_doubled() {
    assert_eq!(woven("````\ncode", &[TIDES]), format!("````\ncode\n````{LIST}"));
    assert_eq!(woven("<!-- note", &[TIDES]), format!("&lt;!-- note{LIST}"));
    assert_eq!(
        woven("High.\n\nSources:\n\n* https://ex.org/a\n", &[TIDES]),
        format!("High.{LIST}")
    );
    assert_eq!(
        woven("High.\n\nSources:\n- my notes", &[TIDES]),
        format!("High.\n\nSources:\n- my notes{LIST}")
    );
}

#[test]
fn a_models_own_list_gives_way_unless_it_says_more() {
    for heading in ["## Sources", "**Sources:**", "**Sources**:", "### References"] {
        let text = format!("High.\r\n\r\n{heading}\r\n- https://ex.org/a\r\n");
        assert_eq!(woven(&text, &[TIDES]), format!("High.{LIST}"), "{heading}");
    }
    assert_eq!(woven("High.\n\nSources:\nSources:\nSources:", &[TIDES]), format!("High.{LIST}"));
    for text in ["High [1].\n\n## Sources\n1. [Tides](https://ex.org/a)", "Rivers have\nsources"] {
        assert_eq!(woven(text, &[TIDES]), format!("{text}{LIST}"));
    }
}

#[test]
fn an_escaped_url_matches_its_source() {
    let text = woven(r"https://ex.org/a\_b", &[("T", "https://ex.org/a_b")]);
    assert!(text.starts_with("[T](https://ex.org/a_b)"), "{text}");
}

#[test]
fn urls_that_are_run_together_are_each_linked() {
    for (first, between, second) in
        [("https://ex.org/a", "—", "https://ex.org/b"), ("https://a.org", ",", "https://b.org")]
    {
        let text = woven(&format!("See {first}{between}{second}"), &[("A", first), ("B", second)]);
        assert!(text.starts_with(&format!("See [A]({first}){between}[B]({second})\n")), "{text}");
    }
}
