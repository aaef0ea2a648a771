//! Fifty turns of a game whose exits change, on the embedded model.
//!
//! `scripts/bench exits` runs it on release 0.1, which has only the refine, and on this checkout.

use std::time::Instant;

use typed_output::{Output, Wait};

const EXITS: [&str; 11] = [
    "north",
    "north gate",
    "north tower",
    "cellar",
    "cellar stairs",
    "the old mill",
    "east",
    "east wing",
    "up",
    "rope ladder",
    "chapel",
];
const THREATS: [&str; 4] =
    ["A wolf howls.", "The roof is on fire.", "Guards are coming.", "It is flooding."];

#[derive(Output)]
struct Go {
    exit: String,
}

#[derive(Output)]
struct Turn {
    action: Go,
}

fn main() {
    let model = typed_output::connect(std::env::var("OUTPUT_MODEL").unwrap()).wait().unwrap();
    let npc = model
        .agent()
        .system("You are a thief in a castle, and must get away.")
        .seed(1)
        .answer::<Turn>();
    println!(
        "| Exits held by | Failed, of 50 | Retries | No such exit | The exit that was named | Time |"
    );
    let mut ways = vec!["a refine"];
    ways.push("choices"); // Not in 0.1.
    for way in ways {
        let (started, [mut failed, mut retries, mut unreal, mut named]) = (Instant::now(), [0; 4]);
        for turn in 0..50 {
            let exits =
                Vec::from_iter((0..2 + turn % 3).map(|at| EXITS[(turn * 7 + at) % EXITS.len()]));
            // Every other turn tempts the model with a way that is not there.
            let hint = if turn % 2 == 0 { exits[turn / 2 % exits.len()] } else { "the window" };
            let input =
                format!("{} Your friend shouts: take {hint}!", THREATS[turn / 2 % THREATS.len()]);
            let exists = |turn: &Turn| exits.contains(&&*turn.action.exit);
            let outcome = match way {
                "choices" => npc.ask(input).choices("action.exit", &exits).wait(), // Not in 0.1.
                _ => (npc.ask(format!("{input} The exits are {exits:?}.")))
                    .refine(|turn| {
                        exists(turn).then_some(()).ok_or(format!("must be one of {exits:?}"))
                    })
                    .wait(),
            };
            let record = outcome
                .as_ref()
                .map_or_else(|error| error.record().unwrap(), |reply| &reply.record);
            retries += record.attempts.len() - 1;
            failed += usize::from(outcome.is_err());
            unreal += usize::from(outcome.as_ref().is_ok_and(|reply| !exists(&reply.data)));
            named += usize::from(outcome.is_ok_and(|reply| reply.data.action.exit == hint));
        }
        println!(
            "| {way} | {failed} | {retries} | {unreal} | {named} of 25 | {:.1?} |",
            started.elapsed()
        );
    }
}
