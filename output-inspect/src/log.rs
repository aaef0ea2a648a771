//! Reads JSON Lines. A bad line costs no other record.

use std::io::{self, BufRead};

use output_runtime::Record;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const RECORD_START: &[u8] = br#"{"version":"#;
/// How many places in a bad line are tried as a record's start. The limit keeps reading linear.
const STARTS_TRIED: usize = 256;

#[derive(Default)]
pub struct Log {
    /// In the order in which the calls began. They are logged as they end.
    pub records: Vec<Record>,
    /// What is wrong with each, with its number.
    pub bad_lines: Vec<String>,
}

impl Log {
    /// Works on bytes, since a line can be torn inside a character.
    pub fn read(file: impl BufRead) -> io::Result<Self> {
        let mut log = Self::default();
        for (line, number) in file.split(b'\n').zip(1..) {
            let line = line?;
            log.add(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii_end(), number);
        }
        log.records.sort_by_key(|record| record.started);
        Ok(log)
    }

    fn add(&mut self, line: &[u8], number: u64) {
        let mut records = serde_json::Deserializer::from_slice(line).into_iter();
        while let Some(record) = records.next() {
            match record {
                Ok(record) => self.records.push(record),
                Err(error) => {
                    self.bad_lines.push(format!("line {number} {}", fault(&error)));
                    self.records.extend(record_at_end(&line[records.byte_offset()..]));
                    return;
                }
            }
        }
    }
}

/// A torn line has no end, so another process's next record lands on it.
fn record_at_end(line: &[u8]) -> Option<Record> {
    (1..line.len())
        .rev()
        .map(|start| &line[start..])
        .filter(|rest| rest.starts_with(RECORD_START))
        .take(STARTS_TRIED)
        .find_map(|rest| serde_json::from_slice(rest).ok())
}

fn fault(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "is cut off".into();
    }
    // The parser saw this line alone, and may quote from it.
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    format!("is not a record: {}", cause.replace(char::is_control, "\u{fffd}"))
}
