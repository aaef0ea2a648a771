//! Finds where things start and end in text that is still arriving. Each picks up where it stopped.

use std::borrow::Cow;

use crate::shape::Kinds;

/// Looks for the start of the answer: the first line that begins with a value of the right kind.
#[derive(Default)]
pub(super) struct Preamble {
    mid_line: bool,
    thinking: bool,
    /// There was more than thinking and a fence, so what follows may only be an example.
    pub has_prose: bool,
    fenced: bool,
}

impl Preamble {
    /// Moves `at` on, and says whether the answer starts there.
    pub fn find(&mut self, text: &str, at: &mut usize, kinds: Kinds) -> bool {
        while let Some(rest) = text.as_bytes().get(*at..).filter(|rest| !rest.is_empty()) {
            let tag: &[u8] = if self.thinking { b"</think>" } else { b"<think>" };
            if tag.starts_with(rest) && rest.len() < tag.len() {
                return false;
            }
            if rest.starts_with(tag) {
                (self.thinking, *at) = (!self.thinking, *at + tag.len());
                continue;
            }
            let may_start = kinds.meets(Kinds::starting(rest[0]))
                && (b"{[".contains(&rest[0]) || (rest[0] == b'"' && !self.has_prose));
            match rest[0] {
                _ if self.thinking => {}
                b'\n' => (self.mid_line, self.fenced) = (false, false),
                b' ' | b'\t' | b'\r' => {}
                _ if may_start && !self.mid_line => return true,
                b'`' if !self.mid_line => self.fenced = true,
                _ if self.fenced => {}
                _ => (self.mid_line, self.has_prose) = (true, true),
            }
            *at += 1;
        }
        false
    }
}

/// Looks for the end of one value. It checks nothing, since the reader will.
#[derive(Default)]
pub(super) struct Extent {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Extent {
    /// Moves `at` on, and says whether the value ends there.
    pub fn find(&mut self, text: &str, at: &mut usize) -> bool {
        while let Some(&byte) = text.as_bytes().get(*at) {
            let mut closed = false;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => (closed, self.in_string) = (self.in_string, !self.in_string),
                _ if self.in_string => {}
                b',' | b'}' | b']' | b' ' | b'\t' | b'\r' | b'\n' if self.depth == 0 => {
                    return true;
                }
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => (closed, self.depth) = (true, self.depth - 1),
                _ => {}
            }
            *at += 1;
            if closed && self.depth == 0 {
                return true;
            }
        }
        false
    }
}

/// The next part of a string that has begun.
pub(super) enum Piece<'t> {
    Text(Cow<'t, str>),
    End,
    Malformed,
}

/// Moves `at` past one run of text or one escape. `None` if that is not all there yet.
pub(super) fn piece<'t>(text: &'t str, at: &mut usize) -> Option<Piece<'t>> {
    let rest = text.get(*at..)?;
    let (len, piece) = match rest.as_bytes() {
        [] | [b'\\'] => return None,
        [b'"', ..] => (1, Piece::End),
        [b'\\', escape @ ..] => {
            let len = match escape {
                // The first half of a surrogate pair means nothing alone.
                [b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
                [b'u', ..] => 6,
                _ => 2,
            };
            let decoded = serde_json::from_slice::<String>(
                &[b"\"", rest.as_bytes().get(..len)?, b"\""].concat(),
            );
            (len, decoded.map_or(Piece::Malformed, |text| Piece::Text(text.into())))
        }
        bytes => {
            let len =
                bytes.iter().position(|byte| matches!(byte, b'"' | b'\\')).unwrap_or(bytes.len());
            (len, Piece::Text(rest[..len].into()))
        }
    };
    *at += len;
    Some(piece)
}

/// Holds back the white space that `trim` may yet remove.
#[derive(Default)]
pub(super) struct Trimmer {
    begun: bool,
    held: String,
}

impl Trimmer {
    pub fn pass<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let text = if self.begun { text } else { text.trim_start() };
        let (solid, blank) = text.split_at(text.trim_end().len());
        let shown = if solid.is_empty() || self.held.is_empty() {
            solid.into()
        } else {
            (std::mem::take(&mut self.held) + solid).into()
        };
        self.begun |= !solid.is_empty();
        self.held.push_str(blank);
        shown
    }
}
