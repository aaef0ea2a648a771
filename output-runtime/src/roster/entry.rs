//! One agent of a roster, without its type.

use output_core::{Format, Kind};
use serde::{Deserialize, Serialize};

use super::Updated;
use crate::agent::{Config, Ending, History};
use crate::brief::Definition;
use crate::options::Options;
use crate::stored::{Digest, differences, has_only_grown, listed};
use crate::{Agent, AgentBuilder, Error, Model, Tool};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    spec: Spec,
    #[serde(with = "super::saving::history")]
    pub history: History,
    #[serde(skip)]
    model: Option<Model>,
    #[serde(skip)]
    tools: Vec<Tool>,
}

/// All of an agent's config that is data.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Spec {
    model: String,
    system: String,
    options: Options,
    tools: Vec<SavedDefinition>,
    ends: Ends,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Ends {
    Prose,
    Answer(SavedDefinition),
    Terminal(SavedDefinition),
}

/// A tool or a format, as the model knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedDefinition {
    name: String,
    description: String,
    /// JSON text, so that the order of its keys survives any format.
    schema: String,
}

impl SavedDefinition {
    fn new(Definition { name, description, schema }: &Definition) -> Self {
        Self {
            name: name.clone(),
            description: description.clone(),
            schema: schema.as_value().to_string(),
        }
    }

    /// Nothing, if the type has only grown: a game's old saves must outlive its updates.
    fn changes(&self, now: &Definition) -> Vec<String> {
        let (before, schema) =
            (serde_json::from_str(&self.schema).unwrap_or_default(), now.schema.as_value());
        let fits = before == *schema || has_only_grown(&before, schema);
        let reworded = (self.description != now.description)
            .then(|| format!("its description was {:?}", self.description));
        (!fits)
            .then(|| differences(&before, schema))
            .into_iter()
            .flatten()
            .chain(reworded)
            .collect()
    }
}

impl Entry {
    pub fn new<T, R>(agent: &Agent<T, R>) -> Result<Self, Error> {
        agent.check()?;
        let Config { model, system, tools, options, .. } = Config::clone(&agent.config);
        let of_format = |format| SavedDefinition::new(&Definition::of(format));
        let spec = Spec {
            model: model.name().into(),
            system,
            options,
            tools: tools.iter().map(|tool| SavedDefinition::new(&tool.definition)).collect(),
            ends: match &*agent.ending {
                Ending::Prose(..) => Ends::Prose,
                Ending::Answer(format) => Ends::Answer(of_format(format)),
                Ending::Terminal(format) => Ends::Terminal(of_format(format)),
            },
        };
        Ok(Self { spec, history: agent.history.clone(), model: Some(model), tools })
    }

    pub fn update(&mut self, new: Self) -> Updated {
        let prefix = |spec: &Spec| {
            let Spec { model, system, tools, ends, options } = spec;
            Digest::of(&(
                model,
                system,
                tools,
                ends,
                options.settings.thinking,
                options.compact_at.is_some(),
            ))
        };
        let updated = match (
            Digest::of(&self.spec) == Digest::of(&new.spec),
            prefix(&self.spec) == prefix(&new.spec),
        ) {
            (true, _) => Updated::Unchanged,
            (_, true) => Updated::PrefixKept,
            _ => Updated::PrefixLost,
        };
        *self = Self { history: self.history.clone(), ..new };
        updated
    }

    /// Fills in what is missing, and leaves the rest.
    pub fn attach(&mut self, models: &[&Model], tools: &[Tool]) {
        let own_model = models.iter().copied().find(|model| model.name() == self.spec.model);
        self.model = self.model.take().or_else(|| own_model.cloned());
        self.tools.extend(
            tools
                .iter()
                .filter(|tool| self.spec.tools.iter().any(|own| own.name == tool.definition.name))
                .cloned(),
        );
    }

    /// Changes nothing unless the agent then has all that it needs.
    pub fn replace(&mut self, name: &str, model: &Model, tools: Vec<Tool>) -> Result<(), Error> {
        let spec = Spec { model: model.name().into(), ..self.spec.clone() };
        let changed =
            Self { spec, history: self.history.clone(), model: Some(model.clone()), tools };
        changed.builder(name).map(|_| *self = changed)
    }

    /// Everything but the format.
    pub fn builder(&self, name: &str) -> Result<AgentBuilder, Error> {
        let mut lacking =
            Vec::from_iter(self.model.is_none().then(|| format!("the model {}", self.spec.model)));
        let mut tools = Vec::new();
        for own in &self.spec.tools {
            let named = self.tools.iter().filter(|tool| tool.definition.name == own.name);
            let compared = named.map(|tool| (tool, own.changes(&tool.definition)));
            let is_changed = |tool: &Tool| *own != SavedDefinition::new(&tool.definition);
            match compared.min_by_key(|(tool, changes)| (changes.len(), is_changed(tool))) {
                Some((tool, changes)) if changes.is_empty() => tools.push(tool.clone()),
                Some((_, changes)) => lacking.push(format!(
                    "the tool `{}` as it was ({})",
                    own.name,
                    changes.join("; ")
                )),
                None => lacking.push(format!("the tool `{}`", own.name)),
            }
        }
        let Some(model) = self.model.clone().filter(|_| lacking.is_empty()) else {
            return Err(Error::setup(format!(
                "the agent {name:?} needs {}: call `Roster::attach`, or `update` it",
                lacking.join(" and ")
            )));
        };
        let Spec { system, options, .. } = self.spec.clone();
        Ok(AgentBuilder::resume(
            Config { name: Some(name.into()), system, options, tools, ..Config::new(model) },
            self.history.clone(),
        ))
    }

    pub fn prose(&self, name: &str) -> Result<Agent<String>, Error> {
        match &self.spec.ends {
            Ends::Prose => Ok(self.builder(name)?.prose()),
            Ends::Answer(own) | Ends::Terminal(own) => Err(Error::setup(format!(
                "the agent {name:?} ends on `{}`, not in prose: use `get`",
                own.name
            ))),
        }
    }

    pub fn typed<T: 'static, K: Kind>(
        &self,
        name: &str,
        format: Format<T, K>,
    ) -> Result<Agent<T, K::Result<T>>, Error> {
        let (own, ending): (_, fn(_) -> _) = match &self.spec.ends {
            Ends::Prose => {
                return Err(Error::setup(format!(
                    "the agent {name:?} replies in prose: use `get_prose`"
                )));
            }
            Ends::Answer(own) => (own, Ending::Answer),
            Ends::Terminal(own) => (own, Ending::Terminal),
        };
        let plain = format.without_capture();
        match own.changes(&Definition::of(&plain)).as_slice() {
            // The name is in the prefix, so it stays whatever the type is called now.
            [] => {
                let ending = ending(plain.name(&own.name));
                Ok(self.builder(name)?.finish(ending, move |value| format.result(value)))
            }
            changes => Err(Error::setup(format!(
                "that is not the schema of the agent {name:?}:{}",
                listed(changes)
            ))),
        }
    }
}
