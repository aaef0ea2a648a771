//! Has the model in `OUTPUT_MODEL` write a murder mystery, which arrives as a checked value.
//! `scripts/demo` runs it on an embedded model.

use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use typed_output::{Issue, Issues, Output, Partial, Record, StreamEvent};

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
    let page = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{msg}{spinner} {elapsed}")?);
    page.enable_steady_tick(Duration::from_millis(100));
    let mut stream = designer.ask("A country house in 1928.").stream();
    while let Some(event) = stream.next().await {
        match event {
            // Off a terminal the page is hidden, and only the accepted mystery is printed.
            Ok(StreamEvent::Partial(draft) | StreamEvent::Item { partial: draft, .. }) => {
                page.set_message(draw_draft(draft))
            }
            Ok(StreamEvent::Done(reply)) => {
                page.finish_and_clear();
                println!("{}", draw(&reply.data));
                print_record(&reply.record);
            }
            Ok(_) => page.set_message(""),
            Err(error) => {
                page.finish_and_clear();
                error.record().into_iter().for_each(print_record);
                return Err(error.into());
            }
        }
    }
    Ok(())
}

fn draw(mystery: &Mystery) -> String {
    let guests =
        mystery.guests.iter().map(|guest| draw_guest(&guest.name, &guest.role, &guest.secret));
    draw_opening(&mystery.title, &mystery.setting)
        + &String::from_iter(guests)
        + &draw_ending(&mystery.culprit_name, &mystery.solution)
}

fn draw_draft(draft: &Partial<Mystery>) -> String {
    let so_far = |text: &Option<String>| text.clone().unwrap_or_default();
    let mut page = draw_opening(&so_far(&draft.title), &so_far(&draft.setting));
    if let Some(guests) = &draft.guests {
        page.extend(
            guests.done.iter().map(|guest| draw_guest(&guest.name, &guest.role, &guest.secret)),
        );
        page.extend(guests.current.iter().map(|guest| {
            draw_guest(&so_far(&guest.name), &so_far(&guest.role), &so_far(&guest.secret))
        }));
    }
    page.extend(
        draft.culprit_name.iter().map(|culprit| draw_ending(culprit, &so_far(&draft.solution))),
    );
    page
}

fn draw_opening(title: &str, setting: &str) -> String {
    format!("\n{}\n{}\n\n", style(wrapped(title, "")).bold().underlined(), wrapped(setting, ""))
}

fn draw_guest(name: &str, role: &str, secret: &str) -> String {
    format!(
        "{}, {}\n{}\n",
        style(wrapped(name, "  ")).cyan().bold(),
        wrapped(role, ""),
        wrapped(secret, "    ")
    )
}

fn draw_ending(culprit: &str, solution: &str) -> String {
    format!(
        "\nThe culprit: {}\n{}\n",
        style(wrapped(culprit, "")).red().bold(),
        wrapped(solution, "")
    )
}

/// Without control characters, so that a model's text can't steer the terminal.
fn wrapped(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(80).initial_indent(indent).subsequent_indent(indent);
    textwrap::fill(&text.replace(char::is_control, " "), options)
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
