//! A model's own words never vouch for a URL, whether a tool or a summary repeats them.

use serde_json::json;
use typed_output::testing::{Scripted, Step};
use typed_output::{CitedReport, Message, Tool};

use crate::report;

/// Whether `result` is accepted after the calls, of which `recall` gives back an earlier note.
async fn accepts(calls: &[(&str, &str)], result: &str) -> bool {
    let fixed = |name, text: &'static str| {
        Tool::new(name, "", async move |_: String| Ok::<_, String>(text))
    };
    let echo =
        Tool::new("echo", "", async |text: String| Ok::<_, String>(format!("None at {text}")));
    let steps =
        calls.iter().map(|(tool, text)| Step::call(tool, format!(r#"{{"value":"{text}"}}"#)));
    let script = Scripted::new(steps.chain([Step::call("cited_report", report(result, &[]))]));
    let agent = (script.model().agent().retries(0).tool(echo))
        .tool(fixed("search", "https://ex.org/a, by pilot@ex.org"))
        .tool(fixed("note", "Noted."))
        .tool(fixed("recall", "https://invented.org/"))
        .tool(Tool::new("fail", "", async |_: String| Err::<(), _>("down")));
    agent
        .terminal::<CitedReport>()
        .ask("Go.")
        .await
        .map_err(|error| assert!(error.issues().is_some(), "{error}"))
        .is_ok()
}

#[tokio::test]
async fn a_tool_that_repeats_its_arguments_vouches_for_nothing() {
    for written in ["https://ex.org/a", r"https:\/\/ex.org\/a", r"see\nhttps://ex.org/a."] {
        assert!(!accepts(&[("echo", written)], "See https://ex.org/a").await, "{written}");
    }
    assert!(!accepts(&[("echo", "wiki:Tides")], "[a](wiki:Tides)").await);
    assert!(
        !accepts(&[("note", "https://invented.org"), ("recall", "")], "https://invented.org/")
            .await
    );
}

#[tokio::test]
async fn a_url_that_was_found_stays_good_when_the_model_uses_it() {
    assert!(
        accepts(&[("search", "tides"), ("echo", "https://ex.org/a")], "https://ex.org/a").await
    );
    assert!(
        accepts(&[("fail", "https://ex.org/a"), ("search", "tides")], "https://ex.org/a").await
    );
}

#[tokio::test]
async fn a_bare_email_address_is_checked() {
    assert!(accepts(&[("search", "tides")], "Write to pilot@ex.org.").await);
    assert!(!accepts(&[("search", "tides")], "Write to nobody@ex.org.").await);
}

async fn summary_is_accepted(summary: &str) -> bool {
    let shown = "See https://old.org/a, https://old.org or old.org/b and doi:10.1/old. ";
    let compact = Step::call("compact", json!({ "summary": summary }));
    let script = Scripted::from_fn(move |request| match request.terminal() {
        Some("compact") => compact.clone(),
        _ => "Yes.".into(),
    });
    let mut agent = script.model().agent().compact_at(2000).prose();
    agent.add_messages(vec![Message::user(shown.repeat(10)); 20]);
    agent.send("Tea?").await.unwrap().record.compaction.unwrap().error.is_none()
}

#[tokio::test]
async fn a_summary_brings_in_no_url_whatever_is_around_it() {
    for form in [
        "Run `curl URL` first.",
        "```\nURL\n```",
        "    URL",
        "<a href=\"URL\">it</a>",
        "<code>URL</code>",
        "[URL](URL)",
        "[1]: URL",
        "**URL**",
        r#"{"text":"See\nURL"}"#,
    ] {
        assert!(summary_is_accepted(&form.replace("URL", "https://old.org/a")).await, "{form}");
        assert!(!summary_is_accepted(&form.replace("URL", "https://new.org/a")).await, "{form}");
    }
    for text in
        ["`www.new.org`", "[it](wiki:New)", "nobody@new.org", "https://new.org,https://old.org/a"]
    {
        assert!(!summary_is_accepted(text).await, "{text}");
    }
}

#[tokio::test]
async fn nor_a_bare_host_or_an_unlinked_url() {
    let marks =
        ["`URL`", "``URL``.", "(`URL`)", "|URL|", "[URL]", "'URL'", "*URL*", "URL\\", "URL#"];
    for url in ["https://NAME.org", "NAME.org/b", "doi:10.1/NAME"] {
        for form in marks.map(|mark| mark.replace("URL", url)) {
            assert!(summary_is_accepted(&form.replace("NAME", "old")).await, "{form}");
            assert!(!summary_is_accepted(&form.replace("NAME", "new")).await, "{form}");
        }
    }
    assert!(summary_is_accepted("At 9:30, and/or e.g. `std::fs` in main.rs: 3.5/5.").await);
}

#[tokio::test]
async fn the_code_in_an_earlier_report_vouches_for_nothing() {
    let cite = |url| Step::call("cited_report", report("High.", &[("Tides", url)]));
    for code in ["Run `URL`.", "```\nURL\n```", "~~~\nURL\n~~~", "So:\n\n    URL"] {
        let code = code.replace("URL", "https://new.org");
        let first = Step::call("cited_report", report(&code, &[("Old", "https://old.org")]));
        let script = Scripted::new([first, cite("https://new.org")]);
        let mut agent = script.model().agent().retries(0).terminal::<CitedReport>();
        let woven = agent.send("Read https://old.org").await.unwrap().data;
        assert!(agent.send("Again.").await.unwrap_err().issues().is_some(), "{code}");

        // A program may keep its history as text.
        let script = Scripted::new([cite("https://new.org"), cite("https://old.org")]);
        let mut agent = script.model().agent().retries(0).terminal::<CitedReport>();
        agent.add_messages([Message::user("Go."), Message::assistant(woven)]);
        assert!(agent.send("Again.").await.unwrap_err().issues().is_some(), "{code}");
        agent.send("Again.").await.unwrap();
    }
}
