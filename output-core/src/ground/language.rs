//! The language of each part of a text, since "due" is a number in Italian only.

use std::sync::OnceLock;

pub use whichlang::Lang;

/// Bytes that are judged together: about a paragraph.
const BLOCK: usize = 1024;

pub struct Languages(Vec<OnceLock<Lang>>);

impl Languages {
    pub fn new(text: &str) -> Self {
        Self(vec![OnceLock::new(); text.len() / BLOCK + 1])
    }

    pub fn at(&self, text: &str, byte: usize) -> Lang {
        let block = byte / BLOCK;
        *self.0[block].get_or_init(|| {
            // The last block reaches back, so that it is not judged on a few bytes.
            let end = text.floor_char_boundary((block + 1) * BLOCK);
            let start = text.floor_char_boundary(end.saturating_sub(BLOCK));
            whichlang::detect_language(&text[start..end])
        })
    }
}
