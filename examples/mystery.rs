//! Has the model in `OUTPUT_MODEL` write a murder mystery, which arrives as a checked value.
//! `scripts/demo` runs it on an embedded model. A number after its name is the seed.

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
#[refine(culprit_is_a_guest, at = "culprit")]
struct Cast {
    #[describe("The four living suspects")]
    #[output(len = 4)]
    #[refine(names_differ)]
    guests: Vec<Guest>,
    #[describe("The name of the guest who is the killer")]
    culprit: String,
}

// The cast is checked as it closes, so the solution is written for a culprit who is settled.
#[derive(Debug, Output)]
#[refine(solution_blames_the_culprit, at = "solution")]
struct Mystery {
    #[output(trim, len = 1..=80)]
    title: String,
    #[describe("Full name")]
    #[output(trim, len = 1..=40)]
    victim: String,
    #[describe("The room or the place, in a few words")]
    #[output(trim, len = 1..=80)]
    body_found_in: String,
    cast: Cast,
    #[describe("How and why the culprit did it, in two sentences that begin with their full name")]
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

fn culprit_is_a_guest(cast: &Cast) -> Result<(), Issue> {
    let names = || cast.guests.iter().map(|guest| &guest.name);
    match names().any(|name| *name == cast.culprit) {
        true => Ok(()),
        false => Err(Issue::new("must be a guest").one_of(names())),
    }
}

fn solution_blames_the_culprit(Mystery { cast, solution, .. }: &Mystery) -> Result<(), String> {
    match solution.contains(&cast.culprit) {
        true => Ok(()),
        false => Err(format!("must name the culprit, {}", cast.culprit)),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo")?;
    eprintln!("Loading the model...");
    let model = typed_output::connect(name).await?;
    let mut designer = model.agent().system("You design murder mysteries. Be vivid and brief.");
    if let Some(seed) = std::env::args().nth(1) {
        designer = designer.seed(seed.parse().map_err(|_| "the seed must be a whole number")?);
    }
    let designer = designer.answer::<Mystery>();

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
            Ok(StreamEvent::Rejected(_) | StreamEvent::Restarted) => page.set_message(""),
            Ok(_) => {}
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
        mystery.cast.guests.iter().map(|guest| draw_guest(&guest.name, &guest.role, &guest.secret));
    draw_opening(&mystery.title, &mystery.victim, &mystery.body_found_in)
        + &String::from_iter(guests)
        + &draw_ending(&mystery.cast.culprit, &mystery.solution)
}

fn draw_draft(draft: &Partial<Mystery>) -> String {
    let so_far = |text: &Option<String>| text.clone().unwrap_or_default();
    let mut page =
        draw_opening(&so_far(&draft.title), &so_far(&draft.victim), &so_far(&draft.body_found_in));
    let Some(cast) = &draft.cast else { return page };
    if let Some(guests) = &cast.guests {
        page.extend(
            guests.done.iter().map(|guest| draw_guest(&guest.name, &guest.role, &guest.secret)),
        );
        page.extend(guests.current.iter().map(|guest| {
            draw_guest(&so_far(&guest.name), &so_far(&guest.role), &so_far(&guest.secret))
        }));
    }
    page.extend(cast.culprit.iter().map(|culprit| draw_ending(culprit, &so_far(&draft.solution))));
    page
}

fn draw_opening(title: &str, victim: &str, place: &str) -> String {
    let setting = format!("The victim: {victim}. Found dead: {place}");
    format!("\n{}\n{}\n\n", style(wrapped(title, "")).bold().underlined(), wrapped(&setting, ""))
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
    for attempt in &record.attempts {
        for redo in &attempt.redos {
            println!("{}\n{}", style(format!("Redone alone: {}", redo.path)).yellow(), redo.issues);
        }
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
