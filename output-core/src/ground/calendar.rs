//! Every date and time that a text holds, and the moments that they make together.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::dates::{self, Days, Written};
use super::index::{Index, Reading};
use super::times::{self, Clock};
use super::tokens::Tokens;
use super::{Found, numerals};

/// How many tokens may stand between a date and its time, as ", Time:" does.
const MOST_BETWEEN: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    Local(DateTime),
    Instant(Timestamp),
}

pub struct Calendar {
    dates: Index<Date>,
    times: Index<Time>,
    moments: Index<Moment>,
    /// For each token, whether it is part of a date or a time.
    pub taken: Vec<bool>,
}

enum Part<'a> {
    Date(Written<'a>),
    Time(Clock<'a>),
}

impl Calendar {
    pub fn new(tokens: &Tokens) -> Self {
        let (parts, taken) = scan(tokens);
        let orders = Orders::new(tokens, &parts, &taken);
        let (mut dates, mut times, mut moments) = (Vec::new(), Vec::new(), Vec::new());
        let mut unpaired: Option<&(Part<'_>, Range<usize>)> = None;
        for entry @ (part, run) in &parts {
            let bytes = tokens.bytes(run.clone());
            let readings = |value, ambiguous| Reading { value, ambiguous, bytes: bytes.clone() };
            match part {
                Part::Date(date) => {
                    dates.extend(orders.days(date).map(|(day, two)| readings(day, two)))
                }
                Part::Time(clock) => times.extend(hours(clock).map(|(value, ambiguous)| Reading {
                    value,
                    ambiguous,
                    bytes: bytes.clone(),
                })),
            }
            let before =
                unpaired.replace(entry).filter(|(_, it)| run.start - it.end <= MOST_BETWEEN);
            let Some((earlier, earlier_run)) = before else { continue };
            let ((Part::Date(date), Part::Time(clock)) | (Part::Time(clock), Part::Date(date))) =
                (earlier, part)
            else {
                continue;
            };
            unpaired = None;
            let bytes = tokens.bytes(earlier_run.start..run.end);
            for (day, two_days) in orders.days(date) {
                for (time, two_times) in hours(clock) {
                    let (local, ambiguous) = (day.to_datetime(time), two_days || two_times);
                    let instant = clock.offset.unwrap_or(Offset::UTC).to_timestamp(local);
                    let values =
                        instant.map(Moment::Instant).into_iter().chain([Moment::Local(local)]);
                    moments.extend(values.map(|value| Reading {
                        value,
                        ambiguous,
                        bytes: bytes.clone(),
                    }));
                }
            }
        }
        Self {
            dates: Index::new(dates),
            times: Index::new(times),
            moments: Index::new(moments),
            taken,
        }
    }

    pub fn find_date(&self, text: &str, near: usize) -> Option<Found> {
        after_form(text, "0000-00-00")?
            .is_empty()
            .then(|| self.dates.find(text.parse().ok()?, near))?
    }

    pub fn find_time(&self, text: &str, near: usize) -> Option<Found> {
        after_clock(text)?.is_empty().then(|| self.times.find(text.parse().ok()?, near))?
    }

    pub fn find_moment(&self, text: &str, near: usize) -> Option<Found> {
        let moment = match after_clock(after_form(text, "0000-00-00")?.get(1..)?)? {
            "" => Moment::Local(text.parse().ok()?),
            _ => Moment::Instant(text.parse().ok()?),
        };
        self.moments.find(moment, near)
    }
}

/// What follows `form`, in which a zero stands for any digit. jiff alone would take other forms too.
fn after_form<'a>(text: &'a str, form: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(form.len())?;
    let shape = head.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shape.eq(form.bytes()).then_some(rest)
}

fn after_clock(text: &str) -> Option<&str> {
    let seconds = after_form(text, "00:00")?;
    Some(seconds.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':' || c == '.'))
}

/// The dates and times in order, each with its tokens, and which tokens can be no number.
fn scan(tokens: &Tokens) -> (Vec<(Part<'_>, Range<usize>)>, Vec<bool>) {
    let (mut parts, mut taken) = (Vec::new(), vec![false; tokens.len()]);
    let mut at = tokens.at(0);
    while at.index < tokens.len() {
        let date = || dates::read(at).map(|(date, end)| (end, Part::Date(date)));
        let time = || times::read(at).map(|clock| (clock.end, Part::Time(clock)));
        // Digits with only more digits after them are no date or time.
        let may_start = at.is_word() || (at.is_digits() && !at.next().is_digits());
        let Some((end, part)) = may_start.then(|| date().or_else(time)).flatten() else {
            at = at.next();
            continue;
        };
        let may_be_number = matches!(&part, Part::Time(clock) if clock.may_be_number);
        taken[at.index..end.index].fill(!may_be_number);
        // The last word of "on 4 May 2500 guests came" is more likely a count than a year.
        let last = end.back();
        if !last.is_tight() && last.digits(4..=4).is_some_and(|it| !(1900..2100).contains(&it)) {
            taken[last.index] = false;
        }
        parts.push((part, at.index..end.index));
        at = end;
    }
    (parts, taken)
}

/// The times that a clock may mean, each with whether it is a guess.
fn hours(clock: &Clock<'_>) -> impl Iterator<Item = (Time, bool)> {
    [(clock.time, false)].into_iter().chain(clock.later.map(|time| (time, true)))
}

/// The separators with which the text is known to write the day first, and the month first.
#[derive(Default)]
struct Orders<'a> {
    day_first: foldhash::HashSet<&'a str>,
    month_first: foldhash::HashSet<&'a str>,
}

impl<'a> Orders<'a> {
    fn new(tokens: &Tokens, parts: &[(Part<'a>, Range<usize>)], taken: &[bool]) -> Self {
        let (mut orders, mut has_dots) = (Self::default(), false);
        for (part, run) in parts {
            let Part::Date(Written::Numeric { separator, day_first, month_first }) = part else {
                continue;
            };
            has_dots |= *separator == ".";
            // "1.13.20" may be a version.
            if *separator == "." && tokens.bytes(run.clone()).len() < "00.00.00".len() {
                continue;
            }
            orders.day_first.extend(month_first.is_empty().then_some(separator));
            orders.month_first.extend(day_first.is_empty().then_some(separator));
        }
        // No country that writes a decimal comma puts the month first.
        if has_dots && numerals::decimal_mark(tokens, |at| !taken[at.index]) == Some(",") {
            orders.day_first.insert(".");
        }
        orders
    }

    /// The days that a date may mean, each with whether it is a guess.
    fn days(&self, date: &Written<'_>) -> impl Iterator<Item = (Date, bool)> + use<> {
        let (days, ambiguous): (Days, _) = match date {
            Written::Plain(days) => (days.clone(), false),
            Written::Numeric { separator, day_first, month_first } => {
                let is_clear = day_first.is_empty() || month_first.is_empty();
                match (self.day_first.contains(separator), self.month_first.contains(separator)) {
                    (true, false) if !is_clear => (day_first.clone(), false),
                    (false, true) if !is_clear => (month_first.clone(), false),
                    _ => (day_first.iter().chain(month_first).copied().collect(), !is_clear),
                }
            }
        };
        days.into_iter().map(move |day| (day, ambiguous))
    }
}
