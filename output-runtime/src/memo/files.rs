//! A memo's files: indented JSON with a format version and a checksum, each written whole or not at all.

use std::error::Error;
use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::StorageError;
use crate::stored::Digest;

/// How much of a key goes into its file's name.
const LABEL_CHARS: usize = 40;

/// The files of one sort and one format version.
#[derive(Clone, Copy)]
pub(super) struct Files {
    subfolder: &'static str,
    version: u32,
}

pub(super) const MODELS: Files = Files { subfolder: "models", version: 2 };
pub(super) const SPINES: Files = Files { subfolder: "spines", version: 2 };
pub(super) const CALLS: Files = Files { subfolder: "calls", version: 2 };
/// The results of tools whose turn is not over.
pub(super) const RESULTS: Files = Files { subfolder: "results", version: 2 };
pub(super) const STEPS: Files = Files { subfolder: "steps", version: 1 };

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    version: u32,
    checksum: String,
    #[serde(borrow)]
    body: &'a RawValue,
}

impl Files {
    pub const fn v1(self) -> Self {
        Self { version: 1, ..self }
    }

    /// The label is there for people, and for finding similar files. The digest tells files apart.
    pub fn name(self, label: &str, digest: impl Display) -> String {
        let version = if self.version == 1 { String::new() } else { format!(".v{}", self.version) };
        format!("{}{digest}{version}.json", name_start(label))
    }

    pub fn path(self, folder: &Path, name: &str) -> PathBuf {
        folder.join(self.subfolder).join(name)
    }

    /// The names of all of them, in order.
    pub fn names(self, folder: &Path) -> Vec<String> {
        let (entries, ending) = (fs::read_dir(folder.join(self.subfolder)), self.name("", ""));
        let names = entries
            .into_iter()
            .flatten()
            .flat_map(|entry| entry.ok()?.file_name().into_string().ok());
        let is_ours = |name: &String| name.find('.').is_some_and(|dot| name[dot..] == ending);
        let mut names = Vec::from_iter(names.filter(is_ours));
        names.sort_unstable();
        names
    }

    pub fn read<T: DeserializeOwned>(
        self,
        folder: &Path,
        name: &str,
    ) -> Result<Option<T>, StorageError> {
        let path = self.path(folder, name);
        let read = || -> Result<_, Box<dyn Error + Send + Sync>> {
            let text = match fs::read_to_string(&path) {
                Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
                text => text?,
            };
            let Envelope { version, checksum: found, body } =
                serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
            if version != self.version {
                return Err(format!(
                    "it has format version {version}, where {} is expected",
                    self.version
                )
                .into());
            }
            if found != checksum(body.get()) {
                return Err("its checksum does not match".into());
            }
            Ok(Some(serde_json::from_str(body.get())?))
        };
        read().map_err(|error| StorageError::unreadable(&path, error))
    }

    pub fn write(
        self,
        folder: &Path,
        name: &str,
        body: &impl Serialize,
    ) -> Result<(), StorageError> {
        let path = self.path(folder, name);
        // A name of its own, so that two processes never write to one file.
        let draft = path
            .with_extension(format!("{:x}.tmp", RandomState::new().hash_one(std::process::id())));
        let write = || -> io::Result<()> {
            let body =
                RawValue::from_string(serde_json::to_string_pretty(body)?.replace('\n', "\n  "))?;
            let envelope =
                Envelope { version: self.version, checksum: checksum(body.get()), body: &body };
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&draft, serde_json::to_string_pretty(&envelope)? + "\n")?;
            fs::rename(&draft, &path)
        };
        write()
            .inspect_err(|_| _ = fs::remove_file(&draft))
            .map_err(|error| StorageError::unwritable(&path, error))
    }
}

/// How the names of files with this label start.
pub(super) fn name_start(label: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    label.chars().take(LABEL_CHARS).map(safe).chain(['-']).skip_while(|&c| c == '-').collect()
}

/// Leaves out line ends and indentation, which git or an editor may change.
fn checksum(body: &str) -> String {
    Digest::of(&Vec::from_iter(body.lines().map(str::trim))).to_string()
}
