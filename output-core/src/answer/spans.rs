//! Where each value is in a reply. This is a pass of its own, so reading pays nothing for it.

use std::collections::HashMap;
use std::ops::Range;

use super::Answer;
use super::tokenizer::{Token, TokenKind, Tokenizer};
use crate::read::decoded;
use crate::{Path, Segment};

impl Answer {
    /// The bytes of each value in the reply that this answer was found in.
    pub fn spans(&self, reply: &str) -> HashMap<Path, Range<usize>> {
        let mut spans = HashMap::from([(Path::default(), self.span.clone())]);
        let mut value = Tokenizer::new(self.span.start, usize::MAX, true);
        // It fails only for a bare word, which has nothing inside it.
        let _ = value.read(reply, true);
        // `path` leads to the next value, through the open ones that begin at `starts`.
        let (mut path, mut starts) = (Path::default(), Vec::new());
        for Token { kind, json, source } in value.tokens {
            // A bracket, a quote or a scalar is as long in the reply as in the JSON.
            let end = source + json.len();
            let start = match (kind, path.0.last_mut()) {
                (TokenKind::Key, Some(last)) => {
                    *last = Segment::Key(decoded(&value.json[json]).unwrap_or_default().into());
                    continue;
                }
                (TokenKind::Begin, _) => {
                    starts.push(source);
                    path.0.push(Segment::Index(0));
                    continue;
                }
                (TokenKind::End, _) => path.0.pop().and(starts.pop()).unwrap_or(source),
                (TokenKind::Scalar, _) => source,
                _ => continue,
            };
            if path.is_root() {
                break;
            }
            spans.insert(path.clone(), start..end);
            if let Some(Segment::Index(index)) = path.0.last_mut() {
                *index += 1;
            }
        }
        spans
    }
}
