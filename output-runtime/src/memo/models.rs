//! What it takes to build the same requests as a model that is not there.

use std::path::Path;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use super::files::{Files, MODELS};
use crate::StorageError;
use crate::provider::{Capabilities, Events, Provider, ProviderError, Request};
use crate::stored::Digest;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct RecordedModel {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    server: Option<String>,
    capabilities: Capabilities,
}

pub(super) fn save(folder: &Path, provider: &dyn Provider) -> Result<(), StorageError> {
    let (name, server) = (provider.name(), provider.server());
    let file = MODELS.name(name, Digest::of(&(name, server)));
    let model = RecordedModel {
        name: name.into(),
        server: server.map(Into::into),
        capabilities: provider.capabilities(),
    };
    // A damaged file loses nothing, since it is written again.
    let is_stored = MODELS.read(folder, &file).is_ok_and(|stored| stored.as_ref() == Some(&model));
    if is_stored { Ok(()) } else { MODELS.write(folder, &file, &model) }
}

/// Version 1 knew no servers, so its entry for a name counts only if there is no later one.
pub(super) fn all(folder: &Path) -> Result<Vec<RecordedModel>, StorageError> {
    let read = |files: Files| -> Result<Vec<RecordedModel>, _> {
        files.names(folder).iter().filter_map(|name| files.read(folder, name).transpose()).collect()
    };
    let (mut models, mut older) = (read(MODELS)?, read(MODELS.v1())?);
    older.retain(|old| models.iter().all(|model| model.name != old.name));
    models.extend(older);
    Ok(models)
}

impl RecordedModel {
    /// Its name, and its server if it has one.
    pub fn full_name(&self) -> String {
        self.server
            .as_ref()
            .map_or_else(|| self.name.clone(), |server| format!("{} at {server}", self.name))
    }
}

impl Provider for RecordedModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn server(&self) -> Option<&str> {
        self.server.as_deref()
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn generate<'a>(&'a self, _: Request<'a>) -> Events<'a> {
        let error =
            ProviderError::setup(format!("{} is only a recording, and can't be asked", self.name));
        stream::iter([Err(error)]).boxed()
    }
}
