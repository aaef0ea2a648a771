use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A provider's failure to start or to reply. It never holds a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProviderError {
    /// What kind of failure this is.
    pub fault: Fault,
    /// The cause, in the vendor's words where it gave any.
    pub message: String,
    /// The HTTP status.
    pub status: Option<u16>,
    /// The vendor's id for the request.
    pub request_id: Option<String>,
    /// How long the vendor asked the caller to wait.
    pub retry_after: Option<Duration>,
    source: Source,
}

/// The error underneath. Errors can't be compared, so it has no part in equality.
#[derive(Clone, Debug)]
struct Source(Option<Arc<dyn Error + Send + Sync>>);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

// The source is only ever read, so a panic can't leave it half changed.
impl std::panic::UnwindSafe for Source {}
impl std::panic::RefUnwindSafe for Source {}

/// What a [`ProviderError`] says about trying again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// No request can work as things are set up: a bad key, URL, model name or model file.
    Setup,
    /// The account's quota or credit is spent.
    Quota,
    /// This request can't work, though others may: a prompt too long for the context, say.
    Request,
    /// Too many requests for now.
    RateLimit,
    /// The same request may work later: a server error, a timeout, a lost connection.
    Transient,
}

impl ProviderError {
    /// An error with no HTTP details.
    pub fn new(fault: Fault, message: impl Into<String>) -> Self {
        let (message, source) = (message.into(), Source(None));
        Self { fault, message, status: None, request_id: None, retry_after: None, source }
    }

    /// An error whose fault is [`Fault::Setup`].
    pub fn setup(message: impl Into<String>) -> Self {
        Self::new(Fault::Setup, message)
    }

    /// Sets the error that [`source`](Error::source) gives. It must hold no key.
    pub fn with_source(self, source: impl Error + Send + Sync + 'static) -> Self {
        Self { source: Source(Some(Arc::new(source))), ..self }
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status {
            write!(f, "HTTP {status}: ")?;
        }
        f.write_str(&self.message)?;
        if let Some(wait) = self.retry_after {
            write!(f, " (retry after {wait:?})")?;
        }
        if let Some(id) = &self.request_id {
            write!(f, " (request id {id})")?;
        }
        Ok(())
    }
}

impl Error for ProviderError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.0.as_deref().map(|source| source as _)
    }
}
