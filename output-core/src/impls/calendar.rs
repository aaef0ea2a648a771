//! The dates and times of chrono and jiff.

use std::any::Any;
use std::cmp::Ordering;
use std::marker::PhantomData;

use super::fits::{BoundOf, HasRange, Ranged};
use super::text::text;
use crate::Output;
use crate::shape::{Limit, Ordered, Pattern, Rules, Shape, written};

/// The caster of every date and time.
pub struct Moment;

impl Moment {
    pub const fn cast(self, bound: &'static dyn Ordered) -> (f64, Option<&'static dyn Ordered>) {
        (f64::NAN, Some(bound))
    }
}

macro_rules! calendar {
    ($type:ty, $shape:expr, $expected:expr, $pattern:expr) => {
        text!($type, $shape, $expected, $pattern, |value| Some(value));

        #[diagnostic::do_not_recommend]
        impl HasRange for $type {
            type Value = Self;
            const RANGE: Ranged<Self> = Ranged(Self::SHAPE, PhantomData);
        }

        #[diagnostic::do_not_recommend]
        impl BoundOf<Self> for $type {
            type Caster = Moment;
            const CASTER: Moment = Moment;
        }

        impl Ordered for $type {
            fn compare(&self, limit: &Limit) -> Option<Ordering> {
                Some(self.cmp((limit.value? as &dyn Any).downcast_ref()?))
            }
        }
    };
}

static TIME: Pattern = Pattern::new(written::TIME_PATTERN);
static DATE_TIME: Pattern = Pattern::new(written::DATE_TIME_PATTERN);

macro_rules! calendars {
    ($date:ty, $time:ty, $date_time:ty, [$($instant:ty),*], seconds $seconds:literal) => {
        calendar!($date, Shape::Formatted("date"), ["a date", written::DATE], r"^\d{4}-\d\d-\d\d$");
        calendar!(
            $time,
            Shape::Ruled(&Shape::String, &Rules { pattern: Some(|| &TIME), ..Rules::NONE }),
            ["a time", written::TIME],
            concat!(r"^\d\d:\d\d:", $seconds, r"(\.\d+)?$")
        );
        calendar!(
            $date_time,
            Shape::Ruled(&Shape::String, &Rules { pattern: Some(|| &DATE_TIME), ..Rules::NONE }),
            ["a date and time", written::DATE_TIME],
            concat!(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:", $seconds, r"(\.\d+)?$")
        );
        $(calendar!(
            $instant,
            Shape::Formatted("date-time"),
            ["a date and time", written::INSTANT],
            concat!(r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d(:", $seconds, r")?[^:\d]")
        );)*
    };
}

#[cfg(feature = "chrono")]
calendars!(
    chrono::NaiveDate,
    chrono::NaiveTime,
    chrono::NaiveDateTime,
    [chrono::DateTime<chrono::Utc>, chrono::DateTime<chrono::FixedOffset>],
    seconds r"\d\d"
);
// jiff would read a leap second as the second before it.
#[cfg(feature = "jiff")]
calendars!(jiff::civil::Date, jiff::civil::Time, jiff::civil::DateTime, [jiff::Timestamp], seconds r"[0-5]\d");
