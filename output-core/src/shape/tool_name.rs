//! What every provider lets a tool be named. It is `const`, so that the derive's check uses it too.

const MAX_LEN: usize = 64;
const ADVICE: &str = "a tool name is 1 to 64 ASCII letters, digits, `_` and `-`, starting with a letter or `_`: try \"";

/// The legal name that is nearest to a given one, inside the error that suggests it.
pub(crate) struct ToolName {
    error: [u8; ADVICE.len() + MAX_LEN + 1],
    /// Where the name ends.
    end: usize,
}

impl ToolName {
    pub const fn nearest(name: &str) -> Self {
        let (mut error, mut rest) = ([b'_'; ADVICE.len() + MAX_LEN + 1], name.as_bytes());
        let mut end = ADVICE.len() + matches!(rest, [] | [b'0'..=b'9' | b'-', ..]) as usize;
        error.split_at_mut(ADVICE.len()).0.copy_from_slice(ADVICE.as_bytes());
        while let ([byte, after @ ..], true) = (rest, end < ADVICE.len() + MAX_LEN) {
            if byte.is_ascii_alphanumeric() || *byte == b'-' {
                error[end] = *byte;
            }
            // Any other character leaves one `_`, however many bytes it has.
            end += name.is_char_boundary(name.len() - rest.len()) as usize;
            rest = after;
        }
        error[end] = b'"';
        Self { error, end }
    }

    const fn text(&self, start: usize, end: usize) -> &str {
        let bytes = self.error.split_at(end).0.split_at(start).1;
        if let Ok(text) = str::from_utf8(bytes) { text } else { "" }
    }

    pub const fn as_str(&self) -> &str {
        self.text(ADVICE.len(), self.end)
    }

    /// The error for `name`, unless it is this one.
    pub const fn error(&self, name: &str) -> Option<&str> {
        // `==` is not `const`, and no letter's case was changed.
        if self.as_str().eq_ignore_ascii_case(name) {
            None
        } else {
            Some(self.text(0, self.end + 1))
        }
    }
}
