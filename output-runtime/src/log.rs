use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::driver::Observer;
use crate::stored::{Backlog, json};
use crate::{Error, Model, Record, StorageError};

impl Model {
    /// Appends the record of each call, failed ones too, to a JSON Lines file.
    ///
    /// A record that can't be written is kept in memory: see [`Reply::unstored`](crate::Reply::unstored).
    ///
    /// # Errors
    /// The file can't be opened.
    pub fn logged(&self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path: Arc<Path> = path.as_ref().into();
        let file = open(&path).map_err(|error| StorageError::unwritable(&path, error))?;
        Ok(self.observed_by(Log { path, file: Arc::new(file.into()), backlog: Backlog::default() }))
    }
}

struct Log {
    path: Arc<Path>,
    file: Arc<Mutex<File>>,
    backlog: Backlog,
}

impl Observer for Log {
    fn ready(&self) -> Result<(), StorageError> {
        self.backlog.flush()
    }

    fn ended(&self, record: &Record) -> Result<(), StorageError> {
        let (path, file, mut line) = (self.path.clone(), self.file.clone(), json(record));
        line.push(b'\n');
        let mut is_retry = false;
        self.backlog.store(move || {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            let mended = if is_retry { end_torn_line(&mut file) } else { Ok(()) };
            is_retry = true;
            // One write for the whole line, so that processes can share a log.
            let written = mended.and_then(|()| file.write_all(&line));
            written.map_err(|error| StorageError::unwritable(&path, error))
        })
    }
}

fn open(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    end_torn_line(&mut file).map(|()| file)
}

/// A killed process or a full disk can leave half a line, which must not spoil the next.
fn end_torn_line(file: &mut File) -> io::Result<()> {
    let mut last = *b"\n";
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last))?;
    }
    if last == *b"\n" { Ok(()) } else { file.write_all(b"\n") }
}
