//! The weave of a cited report at three sizes, beside one bare pass of its Markdown parser.

mod support;

use std::hint::black_box;

use typed_output::{CitedReport, Output, Source};

fn report(sources: usize) -> CitedReport {
    let url = |index: usize| format!("https://example.org/wiki/Page_{index}");
    let paragraph = |index: usize| {
        let prose = "The keeper logged *every* ship, as `log.txt` and [the index](#index) show, in all weathers. ".repeat(2);
        format!("{prose}See {} for more.\n\n", url(index % sources))
    };
    let result = (0..sources * 43 / 10).map(paragraph).collect();
    CitedReport {
        result,
        sources: (0..sources)
            .map(|index| Source { title: format!("Page [{index}]"), url: url(index) })
            .collect(),
    }
}

fn main() {
    println!("| Report | Weave | Per KB | Parsing it once |\n|---|---|---|---|");
    for report in [10, 1000, 10_000].map(report) {
        let [weave, parse] =
            support::race([&mut || drop(black_box(report.clone().capture())), &mut || {
                _ = black_box(pulldown_cmark::Parser::new(&report.result).count())
            }]);
        let kilobytes = report.result.len() as u32 / 1000;
        println!(
            "| {kilobytes} KB, {} sources | {weave:.1?} | {:.1?} | {parse:.1?} |",
            report.sources.len(),
            weave / kilobytes
        );
    }
}
