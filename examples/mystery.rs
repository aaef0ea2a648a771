//! Has the model in `OUTPUT_MODEL` write a murder mystery, which arrives as a checked value.
//! `scripts/demo` runs it on an embedded model.

use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use typed_output::{Issue, Issues, Output, Record};

#[derive(Debug, Output)]
struct Guest {
    #[describe("Full name, right for the period")]
    #[output(trim, len = 1..=40)]
    name: String,
    #[describe("How they knew the victim, in a few words")]
    #[output(trim, len = 1..=120)]
    role: String,
    #[describe("What they are hiding, in one sentence")]
    #[output(trim, len = 1..=300)]
    secret: String,
}

#[derive(Debug, Output)]
#[refine(culprit_is_a_guest)]
struct Mystery {
    #[output(trim, len = 1..=80)]
    title: String,
    #[describe("Who was found dead, and where, in one sentence")]
    #[output(trim, len = 1..=400)]
    setting: String,
    #[describe("The four living suspects")]
    #[output(len = 4)]
    #[refine(names_differ)]
    guests: Vec<Guest>,
    #[describe("The killer: exactly one of the guests' names")]
    culprit_name: String,
    #[describe("How and why they did it, in two sentences")]
    #[output(trim, len = 1..=700)]
    solution: String,
}

fn names_differ(guests: &[Guest]) -> Result<(), Issues> {
    let repeats = (0..guests.len())
        .filter(|&i| guests[..i].iter().any(|earlier| earlier.name == guests[i].name));
    repeats
        .map(|i| Issue::new("is another guest's name; invent a new one").at(i).at("name"))
        .collect::<Issues>()
        .into_result()
}

fn culprit_is_a_guest(mystery: &Mystery) -> Result<(), Issue> {
    let names: Vec<_> = mystery.guests.iter().map(|guest| &guest.name).collect();
    if names.contains(&&mystery.culprit_name) {
        return Ok(());
    }
    Err(Issue::new(format!("must be the exact name of a guest: one of {names:?}"))
        .at("culprit_name"))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo")?;
    eprintln!("Loading the model...");
    let model = typed_output::connect(name).await?;
    let designer = model
        .agent()
        .system("You design murder mysteries. Be vivid and brief.")
        .answer::<Mystery>();

    eprintln!("{} is writing a mystery...", model.name());
    let spinner =
        ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {elapsed}")?);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let outcome = designer.ask("A country house in 1928.").await;
    spinner.finish_and_clear();

    let reply = outcome.inspect_err(|error| error.record().into_iter().for_each(print_record))?;
    print_mystery(&reply.data);
    print_record(&reply.record);
    Ok(())
}

fn print_mystery(mystery: &Mystery) {
    let wrapped = |text: &str, indent| {
        textwrap::fill(
            text,
            textwrap::Options::new(80).initial_indent(indent).subsequent_indent(indent),
        )
    };
    println!(
        "\n{}\n{}\n",
        style(&mystery.title).bold().underlined(),
        wrapped(&mystery.setting, "")
    );
    for guest in &mystery.guests {
        println!(
            "  {}, {}\n{}",
            style(&guest.name).cyan().bold(),
            guest.role,
            wrapped(&guest.secret, "    ")
        );
    }
    println!(
        "\nThe culprit: {}\n{}\n",
        style(&mystery.culprit_name).red().bold(),
        wrapped(&mystery.solution, "")
    );
}

fn print_record(record: &Record) {
    for (number, attempt) in
        (1..).zip(&record.attempts).filter(|(_, attempt)| !attempt.issues.is_empty())
    {
        println!(
            "{}\n{}",
            style(format!("Attempt {number} was rejected:")).yellow(),
            attempt.issues
        );
    }
    let (usage, seconds) = (record.usage(), record.elapsed().as_secs_f64());
    let summary = format!(
        "Attempts: {}. Tokens: {} in ({} cached), {} out. Time: {seconds:.1} s.",
        record.attempts.len(),
        usage.input,
        usage.cached,
        usage.output,
    );
    println!("{}", style(summary).dim());
}
