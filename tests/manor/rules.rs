use serde_json::json;
use typed_output::testing::{Scripted, Step};

use crate::{Result, sitting};

const FACE: &str = r#"{"head":"bald","eyes":"wide","mouth":"smile"}"#;

/// A mystery in which the cook did it, four portraits, and then `steps`.
fn new_case(steps: impl IntoIterator<Item = Step>) -> Scripted {
    let guest = |name| json!({ "name": name, "temper": "calm", "grudge": "A debt." });
    let mystery = json!({
        "title": "Ten", "weapon": "A poker", "killer": "cook",
        "doctor": guest("A"), "niece": guest("B"), "colonel": guest("C"), "cook": guest("D"),
    });
    let opening = [&mystery.to_string(), FACE, FACE, FACE, FACE].map(Step::text);
    Scripted::new(opening.into_iter().chain(steps))
}

fn ruling(guest: Option<&str>) -> Step {
    Step::text(json!({ "guest": guest }).to_string())
}

#[tokio::test]
async fn a_failed_call_loses_nothing_and_a_resumed_guest_remembers() -> Result<()> {
    let cook = || ruling(Some("cook"));
    let script = new_case([cook(), "Soup.".into(), Step::refused("no"), cook(), "Leek.".into()]);
    let folder = tempfile::tempdir()?;
    let model = script.model().memoized(folder.path().join("memo"));

    let first = sitting(&model, folder.path(), "cook\nDinner?\nPoison?\n").await?;
    let second = sitting(&model, folder.path(), "cook\nWhich soup?\n").await?;

    assert!(first.contains("That didn't work"), "{first}");
    assert!(second.contains("Leek."), "{second}");
    let last = script.requests().pop().ok_or("no request")?;
    let heard = Vec::from_iter(last.messages.iter().map(|message| message.text()));
    assert_eq!(heard[heard.len() - 3..], ["Dinner?", "Soup.", "Which soup?"]);
    let log = std::fs::read_to_string(folder.path().join("calls.jsonl"))?;
    assert!(log.contains("Poison?"));
    Ok(())
}

#[tokio::test]
async fn the_referee_cannot_pick_a_guest_who_has_left() -> Result<()> {
    let script = new_case([
        ruling(Some("niece")),
        ruling(Some("niece")),
        ruling(None),
        ruling(Some("cook")),
    ]);
    let input = "arrest the niece\ny\nniece\narrest the cook\ny\n";
    let output = sitting(&script.model(), tempfile::tempdir()?.path(), input).await?;

    for expected in ["The niece is innocent", "Name a guest who is in the house", "Solved!"] {
        assert!(output.contains(expected), "{output}");
    }
    Ok(())
}

#[tokio::test]
async fn a_damaged_save_is_named_and_left_alone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let save = folder.path().join("save.json");
    std::fs::write(&save, "{")?;

    let error = sitting(&new_case([]).model(), folder.path(), "").await.unwrap_err();

    assert!(error.to_string().contains("save.json"), "{error}");
    assert_eq!(std::fs::read_to_string(save)?, "{");
    Ok(())
}
