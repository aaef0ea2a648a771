use std::hash::Hasher;
use std::io;

use serde::Serialize;
use siphasher::sip128::{Hasher128, SipHasher13};

/// 32 hex digits that stand for a value's JSON. They name stored files, so they never change.
pub(crate) fn digest(value: &impl Serialize) -> String {
    let mut hashing = Hashing(SipHasher13::new());
    // Our own types always have a JSON form, and the writer can't fail.
    let _ = serde_json::to_writer(&mut hashing, value);
    format!("{:032x}", hashing.0.finish128().as_u128())
}

struct Hashing(SipHasher13);

impl io::Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
