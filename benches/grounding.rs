//! Looks for 1,000 values in 10 MB, many of them absent. The time includes the indexes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Instant;

use output_core::{Found, Source, Wanted};

const BYTES: usize = 10_000_000;

/// Numbers that look random, and are the same on each run.
fn mix(seed: usize) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(seed) as usize
}

fn prose(words: &str, line: usize) -> String {
    let words: Vec<_> = words.split(' ').collect();
    Vec::from_iter((0..12).map(|at| words[mix(line * 12 + at) % words.len()])).join(" ")
}

fn measure(name: &str, line: impl Fn(usize) -> String) {
    let (mut text, mut lines) = (String::new(), 0);
    while text.len() < BYTES {
        text += &format!("{}\n", line(lines));
        lines += 1;
    }
    let values = Vec::from_iter((0..250).map(|at| {
        let date = format!("{}-05-{:02}", 1900 + at, 1 + at % 28);
        (
            line(mix(at) % lines),
            line(lines + at),
            format!("{}.{:02}", mix(at) % 9000, at % 100),
            date,
        )
    }));

    let started = Instant::now();
    let source = Source::new(&text);
    let wanted = values.iter().flat_map(|(present, absent, number, date)| {
        [Wanted::Text(present), Wanted::Text(absent), Wanted::Number(number), Wanted::Date(date)]
    });
    let found = wanted.filter(|&wanted| source.find(wanted, 0) != Found::Absent).count();
    println!("| {name} | {found} | {} ms |", started.elapsed().as_millis());
}

fn main() {
    println!("| Text | Found, of 1,000 | Time |");
    measure("English", |line| {
        prose(
            "the goods were sent to our store and two of them came back in May with no note",
            line,
        )
    });
    measure("German", |line| {
        prose(
            "die Ware wurde an unser Geschäft geschickt und zwei Stück kamen im März zurück",
            line,
        )
    });
    measure("Chinese", |line| {
        prose("货物 已经 送到 我们 的 商店 其中 两件 被 退回", line).replace(' ', "")
    });
    measure("Ledger", |line| {
        let (day, year, amount) = (1 + line % 28, 1900 + line % 125, mix(line) % 9000);
        format!(
            "Invoice {line} of {day} May {year}, Customer{}: ${amount}.{:02}",
            mix(line) % 50_000,
            line % 100
        )
    });
    measure("Digits", |line| {
        Vec::from_iter((0..8).map(|at| (mix(line * 8 + at) % 100_000).to_string())).join(" ")
    });

    let started = Instant::now();
    for _ in 0..1000 {
        let source = Source::new("A table for two on 4 May 1998 at 7pm, in the name of Ann Lee.");
        for wanted in [Wanted::Text("Ann Lee"), Wanted::Number("2"), Wanted::Time("19:00")] {
            assert_ne!(source.find(wanted, 0), Found::Absent);
        }
    }
    println!("Three values in one sentence: {:.1?}", started.elapsed() / 1000);
}
