//! Work that is no call of a model, recorded by its key and input.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::exact::exact;
use super::files::STEPS;
use super::{Memo, miss};
use crate::error::Cause;
use crate::stored::Digest;
use crate::{Error, StorageError};

#[derive(Serialize, Deserialize)]
struct StoredStep {
    key: String,
    input: Value,
    output: Box<RawValue>,
}

impl Memo {
    /// Runs `work` once for this key and input, and replays its result from then on. An `Err` is not stored.
    ///
    /// A result that can't be written is returned all the same. It is kept in memory and tried again,
    /// and until that succeeds no other step is run.
    ///
    /// # Errors
    /// `work` failed, its result has no exact JSON form, the stored one is damaged or no longer fits
    /// `T`, an earlier write still fails, or a replay-only memo has no such step.
    pub async fn step<T, E>(
        &self,
        key: &str,
        input: impl Serialize,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E>
    where
        T: Serialize + DeserializeOwned,
        E: From<Error>,
    {
        let input = exact(&input)
            .map_err(|error| Error::setup(format!("the input of step {key:?}: {error}")))?;
        let name = STEPS.name(key, Digest::of(&(key, &input)));
        if let Some(replayed) = self.replay_step(key, &input, &name)? {
            return Ok(replayed);
        }
        // The first run gets what a replay will, and nothing is stored that can't be replayed.
        let (output, replayed) = round_trip(&work.await?).map_err(|error| {
            Error::setup(format!("the result of step {key:?} does not survive as JSON: {error}"))
        })?;
        let (folder, step) = (self.folder.clone(), StoredStep { key: key.into(), input, output });
        _ = self.shared.backlog.store(move || STEPS.write(&folder, &name, &step));
        Ok(replayed)
    }

    /// `None` if the step may be run.
    fn replay_step<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        input: &Value,
        name: &str,
    ) -> Result<Option<T>, Error> {
        let flushed = self.shared.backlog.flush();
        match STEPS.read::<StoredStep>(&self.folder, name)? {
            Some(step) => {
                let unfit =
                    |error| StorageError::unreadable(&STEPS.path(&self.folder, name), error);
                Ok(Some(read_whole(&step.output).map_err(unfit)?))
            }
            None if self.replay_only => {
                Err(Cause::NotRecorded(miss::step(self, key, input)?).into())
            }
            None => Ok(flushed.map(|()| None)?),
        }
    }
}

fn round_trip<T: Serialize + DeserializeOwned>(
    value: &T,
) -> serde_json::Result<(Box<RawValue>, T)> {
    let json = to_raw_value(value)?;
    let replayed = serde_json::from_str(json.get())?;
    let has_changed = fields(&exact(value)?) != fields(&exact(&replayed)?);
    if has_changed {
        Err(serde::de::Error::custom("a part of it is lost"))
    } else {
        Ok((json, replayed))
    }
}

/// Serde drops a field that it doesn't know, which would turn a renamed one into `None`.
fn read_whole<T: Serialize + DeserializeOwned>(json: &RawValue) -> serde_json::Result<T> {
    let value = serde_json::from_str(json.get())?;
    let [stored, kept] =
        [serde_json::from_str(json.get())?, exact(&value)?].map(|value| fields(&value));
    match stored.difference(&kept).next() {
        Some(lost) => {
            Err(serde::de::Error::custom(format!("its type no longer has `result{lost}`")))
        }
        None => Ok(value),
    }
}

/// The paths of all that is not null in `value`. Lists are not told apart by place, since a set has no order.
fn fields(value: &Value) -> BTreeSet<String> {
    let (mut paths, mut waiting) = (BTreeSet::new(), vec![(String::new(), value)]);
    while let Some((path, value)) = waiting.pop() {
        match value {
            Value::Object(fields) => {
                waiting.extend(fields.iter().map(|(name, field)| (format!("{path}.{name}"), field)))
            }
            Value::Array(items) => waiting.extend(items.iter().map(|item| (path.clone(), item))),
            Value::Null => {}
            _ => _ = paths.insert(path),
        }
    }
    paths
}
