//! A program that runs on every release. It wrote `v1-calls/` under release 0.1, and `v2-calls/`.

use std::collections::BTreeMap;
use std::fmt::Write;

use typed_output::{Budget, Error, Format, Message, Model, Output, Review, Tool};

/// A parcel to send.
#[derive(Debug, Output)]
pub struct Parcel {
    #[describe("Who gets it")]
    #[output(trim, len = 1..=12)]
    name: String,
    #[output(range = 1..=30)]
    kilos: u8,
    speed: Speed,
    note: Option<String>,
    #[output(len = ..=3)]
    contents: Vec<String>,
    stamps: BTreeMap<String, u16>,
    place: (i32, i32),
}

#[derive(Debug, Output)]
enum Speed {
    /// Within a day.
    Express,
    Slow,
}

#[derive(Output)]
struct Town {
    #[output(pattern = "^[A-Z]")]
    name: String,
}

/// Makes calls of every sort, and gives all that came of them.
pub async fn run(model: &Model) -> Result<String, Error> {
    let mut out = String::new();
    let mut note = |line: &dyn std::fmt::Debug| writeln!(out, "{line:?}").unwrap();

    let mut clerk = model.agent().system("You pack parcels.").temperature(0.2).answer::<Parcel>();
    for input in ["Too heavy at first.", "A slip at first."] {
        let reply = clerk.send(input).await?;
        note(&(reply.data, reply.record.attempts.len()));
    }

    let postcode = Tool::new("postcode", "Finds a postcode", async |town: Town| {
        Ok::<_, String>(town.name.len())
    });
    for turns in [1, 3] {
        let courier = model
            .agent()
            .tool(postcode.clone())
            .budget(Budget::new().turns(turns))
            .terminal::<Parcel>();
        let reply = courier.ask(format!("Use tools, in {turns} turns.")).await?;
        note(&(reply.data, reply.record.attempts.len()));
    }

    for most in [50, 90] {
        let rater = model.agent().answer_with(Format::range(1..=most));
        note(&Vec::from_iter(
            rater.pool(["Rate.", "Rate it.", "Rate."]).await.iter().map(|outcome| outcome.read()),
        ));
        note(&rater.pool([(17, "Rate.")]).await[0].read());
    }

    let checker = model.agent().system("You check letters.").answer::<Review>();
    let mut writer =
        model.agent().system("You write letters.").compact_at(600).max_tokens(99).prose();
    note(&writer.send("Write.").key("first").review(&checker).await?.data);
    for turn in 0..12 {
        writer.add_messages([Message::user("The post is late again. ".repeat(turn))]);
        let reply = writer.send("Write.").await?;
        note(&(reply.data, reply.record.compaction.is_some(), writer.history().len()));
    }
    Ok(out)
}
