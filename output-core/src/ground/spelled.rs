//! Numbers that are written in words.

use std::sync::LazyLock;

use text2num::digit_string::DigitString;
use text2num::error::Error;
use text2num::{LangInterpreter, Language};

use super::decimal::Decimal;
use super::language::Lang;
use super::tokens::Cursor;

static ENGLISH: LazyLock<Language> = LazyLock::new(Language::english);
static OTHERS: LazyLock<[(Lang, Language); 6]> = LazyLock::new(|| {
    [
        (Lang::Deu, Language::german()),
        (Lang::Fra, Language::french()),
        (Lang::Ita, Language::italian()),
        (Lang::Nld, Language::dutch()),
        (Lang::Por, Language::portugese()),
        (Lang::Spa, Language::spanish()),
    ]
});

/// No number takes more words than this, which bounds the work at each word.
const MOST_WORDS: usize = 40;

/// The number that starts at this word, in English or in the text's language, and the token after it.
pub fn number(first: Cursor<'_>) -> Option<(Decimal, Cursor<'_>)> {
    match first.text() {
        "dozen" => return Some((Decimal::new(12, 0)?, first.next())),
        "half" => {
            let end = first.next().take(&["a"]).unwrap_or(first.next());
            return Some((Decimal::new(5, -1)?, end));
        }
        _ => {}
    }
    // A short English text is easily taken for another language, so these words never count alone.
    let is_also_english = matches!(first.text(), "due" | "once" | "cent" | "cents" | "null" | "o");
    let language = first.language();
    let own = OTHERS.iter().find(|(code, _)| *code == language).and_then(|(_, it)| read(it, first));
    let own = own.filter(|(_, end)| {
        !is_also_english || end.index > first.next().index || is_among_own_words(first)
    });
    let longest = [english(first), own].into_iter().flatten().max_by_key(|(_, end)| end.index);
    longest.and_then(|(digits, end)| Some((Decimal::parse(&digits)?, end)))
}

/// Whether a word follows and comes before it, as in "per due persone" and not in "Total due: 5".
fn is_among_own_words(at: Cursor<'_>) -> bool {
    let is_english = |it: Cursor<'_>| {
        matches!(it.text(), "total" | "amount" | "balance" | "date" | "is" | "on" | "by" | "to")
    };
    at.next().is_word() && !is_english(at.back()) && !is_english(at.next())
}

/// The digits of the English number that starts at this word, and the token after it.
pub fn english(first: Cursor<'_>) -> Option<(String, Cursor<'_>)> {
    // "Hundreds" and "o" are no numbers.
    (!first.text().ends_with('s') && first.text() != "o").then(|| read(&ENGLISH, first))?
}

fn read<'a>(language: &Language, first: Cursor<'a>) -> Option<(String, Cursor<'a>)> {
    let (mut whole, mut at, mut found) = (DigitString::new(), first, None);
    for _ in 0..MOST_WORDS {
        match language.apply(at.text(), &mut whole) {
            Ok(()) => found = Some((whole.to_string(), at.next())),
            Err(Error::Incomplete) if found.is_some() => {}
            Err(_) => break,
        }
        at = if at.next().is_tight() { at.next().skip(&["-"]) } else { at.next() };
    }
    let (digits, mut end) = found?;
    if language.check_decimal_separator(end.text()).is_none() {
        return Some((digits, end));
    }
    let (mut fraction, mut at) = (DigitString::new(), end.next());
    while at.is_word() && language.apply_decimal(at.text(), &mut fraction).is_ok() {
        at = at.next();
        end = at;
    }
    Some((format!("{digits}.{fraction}"), end))
}
