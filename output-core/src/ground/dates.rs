//! The ways to write a date.

use std::sync::LazyLock;

use foldhash::HashMap;
use jiff::civil::Date;
use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

use super::fold::fold;
use super::language::Lang;
use super::spelled;
use super::tokens::{Cursor, Gap};

/// The days that some tokens may mean. It is empty for a date that has no year.
pub type Days = SmallVec<[Date; 2]>;

pub enum Written<'a> {
    Plain(Days),
    /// Digits with the year last, whose order the text's other dates may settle.
    Numeric {
        separator: &'a str,
        day_first: Days,
        month_first: Days,
    },
}

macro_rules! month_names {
    ($($locale:ident)*) => {
        [$({
            use pure_rust_locales::$locale::LC_TIME::{ABMON, ALT_MON, MON};
            [MON, ABMON, ALT_MON.unwrap_or(MON)]
        }),*]
    };
}

/// Where two languages share a name, the earlier one has it.
static MONTHS: LazyLock<HashMap<String, i16>> = LazyLock::new(|| {
    let locales = month_names!(
        en_US de_DE de_AT fr_FR es_ES it_IT pt_PT nl_NL sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ sk_SK
        hu_HU ro_RO el_GR tr_TR ru_RU uk_UA bg_BG
    );
    let mut months = HashMap::default();
    for (name, month) in locales.iter().flatten().flat_map(|names| names.iter().zip(1..)) {
        let name = fold(name.trim_matches(['.', ' ']));
        // Tills print names with no accents, and Finnish dates decline them.
        let bare = name.nfd().filter(char::is_ascii);
        let bare = Some(bare.collect::<String>()).filter(|it| it.len() > 2);
        let declined = name.ends_with("kuu").then(|| format!("{name}ta"));
        for name in [Some(name), bare, declined].into_iter().flatten() {
            months.entry(name).or_insert(month);
        }
    }
    months
});

/// The date that starts at this token, and the token after it.
pub fn read(at: Cursor<'_>) -> Option<(Written<'_>, Cursor<'_>)> {
    if !at.is_digits() {
        let (days, end) = month_first(at).or_else(|| day_first(at))?;
        return Some((Written::Plain(days), end));
    }
    if at.back().joins(&[".", "/", ":"]) {
        return None;
    }
    numeric(at).or_else(|| {
        let (days, end) = year_first(at).or_else(|| day_first(at))?;
        Some((Written::Plain(days), end))
    })
}

/// `1998-05-04`, `4/5/98`, `4. 5. 1998`
fn numeric(first: Cursor<'_>) -> Option<(Written<'_>, Cursor<'_>)> {
    let separator = first.next().text();
    let second = first.next().take(&["-", "/", "."])?;
    let third = second.next().take(&[separator])?;
    let (middle, end) = (second.digits(1..=2)?, third.next());
    let gaps = [first.next(), second, second.next(), third].map(Cursor::gap);
    let is_tight = gaps == [Gap::None; 4];
    // More of the same is a phone number or a version, unless it is a second date or a time.
    let is_range = |mark: Cursor<'_>| separator == "-" && mark.joins(&["-"]);
    let is_longer = end.joins(&[separator, "."]) || is_range(first.back());
    (!is_longer && !gaps.contains(&Gap::Line)).then_some(())?;

    if first.digits(4..=4).is_some() || (is_tight && first.digits(2..=2) > Some(31)) {
        let days = days(first, middle, third.digits(1..=2)?);
        return (!days.is_empty()).then_some((Written::Plain(days), end));
    }
    let start = first.digits(1..=2).filter(|_| is_tight || third.digits(4..=4).is_some())?;
    let (day_first, month_first) = (days(third, middle, start), days(third, start, middle));
    let written = match (day_first.is_empty(), month_first.is_empty()) {
        (true, true) => return None,
        _ if start == middle => Written::Plain(day_first),
        _ => Written::Numeric { separator, day_first, month_first },
    };
    Some((written, end))
}

/// `1998年5月4日`, `1998-May-04`, `1998. május 4.`
fn year_first(year: Cursor<'_>) -> Option<(Days, Cursor<'_>)> {
    year.digits(4..=4)?;
    if let Some(month) = year.next().take(&["年", "년"]) {
        let day = month.next().take(&["月", "월"])?;
        let days = days(year, month.digits(1..=2)?, day.digits(1..=2)?);
        return Some((days, day.next().skip(&["日", "일"])));
    }
    let (month, after) = month(year.next().skip(&["-", "/", "."]))?;
    let (day, end) = day(after.skip(&["-", "/"]))?;
    let has_own_year = self::year(end).is_some();
    (!has_own_year && year.next().gap() != Gap::Line).then(|| (days(year, month, day), end))
}

/// `4 May 1998`, `4th of May, 1998`, `4 de mayo de 1998`, `04-MAY-98`, `4-6 May 1998`
fn day_first(first: Cursor<'_>) -> Option<(Days, Cursor<'_>)> {
    let (span, after) = day_span(first)?;
    let name = after.skip(&[".", "-", "/"]).skip(&["day"]).skip(&["of", "de"]);
    let (month, after) = month(name)?;
    // In "table 4, May 5th", the month goes with the day after it.
    match month_first(name) {
        Some((days, _)) if !days.is_empty() => None,
        Some(_) if year(after).is_none() => None,
        _ => finish(span, name, month, after),
    }
}

/// `May 4th, 1998`, `May the 4th 1998`, `May 4-6, 1998`
fn month_first(name: Cursor<'_>) -> Option<(Days, Cursor<'_>)> {
    let (month, after) = month(name)?;
    let first = after.skip(&["-", "/", "the"]);
    let is_year_next = |end| year(end).is_some_and(|it: Cursor<'_>| it.is_tight());
    // The dash of "May-04-98" makes no span of days.
    let single = day(first).filter(|&(_, end)| first.is_tight() && is_year_next(end));
    let (span, after) = single.map(|(day, end)| ([day; 2], end)).or_else(|| day_span(first))?;
    finish(span, name, month, after)
}

/// Adds the year, if one follows.
fn finish<'a>(
    span: [i16; 2],
    name: Cursor<'a>,
    month: i16,
    after: Cursor<'a>,
) -> Option<(Days, Cursor<'a>)> {
    let Some(year) = year(after) else {
        return is_month_alone(name, after).then_some((Days::new(), after));
    };
    let mut found = days(year, month, span[0]);
    found.extend((span[1] != span[0]).then(|| days(year, month, span[1])).into_iter().flatten());
    Some((found, year.next()))
}

/// Whether a name is a month even with no year, unlike those in "4 may come" and "2 Mars bars".
fn is_month_alone(name: Cursor<'_>, after: Cursor<'_>) -> bool {
    use pure_rust_locales::en_US::LC_TIME::{ABMON, MON};
    let is_last = after.back().index <= name.index + 1 && !after.back().is_digits();
    let day_gap = if is_last { name.gap() } else { name.next().skip(&["."]).gap() };
    let is_english = MON.iter().chain(ABMON).any(|it| it.eq_ignore_ascii_case(name.text()));
    let is_verb = name.text() == "may" && is_last && after.is_word();
    let is_foreign = || name.text().len() > 3 && name.language() != Lang::Eng;
    day_gap != Gap::Line && !is_verb && (is_english || is_foreign())
}

fn month(at: Cursor<'_>) -> Option<(i16, Cursor<'_>)> {
    let month = *at.is_word().then(|| MONTHS.get(at.text()))??;
    // The full stop of an abbreviation.
    Some((month, if at.text().chars().count() <= 5 { at.next().skip(&["."]) } else { at.next() }))
}

fn day(at: Cursor<'_>) -> Option<(i16, Cursor<'_>)> {
    let (day, end) = if at.is_word() {
        let is_ordinal =
            |it: Cursor<'_>| ["st", "nd", "rd", "th"].iter().any(|end| it.text().ends_with(end));
        (is_ordinal(at) || matches!(at.text(), "twenty" | "thirty")).then_some(())?;
        let (digits, end) = spelled::english(at)?;
        (digits.parse().ok()?, end)
    } else {
        let (day, next) = (at.digits(1..=2)?, at.next());
        (!next.joins(&[".", ":"])).then_some(())?;
        (
            day,
            if next.is_tight() {
                next.skip(&["st", "nd", "rd", "th", "er", "o", "°"])
            } else {
                next
            },
        )
    };
    (1..=31).contains(&day).then_some((day, end))
}

/// The first and the last day of `4-6`, or one day twice.
fn day_span(at: Cursor<'_>) -> Option<([i16; 2], Cursor<'_>)> {
    let (first, end) = day(at)?;
    let last = end.take(&["-", "to"]).and_then(day).filter(|&(last, _)| last > first);
    Some(last.map_or(([first; 2], end), |(last, end)| ([first, last], end)))
}

/// The year that follows a day and a month.
fn year(after: Cursor<'_>) -> Option<Cursor<'_>> {
    let year = after.skip(&[",", "-", "/", "."]).skip(&["de", "del", "of", "'"]);
    let next = year.next();
    // The 12 of "4 May, 12 guests" is no year.
    let is_marked = year.is_tight()
        || (year.gap() == Gap::Space && (!next.is_word() || next.gap() != Gap::Space));
    let is_short = year.digits(2..=2).is_some()
        && is_marked
        && !next.joins(&[",", "-", "/"])
        && !matches!(next.text(), "am" | "pm" | "h" | "%");
    let is_amount = next.joins(&[".", ":"])
        || (next.joins(&[","])
            && next.next().text().len() == 2
            && !next.next().next().joins(&[".", ":"]));
    ((is_short || year.digits(4..=4).is_some()) && !is_amount).then_some(year)
}

/// A year of two digits is taken to be from 1930 to 2068, so some may be in either century.
fn days(year: Cursor<'_>, month: i16, day: i16) -> Days {
    let years = match year.digits(2..=2) {
        Some(short) => {
            [(short >= 30).then_some(1900 + short), (short <= 68).then_some(2000 + short)]
        }
        None => [year.digits(4..=4), None],
    };
    let date = |year| Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
    years.into_iter().flatten().filter_map(date).collect()
}
