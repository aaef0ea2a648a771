use std::collections::VecDeque;
use std::io::{Write, stderr};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::StorageError;

type Save = Box<dyn FnMut() -> Result<(), StorageError> + Send>;

/// Writes that have failed, as on a full disk. They are tried again, in order, before any other.
#[derive(Default)]
pub(crate) struct Backlog(Mutex<VecDeque<Save>>);

impl Backlog {
    /// Runs `save` now, or keeps it for later and says why.
    pub fn store(
        &self,
        mut save: impl FnMut() -> Result<(), StorageError> + Send + 'static,
    ) -> Result<(), StorageError> {
        self.flush().and_then(|()| save()).inspect_err(|error| {
            tracing::error!(%error, "kept in memory what could not be stored");
            self.waiting().push_back(Box::new(save));
        })
    }

    pub fn flush(&self) -> Result<(), StorageError> {
        let mut waiting = self.waiting();
        while let Some(save) = waiting.front_mut() {
            save()?;
            waiting.pop_front();
        }
        Ok(())
    }

    fn waiting(&self) -> MutexGuard<'_, VecDeque<Save>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// No call is left to return this error, and paid work must not vanish in silence.
impl Drop for Backlog {
    fn drop(&mut self) {
        if let Err(error) = self.flush() {
            let lost = self.waiting().len();
            _ = writeln!(
                stderr(),
                "typed-output: gave up on {lost} unstored writes, since {error}"
            );
        }
    }
}
