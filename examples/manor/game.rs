//! The turns of the game.

use std::path::Path;

use typed_output::Model;

use crate::Result;
use crate::case::Case;
use crate::mystery::{Mystery, Role};
use crate::portrait::{self, Drawing};
use crate::referee;
use crate::screen::{HINT, PLAIN, SPEECH, Screen, TITLE, waiting};

const HELP: &str = "In the hall, say whom you want to see, or \"accuse\" someone. \
    You may be wrong once. Commands: look, leave, save, quit.";

struct Game<'a> {
    case: Case,
    portraits: Vec<Drawing>,
    screen: Screen<'a>,
    /// The guest being questioned, or `None` in the hall.
    with: Option<Role>,
}

/// Resumes the case in `folder`, or opens a new one, and plays until it closes or the player quits.
pub async fn play(model: &Model, folder: &Path, mut screen: Screen<'_>) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let model = model.logged(folder.join("calls.jsonl"))?;
    let case = match Case::load(&model, folder)? {
        Some(case) if !case.closed => {
            screen.say(HINT, "You take up the case where you left it.")?;
            case
        }
        last => {
            let number = last.map_or(1, |case| case.number + 1);
            waiting("Plotting a murder", Case::open(&model, number)).await?
        }
    };
    case.save(folder)?;
    let portraits = waiting("Painting the guests", portrait::paint(&model, &case.mystery)).await;
    Game { case, portraits, screen, with: None }.run(folder).await
}

impl Game<'_> {
    async fn run(mut self, folder: &Path) -> Result<()> {
        self.look()?;
        while !self.case.closed {
            let place = self.with.map_or("hall".into(), |role| role.to_string());
            let line = self.screen.read(&place)?.unwrap_or("quit".into());
            match line.to_lowercase().as_str() {
                "" => {}
                "look" | "help" => self.look()?,
                "leave" | "back" | "bye" => self.with = None,
                "save" => {
                    self.case.save(folder)?;
                    self.screen.say(HINT, "Saved. The game also saves after every turn.")?;
                }
                "quit" | "exit" => return Ok(self.screen.say(HINT, "Run it again to resume.")?),
                _ => {
                    // A failed call changes no agent's history, so the player can just go on.
                    if let Err(error) = self.turn(&line).await {
                        self.screen
                            .say(HINT, &format!("That didn't work; try again. ({error})"))?;
                    }
                    self.case.save(folder)?;
                }
            }
        }
        Ok(())
    }

    async fn turn(&mut self, line: &str) -> Result<()> {
        self.case.turn += 1;
        if let Some(role) = self.with {
            return self.question(role, line).await;
        }
        let chosen = waiting("Ringing the bell", referee::rule(&self.case, line)).await?;
        // A small model hears an accusation in any question, so that takes a plain word.
        let accuses = ["accuse", "arrest"].iter().any(|word| line.to_lowercase().contains(word));
        match chosen.guest {
            None => Ok(self.screen.say(HINT, "Name a guest who is in the house.")?),
            Some(role) if accuses => self.accuse(role),
            Some(role) => {
                self.with = Some(role);
                let who = self.case.mystery.introduce(role);
                self.screen.say(HINT, &format!("{who}, sits down. Ask away, then type: leave"))?;
                if line.ends_with('?') { self.question(role, line).await } else { Ok(()) }
            }
        }
    }

    async fn question(&mut self, role: Role, question: &str) -> Result<()> {
        let name = role.to_string();
        let mut guest = self.case.roster.get_prose(&name)?;
        let reply = waiting("Listening", guest.send(question).key(self.case.key(&name))).await?;
        Ok(self.screen.say(SPEECH, reply.data.trim())?)
    }

    fn accuse(&mut self, role: Role) -> Result<()> {
        let Case { mystery, suspects, closed, .. } = &mut self.case;
        // The referee can mishear, and this move can't be taken back.
        let answer = self.screen.read(&format!("Accuse the {role}? (y/n)"))?.unwrap_or_default();
        if !answer.starts_with(['y', 'Y']) {
            return Ok(());
        }
        let (killer, is_first_try) = (mystery.killer, suspects.len() == Role::ALL.len());
        if role != killer && is_first_try {
            suspects.retain(|&suspect| suspect != role);
            let news = format!("The {role} is innocent, and leaves in a fury. One more chance.");
            return Ok(self.screen.say(PLAIN, &news)?);
        }
        *closed = true;
        self.screen.say(TITLE, if role == killer { "Solved!" } else { "The killer escapes." })?;
        let truth = format!(
            "It was {}, who was never {}. The motive: {}",
            mystery.introduce(killer),
            mystery.alibi(killer),
            mystery.guest(killer).grudge,
        );
        self.screen.say(PLAIN, &truth)?;
        Ok(self.screen.say(HINT, "Run it again for a new case.")?)
    }

    fn look(&mut self) -> Result<()> {
        let Case { mystery, suspects, .. } = &self.case;
        self.screen.say(TITLE, &mystery.title)?;
        let (crime, weapon) = (Mystery::CRIME, &mystery.weapon);
        let scene = format!("{crime}\nThe weapon: {weapon}\nOne guest will lie about that hour.");
        self.screen.say(PLAIN, &scene)?;
        for &role in suspects {
            let captions = ["", "", &mystery.introduce(role), &mystery.guest(role).temper, ""];
            let rows = self.portraits[role as usize].iter().zip(captions);
            let rows = Vec::from_iter(rows.map(|(art, caption)| format!("{art:^11} {caption}")));
            self.screen.say(PLAIN, &rows.join("\n"))?;
        }
        Ok(self.screen.say(HINT, HELP)?)
    }
}
