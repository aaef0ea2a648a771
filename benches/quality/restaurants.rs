//! Restaurant8k: five optional fields in a message to a restaurant. Only messages of four words or
//! more are used, since a shorter one mostly answers a question that the model is not shown.
//!
//! By PolyAI, under CC BY 4.0: Coope, Farghly, Gerz, Vulic and Henderson (2020), "Span-ConveRT". It is
//! `span_extraction/restaurant8k` in <https://github.com/PolyAI-LDN/task-specific-datasets>.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use typed_output::Output;

use crate::contest::Contest;
use crate::{Split, read, spread};

const SYSTEM: &str =
    "Read the booking details in the customer's message. Use the message's own words, or null.";

#[derive(Output, Serialize)]
struct Booking {
    #[describe("The day of the booking, such as \"tomorrow\"")]
    date: Option<String>,
    #[describe("The time of the booking")]
    time: Option<String>,
    #[describe("How many people it is for, such as \"4 people\"")]
    people: Option<String>,
    #[describe("The customer's first name")]
    first_name: Option<String>,
    #[describe("The customer's last name")]
    last_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    user_input: Input,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Input {
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    slot: String,
    value_span: Span,
}

/// In characters.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    #[serde(default)]
    start_index: usize,
    end_index: usize,
}

/// The fields that have a value, in lower case.
type Fields<'a> = BTreeMap<&'a str, String>;

impl Row {
    fn labelled(&self) -> Fields<'_> {
        let text = |span: &Span| {
            let chars = self.user_input.text.chars().take(span.end_index).skip(span.start_index);
            String::from_iter(chars).to_lowercase()
        };
        self.labels.iter().map(|label| (&*label.slot, text(&label.value_span))).collect()
    }
}

fn filled(answer: Option<&Value>) -> Fields<'_> {
    let fields = answer.and_then(Value::as_object).into_iter().flatten();
    fields.filter_map(|(key, value)| Some((&**key, value.as_str()?.to_lowercase()))).collect()
}

pub async fn run(contest: &Contest, folder: &Path, split: Split, count: usize) {
    let file = read(&folder.join(match split {
        Split::Train => "train_0.json",
        Split::Test => "test.json",
    }));
    let mut rows: Vec<Row> = serde_json::from_slice(&file).unwrap();
    rows.retain(|row| row.user_input.text.split_whitespace().count() >= 4);
    let rows = spread(&rows, count);

    let agent = contest.model.agent().system(SYSTEM).extract::<Booking>();
    let texts = Vec::from_iter(rows.iter().map(|row| row.user_input.text.clone()));
    for entry in contest.run(agent, &texts).await {
        let [mut wanted, mut given, mut right, mut invented, mut right_rows] = [0; 5];
        for (row, answer) in rows.iter().zip(&entry.answers) {
            let (labelled, filled) = (row.labelled(), filled(answer.as_ref()));
            let text = row.user_input.text.to_lowercase();
            wanted += labelled.len();
            given += filled.len();
            right += filled.iter().filter(|(key, value)| labelled.get(*key) == Some(value)).count();
            invented += filled.values().filter(|value| !text.contains(*value)).count();
            right_rows += usize::from(answer.is_some() && filled == labelled);
        }
        let f1 = 200.0 * right as f64 / (wanted + given) as f64;
        let score = format!(
            "F1 {f1:.1} ({right} right of {given} given and {wanted} labelled), {invented} not in the text"
        );
        entry.print(&score, right_rows);
    }
}
