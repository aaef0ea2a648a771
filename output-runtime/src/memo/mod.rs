//! A folder of recorded calls and steps.

mod exact;
mod files;
mod miss;
mod models;
mod recording;
mod replay;
mod spine;
mod step;
mod v1;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use models::RecordedModel;

use crate::provider::Provider;
use crate::stored::Backlog;
use crate::{Error, Model};

/// A folder in which calls, and any other async steps, are recorded and then replayed.
#[derive(Clone)]
pub struct Memo {
    folder: Arc<Path>,
    replay_only: bool,
    shared: Arc<Shared>,
    listing: Arc<OnceLock<miss::Listing>>,
}

#[derive(Default)]
struct Shared {
    backlog: Backlog,
    v1: v1::Index,
}

impl Memo {
    /// Replays what the folder has, and records the rest. The folder is made when it is needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into().into(),
            replay_only: false,
            shared: Arc::default(),
            listing: Arc::default(),
        }
    }

    /// Replays what the folder has. Anything else is an error that says what differs from the
    /// nearest recording.
    pub fn replay_only(folder: impl Into<PathBuf>) -> Self {
        Self { replay_only: true, ..Self::new(folder) }
    }

    /// The one model that the folder has recorded. It needs no key, network or model file.
    ///
    /// # Errors
    /// The folder has none, or several: see [`model_named`](Self::model_named).
    pub fn model(&self) -> Result<Model, Error> {
        self.find_model(|_| true)
    }

    /// The recorded model with this name. If two servers had it, write `NAME at SERVER`.
    ///
    /// # Errors
    /// The folder has no such model. The error lists those that it has.
    pub fn model_named(&self, name: &str) -> Result<Model, Error> {
        self.find_model(|model| model.name() == name || model.full_name() == name)
    }

    fn find_model(&self, is_wanted: impl Fn(&RecordedModel) -> bool) -> Result<Model, Error> {
        let models = models::all(&self.folder)?;
        let names = Vec::from_iter(models.iter().map(RecordedModel::full_name));
        let Ok([model]) = <[_; 1]>::try_from(Vec::from_iter(models.into_iter().filter(is_wanted)))
        else {
            let folder = self.folder.display();
            return Err(Error::setup(format!(
                "{folder} has no single model to replay; its models are {names:?}"
            )));
        };
        Ok(Model::new(model).memoized(Self {
            replay_only: true,
            listing: Arc::default(),
            ..self.clone()
        }))
    }
}

impl<P: AsRef<Path>> From<P> for Memo {
    fn from(folder: P) -> Self {
        Self::new(folder.as_ref())
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memo")
            .field("folder", &self.folder)
            .field("replay_only", &self.replay_only)
            .finish()
    }
}

impl Model {
    /// This model, with its calls recorded to a folder and replayed from it.
    ///
    /// A call is known by its model and server, and by what you gave: the prompt, options, tools,
    /// type, history, input and `.key`. The results of tools are replayed too.
    #[must_use]
    pub fn memoized(&self, memo: impl Into<Memo>) -> Self {
        Self { layer: Some(Arc::new(memo.into())), ..self.clone() }
    }
}
