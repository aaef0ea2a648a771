//! Where a model file comes from: a path, or Hugging Face.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hf_hub::Cache;
use hf_hub::api::sync::ApiBuilder;
use output_runtime::provider::ProviderError;
use ring::digest;

use crate::sampling::sampler::mix;

/// How far a model's download has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes on disk, with any from an interrupted download.
    pub downloaded: u64,
    /// The file's size in bytes.
    pub total: u64,
}

pub(crate) type ProgressHook = Box<dyn FnMut(Progress) + Send>;

pub(crate) enum Source {
    File(PathBuf),
    Hub { repo: String, file: String },
}

impl Source {
    pub fn parse(source: OsString) -> Result<Self, ProviderError> {
        let Some(name) = source.to_str().and_then(|source| source.strip_prefix("hf:")) else {
            return Ok(Self::File(source.into()));
        };
        let parts: Vec<&str> = name.split('/').collect();
        match parts.as_slice() {
            [owner, repo, file @ ..]
                if !file.is_empty() && name.ends_with(".gguf") && parts.iter().all(is_plain) =>
            {
                Ok(Self::Hub { repo: format!("{owner}/{repo}"), file: file.join("/") })
            }
            _ => Err(ProviderError::setup(format!(
                "`hf:{name}` is not of the form `hf:OWNER/REPO/FILE.gguf`"
            ))),
        }
    }

    /// Identifies the model that was fetched to `path`. Nothing in that depends on where it is kept.
    pub fn identify(&self, path: &Path) -> io::Result<Identity> {
        let file = File::open(path)?;
        let name = match self {
            Self::Hub { repo, file } => format!("llama:hf:{repo}/{file}"),
            Self::File(path) => {
                let name = path.file_name().unwrap_or_default().display();
                format!("llama:{name}#{:08x}", fingerprint(&file)? >> 32)
            }
        };
        Ok(Identity { name, file, checksum: OnceLock::new() })
    }

    /// The file's path, after downloading it if Hugging Face's cache doesn't have it.
    pub fn fetch(&self, hook: ProgressHook) -> Result<PathBuf, ProviderError> {
        let (repo, file) = match self {
            Self::File(path) => return Ok(path.clone()),
            Self::Hub { repo, file } => (repo, file),
        };
        if let Some(path) = Cache::from_env().model(repo.clone()).get(file) {
            return Ok(path);
        }
        let mut hub = ApiBuilder::from_env();
        if let Some(token) = std::env::var("HF_TOKEN").ok().filter(|token| !token.is_empty()) {
            hub = hub.with_token(Some(token));
        }
        let download = Download { hook, progress: Progress::default() };
        hub.build()
            .and_then(|hub| hub.model(repo.clone()).download_with_progress(file, download))
            .map_err(|error| {
                ProviderError::setup(format!(
                    "could not download {file} from {repo} on Hugging Face: {error}. \
                 Check the name, and set HF_TOKEN if the model is gated or private"
                ))
            })
    }
}

/// How records and memos know a model.
pub(crate) struct Identity {
    pub name: String,
    file: File,
    checksum: OnceLock<Option<String>>,
}

impl Identity {
    /// The whole file's SHA-256. It takes a while and only a memo needs it, so it is made on first use.
    pub fn checksum(&self) -> Option<&str> {
        let read = |mut file: &File| {
            let (mut hash, mut block) = (digest::Context::new(&digest::SHA256), vec![0; 1 << 20]);
            file.rewind()?;
            while let count @ 1.. = file.read(&mut block)? {
                hash.update(&block[..count]);
            }
            io::Result::Ok(
                hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect(),
            )
        };
        self.checksum.get_or_init(|| read(&self.file).ok()).as_deref()
    }
}

/// A quick hash of the file's length and of blocks from all over it.
fn fingerprint(mut file: &File) -> io::Result<u64> {
    const BLOCKS: u64 = 256;
    let length = file.metadata()?.len();
    let mut sample = Vec::new();
    for block in 0..BLOCKS {
        file.seek(SeekFrom::Start(length / BLOCKS * block))?;
        file.take(256).read_to_end(&mut sample)?;
    }
    Ok(sample.into_iter().fold(length, |hash, byte| mix(hash ^ u64::from(byte))))
}

/// Each part of a name goes into a URL and a cache path as it is.
fn is_plain(part: &&str) -> bool {
    !matches!(*part, "" | "." | "..")
        && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
}

struct Download {
    hook: ProgressHook,
    progress: Progress,
}

impl hf_hub::api::Progress for Download {
    fn init(&mut self, size: usize, _file: &str) {
        self.progress = Progress { downloaded: 0, total: size as u64 };
    }

    fn update(&mut self, size: usize) {
        self.progress.downloaded += size as u64;
        (self.hook)(self.progress);
    }

    fn finish(&mut self) {}
}

/// Reports on standard error: one changing line on a terminal, a line for each tenth elsewhere.
pub(crate) fn print_progress() -> ProgressHook {
    let live = std::io::stderr().is_terminal();
    let mut shown = None;
    Box::new(move |Progress { downloaded, total }| {
        let percent = downloaded.saturating_mul(100) / total.max(1);
        let step = if live { percent } else { percent / 10 };
        if shown.replace(step) != Some(step) {
            let end = if live && percent < 100 { '\r' } else { '\n' };
            let _ = write!(
                std::io::stderr(),
                "Downloading the model: {percent}% of {} MB{end}",
                total / 1_000_000
            );
        }
    })
}
