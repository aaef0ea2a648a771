//! Agents by name.

mod entry;
mod saving;

use std::collections::btree_map::Entry as Place;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use output_core::{Format, Kind, Output};

use entry::Entry;

use crate::provider::Message;
use crate::stored::Digest;
use crate::{Agent, Error, Model, Tool};

/// A game's agents, by name. It saves and loads through serde, with their histories.
///
/// Every method takes `&self`, and none waits for a call, so agents can be used at the same time.
#[derive(Debug, Default)]
pub struct Roster {
    entries: Mutex<BTreeMap<String, Entry>>,
}

/// What [`Roster::update`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Updated {
    /// The config was identical.
    Unchanged,
    /// Only options changed that are no part of the cached prefix, such as the retries.
    PrefixKept,
    /// The model, prompt, tools, format or thinking changed. The next call pays for the whole history.
    PrefixLost,
}

impl Roster {
    /// A roster with no agents.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an agent, with any history that it has, and gives it back as [`get`](Self::get) would.
    ///
    /// Refines are not kept: each `get` has those of the type or format that it is given.
    ///
    /// # Errors
    /// The name is taken, or the agent is set up wrongly.
    pub fn create<T, R>(
        &self,
        name: impl Into<String>,
        agent: Agent<T, R>,
    ) -> Result<Agent<T, R>, Error> {
        match self.entries().entry(name.into()) {
            Place::Occupied(taken) => Err(Error::setup(format!(
                "the roster already has an agent named {:?}",
                taken.key()
            ))),
            Place::Vacant(free) => {
                let agent = agent.fork().named(free.key());
                free.insert(Entry::new(&agent)?);
                Ok(agent)
            }
        }
    }

    /// The agent, typed. What it keeps is kept in the roster.
    ///
    /// `T` may have other descriptions and refines than before, and more optional fields and variants.
    ///
    /// # Errors
    /// There is no such agent, `T` differs from its type in another way, or its model or a tool is not attached.
    pub fn get<T: Output + 'static>(
        &self,
        name: &str,
    ) -> Result<Agent<T, <T::Kind as Kind>::Result<T>>, Error> {
        self.get_with(name, Format::of::<T>())
    }

    /// Like [`get`](Self::get), for a format that is made at run time.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    pub fn get_with<T: 'static, K: Kind>(
        &self,
        name: &str,
        format: Format<T, K>,
    ) -> Result<Agent<T, K::Result<T>>, Error> {
        self.with_entry(name, |entry| entry.typed(name, format))
    }

    /// Like [`get`](Self::get), for a prose agent.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    pub fn get_prose(&self, name: &str) -> Result<Agent<String>, Error> {
        self.with_entry(name, |entry| entry.prose(name))
    }

    /// Gives an agent the config of `agent`, and keeps its own history in place of `agent`'s.
    ///
    /// What `get` gave out before still has the old config, so get it again.
    ///
    /// # Errors
    /// There is no such agent, or `agent` is set up wrongly.
    pub fn update<T, R>(&self, name: &str, agent: Agent<T, R>) -> Result<Updated, Error> {
        self.with_entry(name, |entry| Ok(entry.update(Entry::new(&agent.named(name))?)))
    }

    /// Adds messages to an agent's history, with no reply.
    ///
    /// # Errors
    /// There is no such agent.
    pub fn add_messages(
        &self,
        name: &str,
        messages: impl IntoIterator<Item = Message>,
    ) -> Result<(), Error> {
        self.with_entry(name, |entry| Ok(entry.history.clone()))
            .map(|history| history.add(messages))
    }

    /// Removes an agent, and says whether there was one.
    pub fn remove(&self, name: &str) -> bool {
        self.entries().remove(name).is_some()
    }

    /// The agents' names, in order.
    pub fn names(&self) -> Vec<String> {
        self.entries().keys().cloned().collect()
    }

    /// After loading, gives each agent its model and tools again, since those are code.
    ///
    /// Each agent gets those that it lacks, by name. For an agent whose tool has state of its own, or
    /// to move one to another model, use [`attach_to`](Self::attach_to) first.
    ///
    /// # Errors
    /// Every model and tool that is still missing, or whose definition has changed, by agent. The
    /// other agents can be used.
    pub fn attach<'m>(
        &self,
        models: impl IntoIterator<Item = &'m Model>,
        tools: impl IntoIterator<Item = Tool>,
    ) -> Result<(), Error> {
        let (models, tools) = (Vec::from_iter(models), Vec::from_iter(tools));
        let mut distinct = HashSet::new();
        if let Some(twin) = tools.iter().find(|tool| !distinct.insert(Digest::of(&tool.definition)))
        {
            return Err(Error::setup(format!(
                "two tools are both `{}`: give each to its agent with `attach_to`",
                twin.definition.name
            )));
        }
        let mut providers = HashMap::new();
        let is_twin = |model: &&&Model| {
            let first = providers.entry(model.name().to_owned()).or_insert(model.provider.clone());
            !Arc::ptr_eq(first, &model.provider)
        };
        if let Some(twin) = models.iter().find(is_twin) {
            return Err(Error::setup(format!(
                "two models are both `{}`: give each to its agent with `attach_to`",
                twin.name()
            )));
        }
        let mut entries = self.entries();
        entries.values_mut().for_each(|entry| entry.attach(&models, &tools));
        let lacking: Vec<_> = entries
            .iter()
            .filter_map(|(name, entry)| Some(entry.builder(name).err()?.to_string()))
            .collect();
        if lacking.is_empty() { Ok(()) } else { Err(Error::setup(lacking.join("\n"))) }
    }

    /// Gives one agent these tools and this model, whichever model it had.
    ///
    /// # Errors
    /// There is no such agent, or one of its tools is missing or has changed.
    pub fn attach_to(
        &self,
        name: &str,
        model: &Model,
        tools: impl IntoIterator<Item = Tool>,
    ) -> Result<(), Error> {
        let tools = Vec::from_iter(tools);
        self.with_entry(name, |entry| entry.replace(name, model, tools))
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_entry<R>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Entry) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let mut entries = self.entries();
        match entries.get_mut(name) {
            Some(entry) => work(entry),
            None => Err(Error::setup(format!(
                "the roster has no agent named {name:?}; it has {:?}",
                Vec::from_iter(entries.keys().take(20))
            ))),
        }
    }
}
