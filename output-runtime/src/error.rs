use std::fmt;

use output_core::{FormatError, Issue, Issues};

use crate::provider::{Cutoff, Fault, ProviderError};
use crate::{Record, Spent, StorageError};

/// A `Result` whose error is this crate's by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no value.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    cause: Cause,
    record: Option<Record>,
}

#[derive(Clone)]
pub(crate) enum Cause {
    Invalid(Issues),
    CutOff(Cutoff),
    Refused(String),
    NotFound(String),
    OverBudget(Spent),
    Provider(ProviderError),
    Setup(String),
    /// A mistake in one call's setup, which says nothing of the agent's other calls.
    CallSetup(String),
    Storage(StorageError),
    /// A replay-only memo lacks the call. The text says what differs from the nearest recording.
    NotRecorded(String),
    /// The checker's own call failed.
    Review(Error),
    Panicked,
}

/// The distinct ways to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Every attempt was rejected.
    Invalid,
    /// The reply ran into a limit before it was complete. See [`Error::cutoff`].
    CutOff,
    /// The model, or a filter, declined to answer.
    Refused,
    /// An extraction's input holds no such thing. The message says why.
    NotFound,
    /// The call spent its [`Budget`](crate::Budget) with no accepted result. See [`Error::spent`].
    OverBudget,
    /// The provider failed. See [`Error::provider`].
    Provider,
    /// The model or the agent is set up wrongly, and no request can work.
    Setup,
    /// A memo's file or a log can't be written or read. See [`Error::storage`].
    Storage,
    /// Your own code, such as a refine, panicked on this item of a pool.
    Panicked,
}

impl Error {
    pub(crate) fn new(cause: Cause, record: Option<Record>) -> Self {
        Self(Box::new(Inner { cause, record }))
    }

    pub(crate) fn setup(mistake: impl Into<String>) -> Self {
        Self::new(Cause::Setup(mistake.into()), None)
    }

    /// The error that ends a call. Its record says so too.
    pub(crate) fn with_record(cause: Cause, record: Record) -> Self {
        let mut error = Self::new(cause, Some(record));
        let message = error.to_string();
        error.0.record.iter_mut().for_each(|record| record.error = Some(message.clone()));
        error
    }

    /// The first cause: for a review that failed, the checker's.
    pub(crate) fn cause(&self) -> &Cause {
        match &self.0.cause {
            Cause::Review(error) => error.cause(),
            cause => cause,
        }
    }

    pub(crate) fn without_record(&self) -> Self {
        Self::new(self.0.cause.clone(), None)
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        match &self.0.cause {
            Cause::Invalid(_) => ErrorKind::Invalid,
            Cause::CutOff(_) => ErrorKind::CutOff,
            Cause::NotFound(_) => ErrorKind::NotFound,
            Cause::Refused(_) => ErrorKind::Refused,
            Cause::OverBudget(_) => ErrorKind::OverBudget,
            Cause::Provider(error) if error.fault != Fault::Setup => ErrorKind::Provider,
            Cause::Provider(_) | Cause::Setup(_) | Cause::CallSetup(_) | Cause::NotRecorded(_) => {
                ErrorKind::Setup
            }
            Cause::Storage(_) => ErrorKind::Storage,
            Cause::Review(error) => error.kind(),
            Cause::Panicked => ErrorKind::Panicked,
        }
    }

    /// Every attempt of the call that failed. `None` if it failed before it began.
    pub fn record(&self) -> Option<&Record> {
        self.0.record.as_ref()
    }

    /// What was wrong with the last attempt, for [`ErrorKind::Invalid`].
    pub fn issues(&self) -> Option<&Issues> {
        if let Cause::Invalid(issues) = self.cause() { Some(issues) } else { None }
    }

    /// The limit that the reply ran into, for [`ErrorKind::CutOff`].
    pub fn cutoff(&self) -> Option<&Cutoff> {
        if let Cause::CutOff(limit) = self.cause() { Some(limit) } else { None }
    }

    /// The part of the budget that ran out, for [`ErrorKind::OverBudget`].
    pub fn spent(&self) -> Option<Spent> {
        if let Cause::OverBudget(spent) = self.cause() { Some(*spent) } else { None }
    }

    /// The provider's own error, with its status and request id.
    pub fn provider(&self) -> Option<&ProviderError> {
        if let Cause::Provider(error) = self.cause() { Some(error) } else { None }
    }

    /// The file and its trouble, for [`ErrorKind::Storage`].
    pub fn storage(&self) -> Option<&StorageError> {
        if let Cause::Storage(error) = self.cause() { Some(error) } else { None }
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self::new(cause, None)
    }
}

impl From<StorageError> for Cause {
    fn from(error: StorageError) -> Self {
        Self::Storage(error)
    }
}

impl From<StorageError> for Error {
    fn from(error: StorageError) -> Self {
        Self::new(error.into(), None)
    }
}

impl From<ProviderError> for Cause {
    fn from(error: ProviderError) -> Self {
        Self::Provider(error)
    }
}

impl From<ProviderError> for Error {
    fn from(error: ProviderError) -> Self {
        Self::new(error.into(), None)
    }
}

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Self {
        Self::setup(error.to_string())
    }
}

impl From<Issues> for Error {
    fn from(issues: Issues) -> Self {
        Self::new(Cause::Invalid(issues), None)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let attempts = self.record().map_or(&[][..], |record| &record.attempts);
        match &self.0.cause {
            Cause::Invalid(issues) if attempts.is_empty() || issues.iter().any(Issue::is_fatal) => {
                return write!(f, "the reply is not valid:\n{issues}");
            }
            Cause::Invalid(issues) => {
                let attempts = attempts.iter().filter(|attempt| !attempt.issues.is_empty()).count();
                write!(
                    f,
                    "no valid reply in {attempts} attempt{}; the last had:\n{issues}",
                    if attempts == 1 { "" } else { "s" }
                )?;
                if issues.is_unreadable() {
                    f.write_str("\nIt was not JSON, so the server may be ignoring the schema.")?;
                }
                return Ok(());
            }
            Cause::NotFound(reason) => return write!(f, "nothing to extract: {reason}"),
            Cause::CutOff(limit) => write!(f, "the reply was cut off by {limit}"),
            Cause::OverBudget(limit) => write!(f, "no result within the budget of {limit}"),
            Cause::Panicked => f.write_str("a refine, a transform or a capture panicked"),
            Cause::Review(error) => write!(f, "the review failed: {error}"),
            Cause::Refused(reason) => write!(f, "the model refused: {reason}"),
            Cause::Provider(error) => error.fmt(f),
            Cause::Storage(error) => error.fmt(f),
            Cause::Setup(message) | Cause::CallSetup(message) | Cause::NotRecorded(message) => {
                f.write_str(message)
            }
        }?;
        // Corrections lengthen a conversation, so they may be the reason that it no longer fits.
        match attempts.iter().rfind(|attempt| !attempt.issues.is_empty()) {
            Some(rejected) => {
                write!(f, "\nThe last rejected attempt had:\n{}", rejected.issues)
            }
            None => Ok(()),
        }
    }
}

/// `unwrap` and `main` print this, so it is the message rather than the whole record.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0.cause {
            Cause::Invalid(issues) => Some(issues),
            Cause::Provider(error) => Some(error),
            Cause::Storage(error) => Some(error),
            Cause::Review(error) => Some(error),
            _ => None,
        }
    }
}
