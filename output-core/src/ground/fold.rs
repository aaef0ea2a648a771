//! Which characters count as the same, and what kind each is.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Digits,
    /// A letter of a script that puts no spaces round its words.
    Glyph,
    Symbol,
}

pub fn kind(c: char) -> Kind {
    match c {
        'a'..='z' | 'A'..='Z' => Kind::Word,
        '0'..='9' => Kind::Digits,
        '\0'..='\x7f' | 'ʼ' => Kind::Symbol,
        _ if digit(c).is_some() => Kind::Digits,
        _ if !c.is_alphabetic() => Kind::Symbol,
        // Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese, and Korean with its suffixes.
        '\u{e00}'..='\u{109f}'
        | '\u{1100}'..='\u{11ff}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{2e80}'..='\u{9fff}'
        | '\u{ac00}'..='\u{faff}'
        | '\u{ff66}'..='\u{ffdc}'
        | '\u{20000}'..='\u{3ffff}' => Kind::Glyph,
        _ => Kind::Word,
    }
}

/// Arabic, Persian, Devanagari, Bengali, Thai and full-width digits, as ASCII.
fn digit(c: char) -> Option<char> {
    let zeros = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];
    zeros.into_iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(zero)?, 10))
}

/// Soft hyphens, joiners, direction marks and variation selectors.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// Whether it is part of the character before it, as an accent or the end of a Korean syllable is.
pub fn is_mark(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}' | 'ﾞ' | 'ﾟ'))
}

/// The one spelling that a token shares with all that count as the same.
pub fn fold(token: &str) -> String {
    let plain = token.chars().filter(|&c| !is_invisible(c)).map(|c| match c {
        '‘' | '’' | '‚' | '‛' | '′' | '`' | '´' | 'ʼ' | '٬' => '\'',
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => '"',
        '‐'..='―' | '−' => '-',
        '…' | '٫' => '.',
        _ => digit(c).unwrap_or(c),
    });
    // Ligatures and wide forms are spelled out, but `²` and `½` must not turn into digits.
    let spelled: String =
        if token.starts_with(char::is_numeric) { plain.collect() } else { plain.nfkd().collect() };
    // The way through upper case joins `ß` with `ss`, and the two forms of sigma.
    let upper = spelled.to_lowercase().to_uppercase().replace("I\u{307}", "I");
    upper.chars().flat_map(char::to_lowercase).nfc().collect()
}
