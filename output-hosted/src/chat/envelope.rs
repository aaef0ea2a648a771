//! Most servers wrap every token in the same 200 bytes of JSON. Once that has been parsed, a chunk
//! that repeats it needs only its text read.

const KEY: &str = r#""content":"#;
/// OpenAI ends each chunk with random letters under this key, to hide the token's length.
const PADDING: &str = r#","obfuscation":""#;

/// What came before and after the text, in the last chunk that held nothing else.
#[derive(Default)]
pub(super) struct Envelope {
    before: String,
    after: String,
}

impl Envelope {
    /// The text of a chunk that differs from the last in nothing else.
    pub fn open(&self, chunk: &str) -> Option<String> {
        let inside = unpadded(chunk).strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        serde_json::from_str(inside).ok().filter(|_| !self.before.is_empty())
    }

    pub fn learn(&mut self, chunk: &str) {
        // Inside a string its quotes would be escaped, so a lone match is the delta's own key.
        let Some((head, rest)) =
            unpadded(chunk).split_once(KEY).filter(|(_, rest)| !rest.contains(KEY))
        else {
            return;
        };
        let mut values =
            serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        if head.trim_end_matches([' ', '{']).ends_with(r#""delta":"#)
            && rest.starts_with('"')
            && matches!(values.next(), Some(Ok(_)))
        {
            chunk[..head.len() + KEY.len()].clone_into(&mut self.before);
            rest[values.byte_offset()..].clone_into(&mut self.after);
        }
    }
}

fn unpadded(chunk: &str) -> &str {
    let open = chunk
        .strip_suffix("\"}")
        .map(|open| open.trim_end_matches(|c: char| c.is_ascii_alphanumeric()));
    open.filter(|open| open.ends_with(PADDING)).unwrap_or(chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_chunk_that_differs_in_its_text_alone_is_opened() {
        let chunk = |id: u8, content: &str| {
            format!(r#"{{"id":{id},"choices":[{{"delta":{{"content":{content}}}}}]}}"#)
        };
        let mut envelope = Envelope::default();
        assert_eq!(envelope.open(r#""a""#), None);
        envelope.learn(&chunk(1, r#""a\"""#));
        assert_eq!(envelope.open(&chunk(1, r#""b\n""#)).as_deref(), Some("b\n"));
        for other in [chunk(2, r#""b""#), chunk(1, "null"), chunk(1, r#""b","refusal":"no""#)] {
            assert_eq!(envelope.open(&other), None, "{other}");
        }

        let padded =
            |content, padding| chunk(1, content).replace("]}", &format!("]{PADDING}{padding}\"}}"));
        envelope.learn(&padded(r#""a""#, "x7"));
        assert_eq!(envelope.open(&padded(r#""b""#, "Qq")).as_deref(), Some("b"));
        assert_eq!(envelope.open(&padded(r#""b""#, r#"","error":"no"#)), None);
    }
}
