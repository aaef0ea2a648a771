//! A capture of one's own: an agent looks up a record, and its checked verdict becomes a line of text.
//! `scripts/demo verdict` runs it on an embedded model, or on the one in `OUTPUT_MODEL`.

use console::style;
use typed_output::{Budget, Output, Tool};

const PROMPT: &str = "You check claims about ships, in two steps, one at a time. \
    First call `harbour_log` for the ship. Then call `verdict`.";

const CLAIMS: [&str; 2] = ["The Heron carried salt.", "The Petrel carried gold."];

#[derive(Debug, Output)]
enum Ship {
    Heron,
    Petrel,
}

#[derive(Output)]
struct Lookup {
    ship: Ship,
}

#[derive(Debug, PartialEq, Output)]
#[serde(rename_all = "lowercase")]
enum Cargo {
    Gold,
    Salt,
    Turnips,
}

#[derive(Output)]
#[describe("Sets the claim beside the log")]
#[capture(announce)]
struct Verdict {
    #[describe("The cargo that the harbour log names")]
    logged_cargo: Cargo,
    #[describe("The cargo that the user's claim names")]
    claimed_cargo: Cargo,
}

/// Runs only on a verdict that passed every check. Its text is the agent's result.
fn announce(Verdict { claimed_cargo, logged_cargo }: Verdict) -> String {
    if claimed_cargo == logged_cargo {
        format!("True: the log says {logged_cargo:?} too.")
    } else {
        format!("False: the log says {logged_cargo:?}, not {claimed_cargo:?}.")
    }
}

async fn harbour_log(Lookup { ship }: Lookup) -> Result<&'static str, std::convert::Infallible> {
    println!("{}", style(format!("Looking up the {ship:?}")).dim());
    Ok(match ship {
        Ship::Heron => "The Heron carried forty barrels of salt.",
        Ship::Petrel => "The Petrel carried turnips and nothing else.",
    })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo verdict")?;
    let mut agent = typed_output::connect(&name).await?.agent();
    if name.starts_with("llama:") {
        // A small model strays less when it is greedy. Some hosted models refuse a temperature.
        agent = agent.temperature(0.0);
    }
    let judge = agent
        .system(PROMPT)
        .tool(Tool::new("harbour_log", "Gives what a ship carried", harbour_log))
        .budget(Budget::new().turns(2))
        .terminal::<Verdict>();

    for claim in CLAIMS {
        println!("{}", style(claim).bold());
        let ruling: String = judge.ask(format!("Check this claim: {claim}")).await?.data;
        println!("{ruling}\n");
    }
    Ok(())
}
