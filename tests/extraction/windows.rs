//! Inputs that do not fit the context.

use std::fmt::Write;

use serde_json::json;
use typed_output::provider::{Capabilities, Fault, ProviderError};
use typed_output::testing::{Scripted, Step};
use typed_output::{Budget, Dialect, ErrorKind, Memo, Output, Usage, Wait};

#[derive(Debug, PartialEq, Output)]
struct Entry {
    part: String,
    count: u32,
}

#[derive(Debug, Output)]
struct Ledger {
    owner: String,
    #[output(len = 1..)]
    entries: Vec<Entry>,
    total: u32,
    #[output(inferred)]
    gist: String,
}

/// Every part comes twice in a row with one count, so only their places tell the two apart.
fn entry(at: usize) -> Entry {
    Entry { part: format!("bolt-{}é", at / 2), count: (at / 2 % 7 + 1) as u32 }
}

fn ledger(entries: usize) -> String {
    let mut text = "Owner: Ada\n".to_owned();
    (0..entries).map(entry).for_each(|it| {
        writeln!(text, "{} of {} went to the north yard", it.count, it.part).unwrap()
    });
    text + "Total: 5150\n"
}

/// Reads a ledger rightly, if it has at most this many bytes.
fn clerk(context: usize) -> Scripted {
    Scripted::from_fn(move |request| {
        let text = request.turn[0].text();
        if text.len() > context {
            return Step::error(ProviderError::new(Fault::Request, "prompt is too long"));
        }
        let after = |label| text.lines().find_map(|line| line.strip_prefix(label));
        let entries =
            text.lines().filter_map(|line| line.split_once(" went")?.0.split_once(" of "));
        let entries = entries
            .map(|(count, part)| json!({ "part": part, "count": count.parse::<u32>().unwrap() }));
        let total = after("Total: ").map(|total| total.parse::<u32>().unwrap());
        let gist = format!("{} bytes", text.len());
        let reply = json!({ "owner": after("Owner: "), "entries": Vec::from_iter(entries), "total": total, "gist": gist });
        Step::from(reply).usage(Usage { output: 10, ..Usage::default() })
    })
}

#[test]
fn windows_are_merged_by_place_whatever_their_size() {
    for (entries, context, dialect) in [
        (200, 1500, Dialect::Standard),
        (200, 2600, Dialect::OpenAi),
        (9000, usize::MAX, Dialect::Standard),
    ] {
        let script =
            clerk(context).with_capabilities(Capabilities { dialect, ..Default::default() });
        let text = ledger(entries);
        let reply = script.model().agent().extract::<Ledger>().ask(&text).wait().unwrap();
        assert_eq!((&*reply.data.owner, reply.data.total), ("Ada", 5150));
        assert_eq!(reply.data.entries, Vec::from_iter((0..entries).map(entry)));
        assert!(reply.data.gist.ends_with("bytes") && reply.record.windows.len() > 1);
        let start = reply.span(format!("entries[{}].count", entries - 1)).unwrap().start;
        assert_eq!(text[start..].lines().count(), 2);
        let sent: usize = reply
            .record
            .windows
            .iter()
            .filter(|it| it.error.is_none())
            .map(|it| it.input.len())
            .sum();
        assert!(sent < text.len() * 3 / 2, "{sent} of {}", text.len());
    }
}

#[test]
fn judgements_and_inferred_lists_come_from_every_window() {
    #[derive(Debug, Output)]
    struct Status {
        is_cancelled: Option<bool>,
        #[output(inferred)]
        risks: Vec<String>,
    }
    let script = Scripted::from_fn(|request| {
        let (text, is_there) =
            (request.turn[0].text(), |word| request.turn[0].text().contains(word));
        let risks =
            Vec::from_iter(["Owner", "CANCELLED"].into_iter().filter(|word| is_there(*word)));
        match text.len() > 2000 {
            true => Step::error(ProviderError::new(Fault::Request, "prompt is too long")),
            false => {
                json!({ "is_cancelled": is_there("CANCELLED").then_some(true), "risks": risks })
                    .into()
            }
        }
    });
    let status = script
        .model()
        .agent()
        .extract::<Status>()
        .ask(ledger(100) + "CANCELLED")
        .wait()
        .unwrap()
        .data;
    assert_eq!(
        (status.is_cancelled, status.risks.join(" ")),
        (Some(true), "Owner CANCELLED".into())
    );
}

#[test]
fn two_windows_that_disagree_are_an_issue() {
    let error = clerk(2000)
        .model()
        .agent()
        .extract::<Ledger>()
        .ask(ledger(100) + "Owner: Bo\n")
        .wait()
        .unwrap_err();
    assert_eq!(
        error.issues().unwrap().to_string(),
        r#"- owner: one part of the text gives "Ada", and another gives "Bo""#
    );
    assert!(error.record().unwrap().windows.len() > 1);
}

#[test]
fn the_merged_value_faces_every_rule_and_is_not_asked_for_again() {
    let script = clerk(2000);
    let error = script
        .model()
        .agent()
        .extract::<Ledger>()
        .ask(ledger(100).replace("Total", "Sum"))
        .wait()
        .unwrap_err();
    assert_eq!(error.issues().unwrap().iter().next().unwrap().path(), "total");
    assert_eq!(script.requests().len(), error.record().unwrap().windows.len() + 1);
    let error = script
        .model()
        .agent()
        .extract::<Ledger>()
        .ask("Fine weather.\n".repeat(400))
        .wait()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
}

#[test]
fn a_context_that_nothing_fits_and_a_spent_budget_end_the_call() {
    let script = clerk(10);
    let error = script.model().agent().extract::<Ledger>().ask(ledger(1000)).wait().unwrap_err();
    assert!(error.kind() == ErrorKind::Provider && script.requests().len() < 10, "{error}");
    let agent = clerk(2000).model().agent().budget(Budget::new().tokens(50)).extract::<Ledger>();
    assert_eq!(agent.ask(ledger(1000)).wait().unwrap_err().kind(), ErrorKind::OverBudget);
}

#[test]
fn a_memo_replays_the_merged_value_with_no_request() {
    let (folder, script, text) = (tempfile::tempdir().unwrap(), clerk(2000), ledger(100));
    let first = script
        .model()
        .memoized(Memo::new(folder.path()))
        .agent()
        .extract::<Ledger>()
        .ask(&text)
        .wait()
        .unwrap();
    let asked = script.requests().len();
    let agent =
        script.model().memoized(Memo::replay_only(folder.path())).agent().extract::<Ledger>();
    assert_eq!(
        (agent.ask(&text).wait().unwrap().record.spans, script.requests().len()),
        (first.record.spans, asked)
    );
}
