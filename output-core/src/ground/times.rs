//! The ways to write a time of day.

use jiff::civil::Time;
use jiff::tz::Offset;

use super::language::Lang;
use super::spelled;
use super::tokens::{Cursor, Gap};

pub struct Clock<'a> {
    pub time: Time,
    /// What "7:30" means if it is in the evening.
    pub later: Option<Time>,
    pub offset: Option<Offset>,
    /// "2h" is a time, or a number of hours.
    pub may_be_number: bool,
    pub end: Cursor<'a>,
}

/// The time that starts at this token.
pub fn read(first: Cursor<'_>) -> Option<Clock<'_>> {
    let (hour, mut end) = match first.text() {
        "noon" | "midday" => return clock(Time::constant(12, 0, 0, 0), first.next()),
        "midnight" => return clock(Time::midnight(), first.next()),
        _ if first.is_word() => {
            matches!(first.next().text(), "am" | "pm" | "a" | "p" | "o" | "in").then_some(())?;
            (spelled::english(first)?.0.parse().ok()?, first.next())
        }
        _ => (first.digits(1..=2).filter(|_| !first.back().joins(&[".", ":"]))?, first.next()),
    };
    let (mut minute, mut second, mut nanos) = (0, 0, 0);
    let (mut is_time, mut is_24_hour) = (end.joins(&[":"]), first.text().starts_with('0'));
    if end.joins(&[":", ".", "h"]) {
        is_24_hour |= end.text() == "h";
        is_time |= end.text() == "h";
        (minute, end) = (end.next().digits(2..=2)?, end.next().next());
        if end.joins(&[":"]) {
            (second, end) = (end.next().digits(2..=2)?, end.next().next());
            if end.joins(&["."]) {
                nanos = format!("{:0<9.9}", end.next().text()).parse().ok()?;
                end = end.next().next();
            }
        }
    } else if let Some(after) = end.take(&["時", "时", "点", "시"]) {
        (is_time, end) = (!matches!(after.text(), "間" | "间" | "간"), after);
        if let Some(after) = end.next().take(&["分", "분"]) {
            (minute, end) = (end.digits(1..=2)?, after);
        } else if let Some(after) = end.take(&["半"]) {
            (minute, end) = (30, after);
        }
    }
    let may_be_number = !is_time && matches!(end.text(), "h" | "heures" | "uur" | "in" | "at");
    if let Some(after) = end.take(&["uhr", "h", "heures", "uur"]) {
        (is_time, is_24_hour, end) = (true, true, after);
    } else if let Some(after) = end.take(&["o"]).and_then(|it| it.skip(&["'"]).take(&["clock"])) {
        (is_time, end) = (true, after);
    }

    let at = |hour: i16| Time::new(hour.try_into().ok()?, minute as i8, second as i8, nanos).ok();
    if let Some((hours, end)) = half_of_day(end).filter(|_| (1..=12).contains(&hour)) {
        return Some(Clock { may_be_number, ..clock(at(hour % 12 + hours)?, end)? });
    }
    let later = (!is_24_hour && (1..12).contains(&hour)).then(|| at(hour + 12)).flatten();
    is_time.then(|| Some(Clock { later, may_be_number, ..clock(at(hour)?, end)? }))?
}

fn clock(time: Time, end: Cursor<'_>) -> Option<Clock<'_>> {
    let (offset, end) = zone(end).map_or((None, end), |(offset, end)| (Some(offset), end));
    Some(Clock { time, later: None, offset, may_be_number: false, end })
}

/// The hours that "p.m." or "in the morning" adds, and the token after it.
fn half_of_day(at: Cursor<'_>) -> Option<(i16, Cursor<'_>)> {
    let dotted = || {
        let m = at.next().take(&["."]).filter(|it| it.text() == "m")?;
        Some(m.next().skip(&["."]))
    };
    match at.text() {
        _ if at.gap() == Gap::Line => None,
        // In German, "4 am Montag" is four on Monday.
        "am" if !at.is_tight() && at.next().gap() == Gap::Space && at.language() == Lang::Deu => {
            None
        }
        "am" => Some((0, at.next())),
        "pm" => Some((12, at.next())),
        "a" => Some((0, dotted()?)),
        "p" => Some((12, dotted()?)),
        "in" => {
            let part = at.next().take(&["the"])?;
            let morning = part.take(&["morning"]).map(|end| (0, end));
            morning.or_else(|| Some((12, part.take(&["afternoon", "evening"])?)))
        }
        _ => None,
    }
}

/// `Z`, `CET`, `+02:00`, `UTC-5`
fn zone(at: Cursor<'_>) -> Option<(Offset, Cursor<'_>)> {
    let named = match at.text() {
        _ if at.gap() == Gap::Line => return None,
        "z" if at.is_tight() => Some(0),
        "utc" | "gmt" => Some(0),
        "cet" | "bst" => Some(1),
        "cest" | "eet" => Some(2),
        "jst" => Some(9),
        "edt" => Some(-4),
        "est" | "cdt" => Some(-5),
        "cst" | "mdt" => Some(-6),
        "mst" | "pdt" => Some(-7),
        "pst" => Some(-8),
        _ => None,
    };
    let sign = if named.is_some() { at.next() } else { at };
    // After "19:00", a dash starts the end of a range. Only a time with seconds takes it as a sign.
    let has_seconds = || at.back().back().back().back().joins(&[":"]);
    let is_signed = sign.next().is_tight()
        && (sign.text() == "+" || (sign.text() == "-" && (named.is_some() || has_seconds())));
    let written = || {
        let digits = sign.next();
        let (hours, minutes, end) = match digits.digits(4..=4) {
            Some(both) => (both / 100, both % 100, digits.next()),
            None if digits.next().joins(&[":"]) => {
                let minutes = digits.next().next();
                (digits.digits(1..=2)?, minutes.digits(2..=2)?, minutes.next())
            }
            None => (digits.digits(1..=2).filter(|_| named.is_some())?, 0, digits.next()),
        };
        let seconds = i32::from(hours * 60 + minutes) * if sign.text() == "-" { -60 } else { 60 };
        (hours <= 14 && !end.joins(&[":"])).then_some((Offset::from_seconds(seconds).ok()?, end))
    };
    is_signed.then(written).flatten().or_else(|| Some((Offset::constant(named?), at.next())))
}
