//! The inside of a JSON string: runs of plain text, and escapes.
//!
//! This is scanned by hand so that one pass both decodes a string and checks its backslashes. With
//! jiter and a second pass, escaped text takes nearly twice serde_json's time.

/// How many bytes come before the next quote, backslash or control character.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn plain_len(bytes: &[u8]) -> usize {
    // Most strings are short, and are found without a call.
    match bytes.split_first_chunk::<24>() {
        Some((head, rest)) => first_stop(head).unwrap_or_else(|| head.len() + long_plain_len(rest)),
        None => long_plain_len(bytes),
    }
}

#[inline(never)]
fn long_plain_len(bytes: &[u8]) -> usize {
    let is_stop = |byte: &u8| (*byte < b' ') | (*byte == b'"') | (*byte == b'\\');
    let (blocks, tail) = bytes.as_chunks::<32>();
    // With no early exit inside a block, the compiler tests its bytes all at once.
    let has_stop = |block: &[u8; 32]| block.iter().fold(false, |any, byte| any | is_stop(byte));
    match blocks.iter().position(has_stop) {
        Some(index) => index * 32 + first_stop(&blocks[index]).unwrap_or(0),
        None => blocks.len() * 32 + tail.iter().position(is_stop).unwrap_or(tail.len()),
    }
}

/// Looks for a quote, backslash or control character, 8 bytes at a time.
#[cfg_attr(not(debug_assertions), inline(always))]
fn first_stop<const N: usize>(block: &[u8; N]) -> Option<usize> {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    block.as_chunks().0.iter().enumerate().find_map(|(index, word)| {
        let word = u64::from_le_bytes(*word);
        let stops = below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        (stops != 0).then(|| index * 8 + stops.trailing_zeros() as usize / 8)
    })
}

/// The length of the escape that `text` starts with, and its character if it is whole and valid.
#[inline]
pub(crate) fn escape(text: &str) -> (usize, Option<char>) {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        digits.chars().try_fold(0, |unit, digit| Some(unit << 4 | digit.to_digit(16)? as u16))
    };
    let simple = match text.as_bytes().get(1) {
        Some(&byte @ (b'"' | b'\\' | b'/')) => byte,
        Some(b'n') => b'\n',
        Some(b't') => b'\t',
        Some(b'r') => b'\r',
        Some(b'b') => 0x08,
        Some(b'f') => 0x0c,
        Some(b'u') => {
            return match unit(0) {
                // The first half of a surrogate pair means nothing alone.
                Some(high @ 0xd800..0xdc00) => {
                    (12, unit(6).and_then(|low| char::decode_utf16([high, low]).next()?.ok()))
                }
                unit => (6, unit.and_then(|unit| char::from_u32(unit.into()))),
            };
        }
        _ => return (2, None),
    };
    (2, Some(simple.into()))
}
