//! A pool: one agent names the topics of a text file, and forks of another file each line by number.
//! `scripts/demo classify [FILE]` runs it on an embedded model, or on the one in `OUTPUT_MODEL`.

use std::collections::BTreeSet;
use std::error::Error;
use std::process::ExitCode;

use console::style;
use indicatif::ProgressBar;
use typed_output::{AgentBuilder, Format, Outcomes, Output};

/// The topics are named from no more than this many lines.
const SAMPLE_LINES: usize = 30;
const MAX_TOPICS: usize = 6;

const LIBRARIAN: &str = "You are a librarian.";
const FILER: &str = "You answer multiple-choice questions.";

#[derive(Output)]
struct Subject(#[output(len = ..=30, pattern = "^[A-Z][a-z]+$")] String);

#[derive(Output)]
#[describe("Names the topics")]
struct Topics {
    #[output(len = 1.., unique)]
    names: Vec<Subject>,
}

struct Line<'a> {
    number: usize,
    text: &'a str,
}

fn lines(file: &str) -> Vec<Line<'_>> {
    let numbered = file.trim_start_matches('\u{feff}').lines().zip(1..);
    let lines = numbered.map(|(text, number)| Line { number, text: text.trim() });
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// Shown many lines at once, a small model lists their words. So each gets a subject of its own first.
async fn name_topics(
    librarian: AgentBuilder,
    lines: &[Line<'_>],
) -> Result<Vec<String>, Box<dyn Error>> {
    let sample = lines.iter().step_by(lines.len().div_ceil(SAMPLE_LINES));
    let question = |line: &Line| {
        format!("\"{}\"\n\nWhat broad subject is this text about? Answer in one word.", line.text)
    };
    let labelled = librarian.clone().answer::<Subject>().pool(sample.map(question)).await;
    let subjects = BTreeSet::from_iter(labelled.iter().filter_map(|label| Some(&*label.read()?.0)));
    if let Some(error) = labelled[0].error().filter(|_| subjects.is_empty()) {
        return Err(error.clone().into());
    }
    let request = format!(
        "The shelves are {subjects:?}. Call `topics` with the main ones, at most {MAX_TOPICS}."
    );
    let topics = librarian.terminal::<Topics>().ask(request).await?.data;
    // A small model can't count, and a few topics too many are no reason to ask again.
    Ok(topics.names.into_iter().take(MAX_TOPICS).map(|Subject(name)| name).collect())
}

fn summarize(topics: &[String], lines: &[Line], outcomes: &Outcomes<usize>) {
    let filed = || lines.iter().zip(outcomes);
    for (topic, number) in topics.iter().zip(1..) {
        let members: Vec<_> = filed().filter(|(_, pick)| pick.read() == Some(&number)).collect();
        if !members.is_empty() {
            println!("{}: {}", style(topic).bold(), members.len());
        }
        for (line, _) in members {
            println!("{:>6}  {:.100}", line.number, line.text);
        }
    }
    // An item that never began has no record, and no error of its own.
    for (line, outcome) in filed().filter(|(_, outcome)| outcome.record().is_some()) {
        if let Some(error) = outcome.error() {
            eprintln!("line {}: {error}", line.number);
        }
    }
}

async fn classify() -> Result<(), Box<dyn Error>> {
    let file = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read_to_string(&path)
            .map_err(|error| format!("can't read {}: {error}", path.display()))?,
        None => include_str!("notes.txt").to_owned(),
    };
    let lines = lines(&file);
    if lines.is_empty() {
        return Err("the file has no text".into());
    }

    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo classify")?;
    let model = typed_output::connect(&name).await?;
    // A small model strays less when it is greedy. Some hosted models refuse a temperature.
    let agent =
        || if name.starts_with("llama:") { model.agent().temperature(0.0) } else { model.agent() };

    let topics = name_topics(agent().system(LIBRARIAN), &lines).await?;
    println!("Topics: {}\n", topics.join(", "));

    let menu: String = topics.iter().zip(1..).map(|(name, n)| format!("{n}. {name}\n")).collect();
    let filer = agent().system(FILER).answer_with(Format::range(1..=topics.len()));
    // With the menu in the system prompt, a small model picks the same number every time.
    let questions = lines.iter().map(|Line { text, .. }| {
        format!("\"{text}\"\n\nWhat is this text about?\n{menu}\nAnswer with the number only.")
    });
    let bar = ProgressBar::new(lines.len() as u64);
    let outcomes = filer.pool(questions).progress(|_| bar.inc(1)).await;
    bar.finish_and_clear();

    summarize(&topics, &lines, &outcomes);
    let filed = outcomes.iter().filter_map(|outcome| outcome.read()).count();
    println!(
        "\nFiled {filed} of {} lines in {:.1?}. Tokens: {}.",
        lines.len(),
        bar.elapsed(),
        outcomes.usage()
    );
    match outcomes.stopped() {
        Some(error) => Err(format!("stopped early: {error}").into()),
        None if filed < lines.len() => Err("some lines were not filed".into()),
        None => Ok(()),
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let result = classify().await.inspect_err(|error| eprintln!("error: {error}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
