use serde::{Deserialize, Serialize};
use typed_output::testing::{Scripted, Step};
use typed_output::{Agent, Budget, Format, Message, Model, Output, Roster, Updated};

use crate::{NORTH, Pick, explorer, look, prefix};

pub fn guide(model: &Model) -> Agent<Pick> {
    let builder = model
        .agent()
        .system("Lead the way.")
        .temperature(0.3)
        .budget(Budget::new().turns(9))
        .compact_at(4000);
    builder.tool(look("dusty")).terminal::<Pick>()
}

#[tokio::test]
async fn an_agent_is_created_once_and_reached_by_name() {
    let (model, roster) = (explorer().model(), Roster::new());
    let reply = roster.create("guide", guide(&model)).unwrap().send("One.").await.unwrap();
    assert_eq!(reply.record.agent.as_deref(), Some("guide"));
    assert_eq!(
        roster.create("guide", guide(&model)).unwrap_err().to_string(),
        r#"the roster already has an agent named "guide""#
    );
    roster.add_messages("guide", [Message::user("A bell rings.")]).unwrap();
    assert_eq!(roster.get::<Pick>("guide").unwrap().history().len(), 6);
    assert_eq!(
        roster.get::<Pick>("giude").unwrap_err().to_string(),
        r#"the roster has no agent named "giude"; it has ["guide"]"#
    );
    assert!(roster.remove("guide") && roster.names().is_empty());
}

#[tokio::test]
async fn get_says_how_a_schema_differs_and_lets_refines_differ() {
    #[derive(Debug, Output)]
    struct Other {
        #[describe("One of the doors")]
        #[output(len = 1..=9)]
        exit: String,
    }
    let (script, roster) = (Scripted::new([NORTH, r#"{"exit":"east"}"#]), Roster::new());
    roster.create("guide", script.model().agent().answer::<Pick>()).unwrap();
    assert_eq!(
        roster.get::<Other>("guide").unwrap_err().to_string(),
        "that is not the schema of the agent \"guide\":\n\
         - properties.exit.description: was \"One of the exits\", is now \"One of the doors\"\n\
         - properties.exit.maxLength: was 5, is now 9"
    );
    assert!(roster.get_prose("guide").unwrap_err().to_string().contains("use `get`"));
    let eastward = Format::of::<Pick>()
        .name("other")
        .refine(|pick| if pick.exit == "east" { Ok(()) } else { Err("go east") });
    assert_eq!(
        roster.get_with("guide", eastward).unwrap().ask("Go.").await.unwrap().data.exit,
        "east"
    );
    assert_eq!(script.requests()[0].format.as_ref().unwrap().name, "pick");
}

#[tokio::test]
async fn update_keeps_the_history_and_says_whether_the_prefix_is_lost() {
    let (script, roster) = (Scripted::from_fn(|_| "Yes."), Roster::new());
    let butler = |prompt| script.model().agent().system(prompt);
    roster.create("butler", butler("Serve.").prose()).unwrap().send("Tea?").await.unwrap();
    let saved = serde_json::to_string(&roster).unwrap();
    assert_eq!(roster.update("butler", butler("Serve.").prose()).unwrap(), Updated::Unchanged);
    assert_eq!(serde_json::to_string(&roster).unwrap(), saved);
    assert_eq!(
        roster.update("butler", butler("Serve.").retries(1).prose()).unwrap(),
        Updated::PrefixKept
    );
    assert_eq!(roster.update("butler", butler("Confess.").prose()).unwrap(), Updated::PrefixLost);
    roster.get_prose("butler").unwrap().send("Well?").await.unwrap();
    assert_eq!(
        (script.requests()[1].system.as_str(), script.requests()[1].messages.len()),
        ("Confess.", 3)
    );
}

#[tokio::test]
async fn agents_run_at_once_and_a_save_holds_only_what_was_kept() {
    let script = Scripted::from_fn(|request| {
        if request.system == "slow" { Step::stalled("…") } else { "Yes.".into() }
    });
    let roster = Roster::new();
    for name in ["slow", "quick"] {
        roster.create(name, script.model().agent().system(name).prose()).unwrap();
    }
    let [mut slow, mut first, mut second] =
        ["slow", "quick", "quick"].map(|name| roster.get_prose(name).unwrap());
    let saved = tokio::select! {
        biased;
        outcome = slow.send("Pending.") => panic!("{outcome:?}"),
        saved = async { tokio::try_join!(first.send("One."), second.send("Two.")).map(|_| serde_json::to_string(&roster)) } => saved,
    };
    let saved = saved.unwrap().unwrap();
    assert!(
        saved.contains("One.") && saved.contains("Two.") && !saved.contains("Pending."),
        "{saved}"
    );
}

#[derive(Serialize, Deserialize)]
struct Game {
    day: u32,
    roster: Roster,
}

#[tokio::test]
async fn a_loaded_agent_sends_the_same_bytes_as_one_that_never_stopped() {
    let script = explorer();
    let game = Game { day: 3, roster: Roster::new() };
    let mut running = game.roster.create("guide", guide(&script.model())).unwrap();
    running.send("One.").await.unwrap();
    let loaded: [Game; 2] = [
        serde_json::from_value(serde_json::to_value(&game).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_stdvec(&game).unwrap()).unwrap(),
    ];
    running.send("Two.").await.unwrap();
    let expected = script.requests().pop().unwrap();
    for Game { roster, .. } in loaded {
        roster.attach([&script.model()], [look("dusty")]).unwrap();
        roster.get::<Pick>("guide").unwrap().send("Two.").await.unwrap();
        let sent = script.requests().pop().unwrap();
        assert_eq!((prefix(&sent), &sent.messages), (prefix(&expected), &expected.messages));
    }
}

#[test]
fn loading_says_what_must_be_attached_again() {
    let (model, roster) = (explorer().model(), Roster::new());
    roster.create("guide", guide(&model)).unwrap();
    let loaded: Roster = serde_json::from_str(&serde_json::to_string(&roster).unwrap()).unwrap();
    assert_eq!(
        loaded.get::<Pick>("guide").unwrap_err().to_string(),
        "the agent \"guide\" needs the model scripted and the tool `look`: call `Roster::attach`, or `update` it"
    );
    let changed = typed_output::Tool::new("look", "Peers", async |place: crate::Place| {
        Ok::<_, String>(place.room)
    });
    assert!(
        loaded
            .attach([&model], [changed])
            .unwrap_err()
            .to_string()
            .contains(r#"its description was "Looks around""#)
    );
    loaded.attach([], [look("dark")]).unwrap();
}

#[tokio::test]
async fn a_tool_with_state_of_its_own_goes_to_its_own_agent() {
    let (model, roster) = (explorer().model(), Roster::new());
    for name in ["ada", "cy"] {
        roster.create(name, guide(&model)).unwrap();
    }
    let loaded: Roster = serde_json::from_str(&serde_json::to_string(&roster).unwrap()).unwrap();
    assert!(
        loaded
            .attach([&model], [look("hers"), look("his")])
            .unwrap_err()
            .to_string()
            .contains("`attach_to`")
    );
    loaded.attach_to("ada", &model, [look("hers")]).unwrap();
    loaded.attach([&model], [look("his")]).unwrap();
    for (name, seen) in [("ada", "hall: hers"), ("cy", "hall: his")] {
        let reply = loaded.get::<Pick>(name).unwrap().ask("Go.").await.unwrap();
        assert_eq!(reply.record.attempts[0].results[0].content, seen);
    }
}

#[tokio::test]
async fn an_attach_that_fails_changes_nothing() {
    let (model, roster) = (explorer().model(), Roster::new());
    roster.create("guide", guide(&model)).unwrap();
    roster.attach_to("guide", &Scripted::new([""]).model(), []).unwrap_err();
    roster.get::<Pick>("guide").unwrap().send("One.").await.unwrap();

    let twins = roster.attach([&model, &explorer().model()], []).unwrap_err().to_string();
    assert!(twins.contains("two models are both `scripted`"), "{twins}");
    roster.attach([&model, &model.clone()], []).unwrap();
}

#[tokio::test]
async fn an_agent_created_from_another_has_a_history_of_its_own() {
    let roster = Roster::new();
    let first = roster.create("first", guide(&explorer().model())).unwrap();
    roster.create("second", first).unwrap().send("One.").await.unwrap();
    assert_eq!(roster.get::<Pick>("first").unwrap().history(), []);
}

#[tokio::test]
async fn an_old_save_opens_under_a_type_that_has_only_grown() {
    /// Where to go, put better.
    #[derive(Output)]
    struct Grown {
        #[describe("The way out")]
        #[output(len = 1..=5)]
        exit: String,
        reason: Option<Reason>,
    }
    #[derive(Output)]
    struct Reason {
        text: String,
    }
    #[derive(Debug, Output)]
    struct Stricter {
        #[output(len = 1..=5)]
        exit: String,
        reason: String,
    }
    let (model, roster) = (explorer().model(), Roster::new());
    roster.create("guide", guide(&model)).unwrap().send("One.").await.unwrap();
    let loaded: Roster = serde_json::from_str(&serde_json::to_string(&roster).unwrap()).unwrap();
    loaded.attach([&model], [look("dusty")]).unwrap();
    let mut guide = loaded.get::<Grown>("guide").unwrap();
    let Grown { exit, reason } = guide.send("Two.").await.unwrap().data;
    assert_eq!((&*exit, reason.is_none(), guide.history().len()), ("north", true, 10));
    assert!(loaded.get::<Stricter>("guide").unwrap_err().to_string().contains("properties.reason"));
}
