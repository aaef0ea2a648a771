//! The page, after its script has run.

use std::time::Duration;

use typed_output::Issue;

use crate::browser::Page;
use crate::story;

const MARKS: &str = "#detail > div > .attempt > .heading .badge";

#[test]
fn each_call_shows_all_that_happened_in_it() {
    let mut page = Page::of(story::game());
    assert_eq!(page.texts("#totals dd")[..6], ["9", "15", "1,500", "75%", "150", "110"]);
    assert_eq!(page.texts("#call-1 .title bdi"), ["dice", "roll-1"]);
    assert_eq!(page.eval("bad.hidden"), true);

    assert_eq!(page.texts(MARKS), ["rejected", "accepted"]);
    assert_eq!(page.texts(".issues pre"), ["pips: expected an integer from 1 to 6, got 9"]);
    assert!(page.texts(".correction pre")[0].starts_with("That reply was not accepted"));
    assert_eq!(page.texts(".repairs pre"), ["removed a code fence"]);
    assert!(page.texts("#detail .cost")[0].starts_with("200 in · 75% cached · 20 out · "));

    page.click("#call-2");
    assert_eq!(page.texts(MARKS), ["tool work", "accepted"]);
    assert_eq!(page.texts(".tool pre"), [r#"look {"room":"hall"}"#, r#"roll {"pips":2}"#]);
    assert_eq!(page.texts(".result pre")[0], "look: the hall is dusty");

    page.click("#call-3");
    assert_eq!(page.texts(".review .agent"), ["checker", "checker"]);
    assert!(page.texts(".review .reply pre")[0].contains("It is night."));

    page.click("#call-5");
    assert_eq!(page.texts(MARKS), ["failed"]);
    assert!(page.texts(".error pre")[0].contains("cut off"));

    page.click("#call-7");
    assert_eq!(page.texts(MARKS), ["accepted", "replayed"]);

    page.click("#call-9");
    assert!(page.texts(".compaction .tool pre")[0].contains("We agreed."));
}

#[test]
fn each_redo_shows_its_old_value_and_why() {
    let text = "</del></script><img src=x onerror='ran = 1'>";
    let mut page = Page::of(story::redoing(text));
    assert_eq!(page.texts(MARKS), ["rejected", "accepted", "3 values redone"]);
    assert!(page.texts(".stop pre")[0].starts_with("Stopped early"));
    assert_eq!(
        page.texts(".redo .path"),
        ["pips", "cheers[0]", "cheers[0]", &format!("[{text:?}]")]
    );
    assert_eq!(page.texts(".redo del"), ["9", r#""Hurrah, hurrah, hur"#, r#""""#, text]);
    assert_eq!(page.texts(".redo .why")[2..], ["expected at least 1 character", text]);
    assert_eq!(page.texts(".redo .heading .label")[..2], ["after a correction", "in silence"]);
    assert_eq!((page.texts("img").len(), page.texts(".tag.redone b").concat()), (0, "1".into()));
    page.search("hurrah");
    assert_eq!(page.rows(), [1]);
    assert_eq!(Page::of(story::redoing("")).texts(".redo .unnamed"), ["was missing"]);
}

#[test]
fn each_extracted_value_is_highlighted_in_the_input() {
    let input = "🧾 Café <b>Köln</b>\nSumme 1.234,50 €";
    let mut damaged = story::records(&story::extracting(input)).remove(0);
    let (start, end) = (9, 5);
    let stray = [1..3, 0..usize::MAX, 900..901, start..end, 5..5];
    damaged.spans.extend(stray.map(|bytes| ("stray".into(), bytes)));

    let mut page = Page::of(serde_json::to_string(&damaged).unwrap());
    assert_eq!(page.texts(".input pre"), [input]);
    assert_eq!(page.texts(".input mark"), ["Café <b>Köln", "1.234,50"]);
    let labels = page.eval("[...document.querySelectorAll('mark')].map(it => it.dataset.paths)");
    assert_eq!(labels, serde_json::json!(["vendor, town", "total"]));
    assert!(page.texts(".input b").is_empty());
}

#[test]
fn a_prefix_is_compared_with_that_of_the_named_agents_call_before() {
    // Calls are logged as they end, which need not be the order in which they began.
    let log = Vec::from_iter(story::game().lines().rev()).join("\n");
    let mut page = Page::of(log);
    page.click(".tag.prefix-changed");
    assert_eq!(page.rows(), [4]);
    assert_eq!(page.texts(".row .badge"), ["prefix changed"]);
    assert!(page.texts(".notice")[0].starts_with("The prefix changed since call 1,"));

    page.click(".notice .link");
    assert_eq!(page.texts("#detail h2 .key"), ["roll-1"]);
    assert_eq!(page.rows().len(), 9);
}

#[test]
fn filters_combine_and_the_totals_follow() {
    let mut page = Page::of(story::game());
    for (words, rows) in [("ROLL-", &[1, 4, 5][..]), ("dusty", &[2]), ("night checker", &[3])] {
        page.search(words);
        assert_eq!(page.rows(), rows, "{words}");
    }
    page.search("unheard");
    assert_eq!(page.texts("#detail"), ["No call matches."]);

    page.search(" ");
    page.eval("agent.value = 'dice'; agent.dispatchEvent(new Event('change'))");
    assert_eq!(page.rows(), [1, 4, 5]);
    page.click(".tag.failed");
    assert_eq!(page.rows(), [5]);
    assert_eq!(page.texts("#totals dd")[..3], ["1 of 9", "1", "100"]);
    page.click(".tag.failed");
    assert_eq!(page.rows(), [1, 4, 5]);
}

#[test]
fn hostile_text_stays_text() {
    let text = "</script><script>window.ran = 1</script><!--<script><img src=x onerror='ran = 1'>\
                </pre></style>&amp; \u{2028}\u{2029}\0 {script} ${1} \\u003c \" 🕯";
    let mut page = Page::of(story::saying(text));
    for place in [".input pre", ".reply pre", "h2 .agent", "h2 .key", "option + *"] {
        assert_eq!(page.texts(place), [text], "{place}");
    }
    // An issue has its line breaks escaped, so that it can't forge a line of a correction.
    let issue = Issue::new(text);
    assert_eq!(page.texts(".issues pre"), [issue.message()]);
    assert!(page.texts(".correction pre").iter().any(|shown| shown.contains(issue.message())));
    for place in [".tool pre", ".result pre", ".stop pre"] {
        assert!(page.texts(place).iter().any(|shown| shown.contains(text)), "{place}");
    }
    assert_eq!(page.texts("script, img").len(), 2);
    assert_eq!(page.eval("'ran' in window"), false);
}

#[test]
fn the_policy_allows_no_markup_and_no_loads() {
    let mut page = Page::of("");
    assert_eq!(page.texts("#detail"), ["This log has no calls."]);
    assert_eq!(page.eval("getComputedStyle(document.body).display"), "flex");
    assert_eq!(page.eval("try { detail.innerHTML = '<b>' } catch (e) { e.name }"), "TypeError");
    let load = "new Promise(done => {
        document.onsecuritypolicyviolation = e => e.effectiveDirective == 'img-src' && done(e.disposition);
        new Image().src = 'data:,';
    })";
    assert_eq!(page.eval(load), "enforce");
}

#[test]
fn ten_thousand_calls_make_only_a_screen_of_rows() {
    let mut record = story::records(&story::game()).swap_remove(0);
    let lines = (1..=10_000).map(|number| {
        record.key = Some(format!("item-{number}."));
        record.started += Duration::from_secs(1);
        serde_json::to_string(&record).unwrap() + "\n"
    });
    let mut page = Page::of(String::from_iter(lines));
    assert_eq!(page.texts("#totals dd")[..3], ["10,000", "20,000", "2,000,000"]);

    page.eval("list.scrollTop = list.scrollHeight / 2; new Promise(done => list.addEventListener('scroll', () => done()))");
    assert!(page.rows().contains(&5001));
    assert!(page.texts("body *:not(script)").len() < 1000);

    page.press_in_list("End");
    page.press_in_list("ArrowUp");
    assert_eq!(page.texts("#detail h2 .key"), ["item-9999."]);
    assert_eq!(page.rows().last(), Some(&10_000));

    page.search("item-7777.");
    assert_eq!(page.rows(), [7777]);
}

#[test]
fn a_bad_line_is_named_and_costs_no_other_record() {
    let game = story::game();
    let lines = Vec::from_iter(game.lines());
    let later = lines[0].replacen(r#""version":1"#, r#""version":2"#, 1);
    let (first, second, torn) = (lines[0], lines[1], &lines[2][..90]);
    let mut page = Page::of(format!("\u{feff}{first}\r\n\r\n \n{later}\n{second}\r\n{torn}"));
    assert_eq!(page.rows(), [1, 2]);
    assert_eq!(page.texts("#bad:not([hidden]) summary"), ["2 bad lines in this log"]);
    let named = page.texts("#bad pre").concat();
    assert!(named.starts_with("line 4 is not a record: it has format version 2"), "{named}");
    assert!(named.ends_with("\nline 6 is cut off"), "{named}");
}

#[test]
fn a_record_that_follows_a_tear_is_kept_wherever_the_tear_is() {
    let torn = story::saying("é🕯");
    let reviewed = story::game().lines().nth(2).unwrap().to_owned() + "\n";
    let cuts = 1..torn.len();
    let log = cuts.clone().flat_map(|cut| [&torn.as_bytes()[..cut], reviewed.as_bytes()].concat());
    let mut page = Page::of(Vec::from_iter(log));
    let count = |page: &mut Page, tag| page.texts(tag)[0].replace(',', "").parse::<usize>();
    assert_eq!(count(&mut page, ".tag.reviewed b"), Ok(cuts.len()));
    // The last cut took only the line's end.
    assert_eq!(count(&mut page, ".tag.failed b"), Ok(1));
}
