use std::fmt;
use std::sync::Arc;

use crate::AgentBuilder;
use crate::provider::Provider;

/// A connected model. Cloning is cheap, and clones share the connection.
#[derive(Clone)]
pub struct Model {
    pub(crate) provider: Arc<dyn Provider>,
}

impl Model {
    /// A model on any provider: one configured in code, a scripted one, or your own.
    pub fn new(provider: impl Provider) -> Self {
        Self { provider: Arc::new(provider) }
    }

    /// The provider's name for the model.
    pub fn name(&self) -> &str {
        self.provider.name()
    }

    /// Starts an agent. The builder's last call fixes its one format.
    pub fn agent(&self) -> AgentBuilder {
        AgentBuilder::new(self.clone())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.name()).finish()
    }
}
