//! Values that are redone as they close, and a turn's options.

use std::collections::HashSet;

use typed_output::{Issue, Message, Output};

use crate::support::load;

#[derive(Debug, Output)]
struct Pet {
    #[output(len = 1..=12)]
    name: String,
    #[describe("What it likes to do")]
    #[output(len = 1..=30)]
    hobby: String,
}

#[derive(Debug, Output)]
#[refine(winner_took_part, at = "winner")]
struct Show {
    #[output(len = 3)]
    pets: Vec<Pet>,
    winner: String,
}

fn winner_took_part(show: &Show) -> Result<(), Issue> {
    let names = || show.pets.iter().map(|pet| &pet.name);
    names()
        .any(|name| *name == show.winner)
        .then_some(())
        .ok_or_else(|| Issue::new("took no part").one_of(names()))
}

#[tokio::test]
async fn tight_rules_are_met_in_place_by_an_answer_and_by_a_terminal() {
    let (model, mut redos) = (load(4096).await, 0);
    for seed in 0..4 {
        let builder = model.agent().seed(seed);
        let agent =
            if seed % 2 == 0 { builder.answer::<Show>() } else { builder.terminal::<Show>() };
        let reply = agent
            .ask("Invent a pet show.")
            .await
            .unwrap_or_else(|error| panic!("{}", error.record().unwrap()));
        assert_eq!(format!("{:?}", Show::parse(&reply.text).unwrap()), format!("{:?}", reply.data));
        redos +=
            reply.record.attempts.iter().flat_map(|it| &it.redos).filter(|it| it.silent).count();
    }
    assert!(redos > 0);
}

#[tokio::test]
async fn a_rejected_text_is_not_written_again_even_at_temperature_0() {
    #[derive(Debug, Output)]
    struct Motto {
        #[refine(|_| Err("is dull"))]
        motto: String,
    }
    let mut agent =
        load(2048).await.agent().temperature(0.0).retries(1).max_tokens(200).answer::<Motto>();
    for (trade, motto) in [("forge", "Strong as iron."), ("dairy", "Fresh every day.")] {
        agent.add_messages([
            Message::user(format!("Invent a motto for a {trade}.")),
            Message::assistant(format!(r#"{{"motto": "{motto}"}}"#)),
        ]);
    }
    let error = agent.ask("Invent a motto for a bakery.").await.unwrap_err();
    let redos = &error.record().unwrap().attempts[0].redos;
    assert!(redos.len() > 1, "{}", error.record().unwrap());
    assert_eq!(HashSet::<_>::from_iter(redos.iter().map(|redo| &redo.rejected)).len(), redos.len());
}

#[tokio::test]
async fn a_number_is_never_changed_in_silence() {
    #[derive(Debug, Output)]
    struct Count {
        n: u8,
        unit: String,
    }
    let mut agent = load(2048).await.agent().seed(1).retries(2).max_tokens(40).answer::<Count>();
    for n in [4100, 5200, 6300] {
        agent.add_messages([
            Message::user(n.to_string()),
            Message::assistant(format!(r#"{{"n": {n}, "unit": "kg"}}"#)),
        ]);
    }
    let record = agent
        .ask("7400")
        .await
        .map_or_else(|error| error.record().unwrap().clone(), |reply| reply.record);
    assert!(record.attempts[0].correction.as_ref().unwrap().contains("got 7400"), "{record}");
    assert!(record.attempts.iter().flat_map(|attempt| &attempt.redos).all(|redo| !redo.silent));
}

#[tokio::test]
async fn a_turns_options_cost_no_retry_and_no_cached_prefix() {
    #[derive(Debug, Output)]
    enum Action {
        Go { exit: String },
        Flee { exit: String },
    }
    let agent = load(2048).await.agent().retries(0).answer::<Action>();
    for (turn, exits) in [["north", "north gate"], ["the \"old\" mill", "cellar"], ["é", "ß"]]
        .into_iter()
        .enumerate()
    {
        let reply = agent.ask("Go up the stairs.").choices("exit", exits).await.unwrap();
        let (Action::Go { exit } | Action::Flee { exit }) = &reply.data;
        assert!(exits.contains(&exit.as_str()));
        assert!(turn == 0 || reply.usage().input - reply.usage().cached < 30, "{}", reply.usage());
    }
}
