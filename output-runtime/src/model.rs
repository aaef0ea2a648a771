use std::fmt;
use std::sync::Arc;

use crate::driver::{Identity, Layer, Observer};
use crate::provider::Provider;
use crate::{Record, StorageError};

/// A connected model. Cloning is cheap, and clones share the connection.
#[derive(Clone)]
pub struct Model {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) layer: Option<Arc<dyn Layer>>,
    pub(crate) observers: Vec<Arc<dyn Observer>>,
}

impl Model {
    /// A model on any provider: one configured in code, a scripted one, or your own.
    pub fn new(provider: impl Provider) -> Self {
        Self { provider: Arc::new(provider), layer: None, observers: Vec::new() }
    }

    /// The provider's name for the model.
    pub fn name(&self) -> &str {
        self.provider.name()
    }

    /// This model, calling `hook` with the record of each call as it ends, failed ones too.
    #[must_use]
    pub fn on_record(&self, hook: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.observed_by(hook)
    }

    pub(crate) fn observed_by(&self, observer: impl Observer + 'static) -> Self {
        let mut model = self.clone();
        model.observers.push(Arc::new(observer));
        model
    }

    /// Whether the call would be answered without the provider.
    pub(crate) fn knows(&self, call: impl FnOnce() -> Identity) -> bool {
        self.layer.as_ref().is_some_and(|layer| layer.knows(&call()))
    }

    /// Tells every observer, even if one fails.
    pub(crate) fn report(&self, record: &Record) -> Result<(), StorageError> {
        self.observers.iter().map(|observer| observer.ended(record)).fold(Ok(()), Result::and)
    }
}

impl<F: Fn(&Record) + Send + Sync> Observer for F {
    fn ended(&self, record: &Record) -> Result<(), StorageError> {
        self(record);
        Ok(())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.name()).finish()
    }
}
