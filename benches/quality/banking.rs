//! Banking77: which of 77 intents a message to a bank has.
//!
//! By PolyAI, under CC BY 4.0: Casanueva, Temcinas, Gerz, Henderson and Vulic (2020), "Efficient Intent
//! Detection with Dual Sentence Encoders". It is `banking_data` in
//! <https://github.com/PolyAI-LDN/task-specific-datasets>.

use std::path::Path;

use serde::Deserialize;
use typed_output::Format;

use crate::contest::Contest;
use crate::{Split, read, spread};

#[derive(Deserialize)]
struct Row {
    text: String,
    category: String,
}

pub async fn run(contest: &Contest, folder: &Path, split: Split, count: usize) {
    let file = read(&folder.join(match split {
        Split::Train => "train.csv",
        Split::Test => "test.csv",
    }));
    let rows: Vec<Row> =
        csv::Reader::from_reader(&*file).deserialize().map(Result::unwrap).collect();
    let rows = spread(&rows, count);
    let intents: Vec<String> =
        serde_json::from_slice(&read(&folder.join("categories.json"))).unwrap();

    let agent = contest.model.agent().system("Classify the user's message by its intent.");
    let agent = agent.answer_with(Format::choice(intents).unwrap());
    let texts = Vec::from_iter(rows.iter().map(|row| row.text.clone()));
    for entry in contest.run(agent, &texts).await {
        let pairs = rows.iter().zip(&entry.answers);
        let right = pairs
            .filter(|(row, answer)| answer.as_ref().is_some_and(|it| *it == row.category))
            .count();
        entry.print(&format!("accuracy {:.1}%", 100.0 * right as f64 / rows.len() as f64), right);
    }
}
