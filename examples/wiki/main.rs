//! An agent searches and reads a small wiki, and ends on a report that cites what it read.
//! `scripts/demo wiki ["QUESTION"]` runs it on an embedded model, or on the one in `OUTPUT_MODEL`.

mod pages;

use console::style;
use pages::{PAGES, Page};
use typed_output::{Budget, CitedReport, Output, Tool};

const PROMPT: &str = "You answer questions from a wiki, in three steps, one at a time. \
    First call `search`. Then call `read` on the best page. \
    Then call `cited_report` with the answer in one sentence. Give just one source: the page that you read.";

#[derive(Output)]
struct Search {
    #[describe("A few keywords")]
    #[output(trim, len = 1..=80)]
    query: String,
}

#[derive(Output)]
struct Read {
    #[describe("A URL that `search` gave")]
    url: String,
}

async fn search(Search { query }: Search) -> Result<String, &'static str> {
    println!("{}", style(format!("Searching for {query:?}")).dim());
    let query = query.to_lowercase();
    let matches =
        |page: &&Page| page.title.to_lowercase().split(' ').any(|word| query.contains(word));
    let hits: Vec<_> =
        PAGES.iter().filter(matches).map(|page| format!("{}: {}", page.title, page.url)).collect();
    if hits.is_empty() {
        return Err("No page matches. Search for the name of a place.");
    }
    Ok(format!("Pages to `read`:\n{}", hits.join("\n")))
}

async fn read(Read { url }: Read) -> Result<&'static Page, &'static str> {
    println!("{}", style(format!("Reading {url:?}")).dim());
    PAGES.iter().find(|page| page.url == url).ok_or("No such page. Use a URL from `search`.")
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo wiki")?;
    let mut agent = typed_output::connect(&name).await?.agent();
    if name.starts_with("llama:") {
        // A small model strays less when it is greedy. Some hosted models refuse a temperature.
        agent = agent.temperature(0.0);
    }
    let researcher = agent
        .system(PROMPT)
        .tool(Tool::new("search", "Finds pages of the wiki", search))
        .tool(Tool::new("read", "Gives a page's text", read))
        .budget(Budget::new().turns(5))
        .terminal::<CitedReport>();

    let question =
        std::env::args().nth(1).unwrap_or("Who built Gullwick Lighthouse, and why?".into());
    println!("{}", style(&question).bold());
    println!("\n{}", researcher.ask(question).await?.data);
    Ok(())
}
