//! Every number that a text holds, with its sign and its scale.

use super::decimal::Decimal;
use super::fold::Kind;
use super::index::{Index, Reading};
use super::numerals::{self, Numeral};
use super::spelled;
use super::tokens::{Cursor, Gap, Tokens};

/// Letters that may touch the front of a whole number. Others make it part of a code, as in `A12`.
const PREFIXES: &[&str] = &[
    "x", "no", "nr", "qty", "usd", "eur", "gbp", "chf", "jpy", "inr", "cad", "aud", "cny", "sek",
    "nok", "dkk", "pln", "rs", "rm", "rp", "kr",
];

/// `taken` tells, for each token, whether it is part of a date or a time.
pub fn index(tokens: &Tokens, mut taken: Vec<bool>) -> Index<Decimal> {
    let mut numbers = Numbers { tokens, readings: Vec::new() };
    for at in tokens.iter().filter(|it| it.kind() != Kind::Word) {
        if taken[at.index] {
            continue;
        }
        if let Some((value, first, end)) = fraction(at) {
            numbers.add(value, first, end);
            taken[first.index..end.index].fill(true);
        } else if let Some(end) = compound(at) {
            taken[at.index..end.index].fill(true);
        }
    }

    let is_free = |at: Cursor<'_>| taken.get(at.index) == Some(&false);
    let mark = numerals::decimal_mark(tokens, is_free);
    numerals::each(tokens, is_free, |numeral| {
        if let Some(wide) = numeral.widened(is_free) {
            numbers.add_numeral(&wide, mark);
        }
        numbers.add_numeral(&numeral, mark);
    });

    let mut at = tokens.at(0);
    while at.index < tokens.len() {
        let is_open =
            at.is_word() && is_free(at) && !(at.back().is_digits() && scale(at).is_some());
        let Some((value, end)) = is_open.then(|| spelled::number(at)).flatten() else {
            at = at.next();
            continue;
        };
        at = numbers.add(value, at, end);
    }
    Index::new(numbers.readings)
}

struct Numbers<'a> {
    tokens: &'a Tokens,
    readings: Vec<Reading<Decimal>>,
}

impl<'a> Numbers<'a> {
    fn add_numeral(&mut self, numeral: &Numeral<'a>, mark: Option<&str>) {
        let (first, end) = (numeral.first(), numeral.end());
        let (before, is_plain) = (first.back(), first.next().index == end.index);
        if is_plain && is_in_code(first) {
            return;
        }
        let lead = before.back();
        let is_bare_point = before.text() == "."
            && (!before.is_tight() || is_currency(lead) || matches!(lead.text(), "-" | "(" | "="));
        if is_plain && first.is_tight() && is_bare_point {
            if let Some(value) = Decimal::from_parts([], first.text()) {
                self.add(value, before, end);
            }
            return;
        }
        let mark = mark.or(matches!(before.text(), "$" | "£").then_some("."));
        let point = numeral.value(".");
        let comma = if is_plain { None } else { numeral.value(",") };
        let values = match (point, comma, mark) {
            (Some(_), Some(_), Some(".")) => [point, None],
            (Some(_), Some(_), Some(_)) => [comma, None],
            _ => [point, comma.filter(|_| comma != point)],
        };
        for value in values.into_iter().flatten() {
            self.add(value, first, end);
        }
    }

    /// Adds a number with any scale after it, and gives the token after that.
    fn add(&mut self, value: Decimal, first: Cursor<'a>, end: Cursor<'a>) -> Cursor<'a> {
        let Some(Scale { factor, after, may_be_unit }) = scale(end) else {
            self.add_signed(value, first, end);
            return end;
        };
        if may_be_unit {
            self.add_signed(value, first, end);
        }
        if let Some(scaled) = value.times(factor) {
            self.add_signed(scaled, first, after);
        }
        after
    }

    fn add_signed(&mut self, value: Decimal, first: Cursor<'a>, end: Cursor<'a>) {
        let mut push = |value, first: Cursor<'_>, end: Cursor<'_>| {
            let bytes = self.tokens.bytes(first.index..end.index);
            self.readings.push(Reading { value, ambiguous: false, bytes });
        };
        let before = if is_currency(first.back()) { first.back().back() } else { first.back() };
        let after = if is_currency(end) { end.next() } else { end };
        if is_minus(before) {
            return push(value.negated(), before, end);
        }
        // Tills print a refund as "5.00-".
        let has_cents = end.back().back().joins(&[".", ","]);
        let is_last = matches!(end.next().gap(), Gap::Wide | Gap::Line)
            || (!end.next().is_tight() && !end.next().is_digits());
        if has_cents && end.text() == "-" && end.is_tight() && is_last {
            return push(value.negated(), first, end.next());
        }
        // Brackets are an accountant's minus, or just brackets.
        if before.text() == "(" && after.text() == ")" && value != value.negated() {
            push(value.negated(), before, after.next());
        }
        push(value, first, end);
    }
}

fn is_currency(at: Cursor<'_>) -> bool {
    at.text().starts_with(|c| matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20c0}'))
}

/// A dash is a sign if it touches what follows, and does not link that to what came before.
fn is_minus(at: Cursor<'_>) -> bool {
    if at.text() != "-" {
        return at.text() == "minus" && !at.back().is_digits();
    }
    let before = at.back();
    let opens = matches!(before.text(), "(" | "[" | ":" | "=" | "," | ";" | "|" | "\"" | ">")
        || before.kind() == Kind::Glyph
        || (is_currency(before) && !(before.is_tight() && before.back().is_digits()));
    at.next().is_tight() && !at.next().is_word() && (!at.is_tight() || opens)
}

/// Whether these digits are part of a code, such as `A12` or `3f9c`, or are an exponent.
fn is_in_code(digits: Cursor<'_>) -> bool {
    let (before, after) = (digits.back(), digits.next());
    let has_prefix = digits.is_tight() && before.is_word() && !PREFIXES.contains(&before.text());
    let goes_on = after.is_tight() && after.is_word() && after.next().is_tight();
    has_prefix
        || (goes_on && after.next().is_digits() && !matches!(after.text(), "x" | "e"))
        || (matches!(before.text(), "-" | "+") && exponent(before.back()).is_some())
}

/// What multiplies the number before it.
struct Scale<'a> {
    factor: Decimal,
    after: Cursor<'a>,
    /// "5m" is five million, or five metres.
    may_be_unit: bool,
}

fn scale(at: Cursor<'_>) -> Option<Scale<'_>> {
    if at.gap() == Gap::Line || at.is_digits() {
        return None;
    }
    if let Some((places, after)) = exponent(at) {
        return Some(Scale { factor: Decimal::new(1, places)?, after, may_be_unit: false });
    }
    let (digits, places) = match at.text() {
        "dozen" => (12, 0),
        "hundred" => (1, 2),
        "thousand" | "k" | "tausend" | "mille" | "mil" | "mila" | "duizend" | "千" => (1, 3),
        "万" | "萬" | "만" => (1, 4),
        "lakh" | "lakhs" => (1, 5),
        "million" | "millions" | "millionen" | "millón" | "millones" | "milione" | "milioni"
        | "miljoen" | "milhão" | "milhões" | "mio" | "mn" | "m" => (1, 6),
        "crore" | "crores" => (1, 7),
        "億" | "亿" => (1, 8),
        "billion" | "milliard" | "milliards" | "milliarde" | "milliarden" | "miliardi"
        | "miljard" | "mrd" | "bn" | "b" => (1, 9),
        "trillion" => (1, 12),
        _ => return None,
    };
    let may_be_unit = at.text().len() == 1 || at.text() == "mil";
    let factor = Decimal::new(digits, places)?;
    (at.text().len() > 1 || at.is_tight()).then_some(Scale {
        factor,
        after: at.next(),
        may_be_unit,
    })
}

/// The `e-3` of `1.5e-3`.
fn exponent(at: Cursor<'_>) -> Option<(i32, Cursor<'_>)> {
    let digits = at.take(&["e"])?.skip(&["-", "+"]);
    let places = i32::from(digits.digits(1..=3)?);
    let is_whole = !(digits.next().is_tight() && digits.next().is_word());
    (at.is_tight() && at.back().is_digits() && digits.is_tight() && is_whole)
        .then(|| (if at.next().text() == "-" { -places } else { places }, digits.next()))
}

/// Halves, quarters and eighths, with any whole number before them: `1½`, `1 3/4`.
fn fraction(at: Cursor<'_>) -> Option<(Decimal, Cursor<'_>, Cursor<'_>)> {
    let (thousandths, end) = match at.text() {
        "¼" => (250, at.next()),
        "½" => (500, at.next()),
        "¾" => (750, at.next()),
        _ => {
            let (slash, below) = (at.next(), at.next().next());
            slash.joins(&["/"]).then_some(())?;
            let (top, bottom) = (at.digits(1..=1)?, below.digits(1..=1)?);
            let is_alone = ![at.back(), below.next()].iter().any(|it| it.joins(&["/", ".", ","]));
            (is_alone && top < bottom && [2, 4, 8].contains(&bottom)).then_some(())?;
            (1000 * top / bottom, below.next())
        }
    };
    let before = at.back();
    let is_beside = !matches!(at.gap(), Gap::Wide | Gap::Line)
        && !before.back().joins(&[".", ",", ":", "/", "-"]);
    let whole = before.digits(1..=3).filter(|_| is_beside);
    let value = i32::from(whole.unwrap_or(0)) * 1000 + i32::from(thousandths);
    Some((
        Decimal::new(value.try_into().ok()?, -3)?,
        if whole.is_some() { before } else { at },
        end,
    ))
}

/// The end of digits that only mean something together: a phone number, or a date such as `12/25`.
fn compound(first: Cursor<'_>) -> Option<Cursor<'_>> {
    let (mut end, mut parts) = (first.next(), 1);
    while end.joins(&["-", "/"]) {
        (end, parts) = (end.next().next(), parts + 1);
    }
    let has_decimals = || first.back().joins(&[".", ","]) || end.joins(&[".", ","]);
    let is_score = || matches!(end.back().text(), "5" | "10" | "100");
    let is_date = parts == 2 && first.next().text() == "/" && !is_score() && !has_decimals();
    (parts > 2 || is_date).then_some(end)
}
