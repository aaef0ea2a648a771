use std::collections::HashMap;
use std::ops::Deref;
use std::sync::OnceLock;

use crate::provider::Usage;
use crate::{Error, Record, Reply};

/// What came of one item of a pool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// The item's place in the input.
    pub index: usize,
    /// The item's key. By default, its index.
    pub key: String,
    /// Its reply, or why it has none.
    pub result: Result<Reply<T>, Error>,
}

impl<T> Outcome<T> {
    /// The value that passed every check, or `None`.
    pub fn read(&self) -> Option<&T> {
        self.result.as_ref().ok().map(|reply| &reply.data)
    }

    /// Why there is no value.
    pub fn error(&self) -> Option<&Error> {
        self.result.as_ref().err()
    }

    /// Every attempt. `None` if the item never began.
    pub fn record(&self) -> Option<&Record> {
        self.result.as_ref().map_or_else(Error::record, |reply| Some(&reply.record))
    }

    /// The tokens that it used, whether or not it succeeded.
    pub fn usage(&self) -> Usage {
        self.record().map(Record::usage).unwrap_or_default()
    }
}

/// One [`Outcome`] for each item of a pool, in input order. It derefs to a slice.
#[derive(Clone, Debug)]
pub struct Outcomes<T> {
    outcomes: Vec<Outcome<T>>,
    stopped: Option<Error>,
    indices: OnceLock<HashMap<String, usize>>,
}

impl<T> Outcomes<T> {
    pub(super) fn new(outcomes: Vec<Outcome<T>>, stopped: Option<Error>) -> Self {
        Self { outcomes, stopped, indices: OnceLock::new() }
    }

    /// The outcome of the item with this key.
    pub fn by_key(&self, key: impl AsRef<str>) -> Option<&Outcome<T>> {
        let indices = self.indices.get_or_init(|| {
            self.iter().map(|outcome| (outcome.key.clone(), outcome.index)).collect()
        });
        self.get(*indices.get(key.as_ref())?)
    }

    /// The tokens of all items.
    pub fn usage(&self) -> Usage {
        self.iter().map(Outcome::usage).sum()
    }

    /// The failure that stopped the pool, if one did. It is also the error of each item that never began.
    ///
    /// It is an [`ErrorKind::Storage`](crate::ErrorKind::Storage) if the last replies could not be stored.
    pub fn stopped(&self) -> Option<&Error> {
        self.stopped.as_ref()
    }
}

impl<T> Deref for Outcomes<T> {
    type Target = [Outcome<T>];

    fn deref(&self) -> &Self::Target {
        &self.outcomes
    }
}

impl<T> IntoIterator for Outcomes<T> {
    type Item = Outcome<T>;
    type IntoIter = std::vec::IntoIter<Outcome<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.outcomes.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Outcomes<T> {
    type Item = &'a Outcome<T>;
    type IntoIter = std::slice::Iter<'a, Outcome<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
