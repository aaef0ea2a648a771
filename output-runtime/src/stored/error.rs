use std::error::Error;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Source = Box<dyn Error + Send + Sync>;

/// A file of a memo or a log that can't be written or read. Its `source()` is the cause.
#[derive(Clone, Debug)]
pub struct StorageError {
    path: PathBuf,
    in_writing: bool,
    source: Arc<dyn Error + Send + Sync>,
}

impl StorageError {
    pub(crate) fn unwritable(path: &Path, source: impl Into<Source>) -> Self {
        Self { path: path.into(), in_writing: true, source: source.into().into() }
    }

    pub(crate) fn unreadable(path: &Path, source: impl Into<Source>) -> Self {
        Self { in_writing: false, ..Self::unwritable(path, source) }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it could not be written, as on a full disk. If not, it could not be read.
    pub fn is_write(&self) -> bool {
        self.in_writing
    }
}

impl fmt::Display for StorageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, source) = (self.path.display(), &self.source);
        match self.in_writing {
            true => write!(f, "{path} can't be written: {source}"),
            false => write!(
                f,
                "{path} can't be replayed: {source}. Restore it, or delete it to record it again"
            ),
        }
    }
}

impl Error for StorageError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.source)
    }
}
