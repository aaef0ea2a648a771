//! Integers, which are never rounded, and floats.

use std::borrow::Cow;

use serde_json::Number;

use super::Reader;
use super::cursor::{Cursor, Mark};
use crate::RepairKind;
use crate::shape::{Integer, Interval, Kinds, Range, Rules};

/// The digits of `u128::MAX`.
const MAX_DIGITS: i64 = 39;

impl<'a> Reader<'a> {
    /// Reads an integer of this type. A `u128` past `i128::MAX` comes back wrapped, for an `as` cast.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn integer(&mut self, of: &Integer, rules: &Rules) -> Option<i128> {
        let start = self.cursor.start();
        match self.cursor.small_integer() {
            Some(value) if of.holds(value.into(), rules) => Some(value.into()),
            _ => self.unusual_integer(start, of, rules),
        }
    }

    #[cold]
    fn unusual_integer(&mut self, start: Mark, of: &Integer, rules: &Rules) -> Option<i128> {
        self.cursor.seek(start);
        let text = self.number_text(rules.coerce || self.in_key);
        if text.as_deref().is_some_and(may_be_thousands) {
            return self.reject(start, "an integer in plain digits, with no point or separator");
        }
        // An integer key has one spelling, as the schema says.
        let fits_key =
            |digits: &String| !self.in_key || self.cursor.since(start).trim_matches('"') == digits;
        let digits = text.as_deref().and_then(whole_digits).filter(fits_key);
        let Some(value) = digits.and_then(|digits| of.parse(&digits, rules)) else {
            return self.reject(start, of.expected(rules));
        };
        if text?.contains(['.', 'e', 'E']) {
            self.repaired(start.offset, RepairKind::WholeNumber);
        }
        Some(value)
    }

    /// Reads a float, which `round` rounds to its type.
    #[inline]
    pub(crate) fn float<F>(&mut self, rules: &Rules, round: impl Fn(f64) -> F) -> Option<F>
    where
        F: Copy + Into<f64> + std::fmt::Display,
    {
        let start = self.cursor.start();
        let written = self.cursor.float().or_else(|| self.number_text(rules.coerce)?.parse().ok());
        let value = written.map(&round);
        let bounds =
            rules.range.as_ref().unwrap_or(&Range::ANY).floats(|bound| round(bound).into());
        match value {
            Some(value) if !value.into().is_finite() => {
                self.reject(start, "a number small enough to store")
            }
            Some(value) if bounds.contains(value.into()) => {
                self.respelled(start.offset, || value.to_string());
                Some(value)
            }
            _ => {
                let shown = Interval {
                    min: bounds.min.map(&round),
                    max: bounds.max.map(&round),
                    exclusive: bounds.exclusive,
                };
                self.reject(start, format_args!("a number{shown}"))
            }
        }
    }

    /// Reads a number for a `Value`. Rounding never changes an integer, nor makes one of a fraction.
    pub(crate) fn json_number(&mut self) -> Option<Number> {
        let start = self.cursor.start();
        let text = self.number_text(false)?;
        let integer = |digits: &str| digits.parse().ok().and_then(Number::from_i128);
        let is_float = text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
        let float = if is_float { Some(text.parse::<f64>().ok()?) } else { None };
        self.saw_whole_float |= float.is_some_and(|float| float.fract() == 0.0);
        let number = match float {
            None => integer(&text),
            Some(float) if float.fract() != 0.0 => Number::from_f64(float),
            Some(float) => match whole_digits(&text).as_deref().and_then(integer) {
                Some(exact) if exact.as_i128() != Some(float as i128) => {
                    self.repaired(start.offset, RepairKind::WholeNumber);
                    Some(exact)
                }
                Some(_) => Number::from_f64(float),
                None => Number::from_f64(float)
                    .filter(|_| whole_digits(&text) == whole_digits(&format!("{float:e}"))),
            },
        };
        number.or_else(|| self.reject(start, "a number with few enough digits to store exactly"))
    }

    /// Passes the next value, and returns its text if it is a number.
    #[cold]
    pub(crate) fn number_text(&mut self, allow_quotes: bool) -> Option<Cow<'a, str>> {
        let start = self.cursor.start();
        match Kinds::starting(self.cursor.peek()) {
            Kinds::NUMBER => self.cursor.number().map(Cow::Borrowed),
            Kinds::STRING if allow_quotes => {
                let text = self.cursor.string()?;
                let mut inner = Cursor::new(&text, 0, 0);
                let number = inner.number()?;
                inner.finish();
                self.respelled(start.offset, || number.to_owned());
                (!inner.broken).then(|| number.to_owned().into())
            }
            _ => {
                self.cursor.skip();
                None
            }
        }
    }
}

impl Integer {
    #[inline]
    fn holds(&self, value: i128, rules: &Rules) -> bool {
        let in_range = |range: &Range| {
            let (min, max) = range.integers();
            min <= value && value <= max
        };
        self.spans(value)
            && !(self.nonzero && value == 0)
            && rules.range.as_ref().is_none_or(in_range)
    }

    fn parse(&self, digits: &str, rules: &Rules) -> Option<i128> {
        if let Ok(value) = digits.parse() {
            return self.holds(value, rules).then_some(value);
        }
        let value = digits.parse::<u128>().ok()?;
        let unbounded = rules.range.is_none_or(|range| range.max.is_none());
        (unbounded && value <= self.max).then_some(value.cast_signed())
    }

    fn expected(&self, rules: &Rules) -> String {
        let (min, max) = self.bounds(rules);
        let max = max.map_or_else(|| self.max.to_string(), |max| max.to_string());
        format!(
            "an integer from {min} to {max}{}",
            if self.nonzero && min <= 0 { " other than 0" } else { "" }
        )
    }
}

/// Whether this JSON number is like `48.000`, which much of the world reads as 48000.
pub(super) fn may_be_thousands(number: &str) -> bool {
    let whole = number.trim_start_matches('-').strip_suffix(".000");
    whole.is_some_and(|whole| whole.len() <= 3 && whole != "0")
}

/// A JSON number as a sign and plain digits, if it is whole and not far too large for any type.
pub(super) fn whole_digits(number: &str) -> Option<String> {
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_matches('0');
    if significant.is_empty() {
        return Some("0".into());
    }
    let trailing_zeros = digits.len() - digits.trim_end_matches('0').len();
    let zeros =
        i64::from(exponent.parse::<i32>().ok()?) + trailing_zeros as i64 - fraction.len() as i64;
    (0..MAX_DIGITS)
        .contains(&zeros)
        .then(|| format!("{sign}{significant}{}", "0".repeat(zeros as usize)))
}
