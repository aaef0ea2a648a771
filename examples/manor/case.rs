//! All that a game has to remember, and its save file.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use typed_output::{Model, Roster};

use crate::mystery::{Mystery, Role};
use crate::{Result, guests, referee};

const SAVE: &str = "save.json";

#[derive(Serialize, Deserialize)]
pub struct Case {
    pub number: u32,
    pub turn: u32,
    pub closed: bool,
    pub mystery: Mystery,
    /// The guests who are still in the house.
    pub suspects: Vec<Role>,
    /// The guests and the referee, with all that they have heard.
    pub roster: Roster,
}

impl Case {
    pub async fn open(model: &Model, number: u32) -> Result<Self> {
        let mystery = Mystery::design(model, format!("{number}-mystery")).await?;
        let roster = guests::invite(model, &mystery)?;
        roster.create("referee", referee::referee(model))?;
        Ok(Self { number, turn: 0, closed: false, mystery, suspects: Role::ALL.into(), roster })
    }

    /// Names a call in the memo and the log. The same words on a later turn get a fresh reply.
    pub fn key(&self, agent: &str) -> String {
        format!("{}-{:03}-{agent}", self.number, self.turn)
    }

    pub fn load(model: &Model, folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(SAVE);
        let unreadable = |error| format!("can't load {}: {error}", path.display());
        let case: Self = match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|e| unreadable(e.into()))?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(unreadable(error).into()),
        };
        case.roster.attach([model], [])?;
        Ok(Some(case))
    }

    /// Writes another file and renames it, so a crash leaves the old save or the new one.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.as_file().sync_all()?;
        file.persist(folder.join(SAVE))?;
        Ok(())
    }
}
