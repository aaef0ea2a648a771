use std::borrow::Cow;

use output_core::{Choices, Path};

use crate::provider::Content;

/// The input of one fork. Any string converts into one, and so does `(key, input)`.
#[derive(Clone, Debug)]
pub struct PoolItem {
    pub(super) index: usize,
    pub(super) key: Option<String>,
    pub(super) input: Content,
    pub(super) choices: Vec<Choices>,
}

impl PoolItem {
    /// Limits a string to these options for this item alone, as [`Call::choices`](crate::Call::choices) does.
    #[must_use]
    pub fn choices(
        mut self,
        path: impl Into<Path>,
        options: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Choices::set(&mut self.choices, path.into(), options);
        self
    }

    /// Its place in the pool's input.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its key. By default, its index.
    pub fn key(&self) -> Cow<'_, str> {
        self.key.as_deref().map_or_else(|| self.index.to_string().into(), Cow::from)
    }

    /// What the model is asked.
    pub fn input(&self) -> &Content {
        &self.input
    }
}

impl<I: Into<Content>> From<I> for PoolItem {
    fn from(input: I) -> Self {
        Self { index: 0, key: None, input: input.into(), choices: Vec::new() }
    }
}

impl<K: ToString, I: Into<Content>> From<(K, I)> for PoolItem {
    fn from((key, input): (K, I)) -> Self {
        Self { key: Some(key.to_string()), ..input.into().into() }
    }
}

impl<K: ToString, I: Into<Content> + Clone> From<&(K, I)> for PoolItem {
    fn from((key, input): &(K, I)) -> Self {
        (key.to_string(), input.clone()).into()
    }
}
