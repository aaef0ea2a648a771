use serde_json::json;
use typed_output::testing::{Scripted, Step};
use typed_output::{CitedReport, ErrorKind, Tool};

use crate::report;

/// The paths that are refused when an agent fetches two pages, of which one fails, and then reports.
async fn refused(result: &str, sources: &[(&str, &str)]) -> Vec<String> {
    let fetch = Tool::new(
        "fetch",
        "Try https://ex.org/help, https://www.ex.org/port or pilot@ex.org",
        async |url: String| match url.as_str() {
            "https://ex.org/gone" => Err(format!("no page at {url}")),
            _ => Ok(
                json!({ "text": "See:\nhttps://ex.org/tides.\n[More](https://ex.org/moon#phases), or wiki:Tides" }),
            ),
        },
    );
    let fetches = Step::call("fetch", json!({ "value": "https://ex.org/guess" }))
        .and_call("fetch", json!({ "value": "https://ex.org/gone" }));
    let ending = Step::call("cited_report", report(result, sources));
    let script = Scripted::new([fetches, ending.clone(), ending]);
    let agent = script
        .model()
        .agent()
        .system("Start at https://ex.org/home.")
        .tool(fetch)
        .retries(1)
        .terminal::<CitedReport>();
    match agent.ask("What does <https://ex.org/asked> say?").await {
        Ok(_) => Vec::new(),
        // The second attempt has seen its URL in the correction, and must be refused all the same.
        Err(error) if error.kind() == ErrorKind::Invalid => {
            error.issues().unwrap().iter().map(|issue| issue.path().to_string()).collect()
        }
        Err(error) => panic!("{error}"),
    }
}

#[tokio::test]
async fn a_url_from_the_prompt_the_input_or_a_result_is_accepted() {
    let pages = ["home", "help", "asked", "tides", "moon", "moon#phases"]
        .map(|page| format!("https://ex.org/{page}"));
    for url in pages.iter().map(String::as_str).chain(["wiki:Tides"]) {
        assert_eq!(
            refused(&format!("[Here]({url}), and [below](#end)."), &[("Page", url)]).await,
            [""; 0],
            "{url}"
        );
    }
}

#[tokio::test]
async fn a_source_that_was_never_shown_is_refused() {
    for page in ["invented", "guess", "gone", "tide", "tides/2", ""] {
        let sources =
            [("Real", "https://ex.org/tides"), ("Fake", &format!("https://ex.org/{page}"))];
        assert_eq!(refused("High.", &sources).await, ["sources[1].url"], "{page}");
    }
    assert_eq!(
        refused("High.", &[("Nowhere", " "), ("A word", "or")]).await,
        ["sources[0].url", "sources[1].url"]
    );
}

#[tokio::test]
async fn so_is_any_link_that_a_reader_could_follow() {
    for text in [
        "[a](URL)",
        "![a](URL)",
        "<URL>",
        "See URL.",
        "[a][1]\n\n[1]: URL",
        "<a href=\"URL\">a</a>",
    ] {
        assert_eq!(
            refused(&text.replace("URL", "https://ex.org/invented"), &[]).await,
            ["result"],
            "{text}"
        );
    }
    assert_eq!(refused("Run `curl https://ex.org/invented`.", &[]).await, [""; 0]);
}

#[tokio::test]
async fn so_is_a_link_without_a_web_scheme() {
    for text in [
        "See www.invented.org/a.",
        "[a](../invented.md)",
        "[a](mailto:nobody@ex.org)",
        "HTTPS://EX.ORG/INVENTED",
        "<a href=\"/invented\">a</a>",
        "<a HREF = 'javascript:alert(1)'>a</a>",
        "<div><img\nsrc=\n//invented.org/a.png></div>",
        "<a href=\"https&#58;//invented.org\">a</a>",
    ] {
        assert_eq!(refused(text, &[]).await, ["result"], "{text}");
    }
}

#[tokio::test]
async fn markup_in_a_url_does_not_make_it_a_seen_one() {
    for url in ["https://ex.org/home`/invented`", "https://ex.org/*home*", "https://ex.org/<b>home"]
    {
        assert_eq!(refused("High.", &[("Fake", url)]).await, ["sources[0].url"], "{url}");
    }
    assert_eq!(refused("See https://ex.org/*h*ome", &[]).await, ["result"]);
}

#[tokio::test]
async fn a_seen_url_is_accepted_as_models_write_it() {
    for text in [
        "See https://ex.org/tides—twice a day.",
        "见https://ex.org/tides。好",
        "See www.ex.org/port, main.rs or [write](mailto:pilot@ex.org).",
        "<a href='https://ex.org/home'>Home</a>, <a href=\"#end\">end</a>",
    ] {
        assert_eq!(refused(text, &[("Tides", "https://ex.org/tides")]).await, [""; 0], "{text}");
    }
}

#[tokio::test]
async fn history_counts_and_an_invented_source_is_corrected() {
    let citing =
        |url| Step::call("cited_report", report(&format!("High: {url}"), &[("Tides", url)]));
    let script = Scripted::new([
        citing("https://ex.org/a"),
        citing("https://ex.org/b"),
        citing("https://ex.org/a"),
    ]);
    let mut agent = script.model().agent().terminal::<CitedReport>();
    agent.send("Read https://ex.org/a").await.unwrap();
    let reply = agent.send("Again.").await.unwrap();
    assert_eq!(
        reply.data,
        "High: [Tides](https://ex.org/a)\n\nSources:\n- [Tides](https://ex.org/a)"
    );
    assert!(
        reply.record.attempts[0]
            .correction
            .as_ref()
            .unwrap()
            .contains("never shown the URL \"https://ex.org/b\"")
    );
}

#[tokio::test]
async fn neither_free_text_nor_a_cut_url_vouches_for_a_source() {
    let fetch = Tool::new("fetch", "", async |_: bool| Ok::<_, String>("https://ex.org/tides"))
        .max_result_bytes(18);
    let citing = Step::call(
        "cited_report",
        report("High.", &[("A", "https://ex.org/a"), ("B", "https://ex.org/tid")]),
    );
    let script =
        Scripted::new(["See https://ex.org/a".into(), Step::call("fetch", "true"), citing]);
    let mut agent =
        script.model().agent().tool(fetch).retries(0).terminal::<CitedReport>().accept_free_text();
    agent.send("One.").await.unwrap();
    assert_eq!(agent.send("Two.").await.unwrap_err().issues().unwrap().len(), 2);
}
