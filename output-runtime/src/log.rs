use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::{Error, Model, Record};

impl Model {
    /// Appends the record of each call, failed ones too, to a JSON Lines file.
    ///
    /// # Errors
    /// The file can't be opened.
    pub fn logged(&self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let failed = |error: io::Error| {
            Error::setup(format!("can't open the log {}: {error}", path.display()))
        };
        let file = Mutex::new(open(&path).map_err(failed)?);
        Ok(self.on_record(move |record| {
            // The caller still gets its reply, which is paid for.
            if let Err(error) =
                append(&mut file.lock().unwrap_or_else(PoisonError::into_inner), record)
            {
                tracing::error!(%error, path = %path.display(), "could not log a record");
            }
        }))
    }
}

/// Ends any line that a killed process left torn, so that it spoils no other.
fn open(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    let mut last = [0];
    if file.seek(SeekFrom::End(-1)).is_ok() && file.read(&mut last)? == 1 && last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

/// One write for the whole line, so that processes can share a log.
fn append(file: &mut File, record: &Record) -> io::Result<()> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    file.write_all(&line)
}
