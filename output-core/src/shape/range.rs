//! The bounds of a `range` rule.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt;

use super::Shape;

/// The bounds of a `range` rule.
pub type Range = Interval<Limit>;

/// Bounds of one type. Displays as the rest of "expected a number".
#[derive(Clone, Copy, Debug)]
pub struct Interval<T> {
    /// The least.
    pub min: Option<T>,
    /// The greatest.
    pub max: Option<T>,
    /// `max` itself is out of range.
    pub exclusive: bool,
}

/// One bound, cast both ways because `const` code can't be generic over numbers.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// For integers.
    pub int: i128,
    /// For floats.
    pub float: f64,
    /// The bound itself, if it is no primitive.
    pub value: Option<&'static dyn Ordered>,
}

/// A date, a time or a decimal. Its `Debug` form is the one that the model writes.
pub trait Ordered: Any + fmt::Debug + Sync {
    /// `None` for a bound of another type.
    fn compare(&self, limit: &Limit) -> Option<Ordering>;
}

impl Limit {
    /// A primitive number.
    pub const fn new(int: i128, float: f64) -> Self {
        Self { int, float, value: None }
    }

    const fn is_whole(limit: Option<Self>) -> bool {
        if let Some(limit) = limit { limit.int as f64 == limit.float } else { true }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Some(value) => write!(f, "{value:?}"),
            None if Self::is_whole(Some(*self)) => self.int.fmt(f),
            None => self.float.fmt(f),
        }
    }
}

impl Range {
    pub(crate) const ANY: Self = Self { min: None, max: None, exclusive: false };
    pub(crate) const EMPTY: &str = "this `range` is empty: put the smaller bound first";

    /// The least and the greatest integer in range.
    #[inline]
    pub(crate) const fn integers(&self) -> (i128, i128) {
        let min = if let Some(min) = self.min { min.int } else { i128::MIN };
        let max = if let Some(max) = self.max {
            max.int.saturating_sub(self.exclusive as i128)
        } else {
            i128::MAX
        };
        (min, max)
    }

    /// The bounds as a float type holds them, where `round` rounds to that type.
    #[inline]
    pub(crate) fn floats(&self, round: impl Fn(f64) -> f64) -> Interval<f64> {
        let bound = |limit: Option<Limit>| limit.map(|limit| round(limit.float));
        Interval { min: bound(self.min), max: bound(self.max), exclusive: self.exclusive }
    }

    pub(crate) fn admits(&self, value: &dyn Ordered) -> bool {
        self.holds(|limit| value.compare(limit))
    }

    /// The range of a date or a time, as the rest of "it must be".
    pub(crate) fn period(&self) -> String {
        let min = self.min.map(|min| format!("no earlier than {min}"));
        let before = if self.exclusive { "before" } else { "no later than" };
        let max = self.max.map(|max| format!("{before} {max}"));
        Vec::from_iter(min.into_iter().chain(max)).join(" and ")
    }

    /// What is wrong with this range on a value of this shape, as far as `const` code can tell.
    pub(crate) const fn defect(&self, shape: &Shape) -> Option<&'static str> {
        match shape {
            Shape::Integer(own) => {
                let (min, max) = self.integers();
                if !Limit::is_whole(self.min) || !Limit::is_whole(self.max) {
                    Some("an integer's `range` needs whole bounds that fit in an `i128`")
                } else if min > max {
                    Some(Self::EMPTY)
                } else if (self.min.is_some() && !own.spans(min))
                    || (self.max.is_some() && !own.spans(max))
                {
                    Some(
                        "this `range` goes outside the integer type's own: narrow it, or use a wider type",
                    )
                } else {
                    None
                }
            }
            Shape::F32 | Shape::F64 => {
                let min = if let Some(min) = self.min { min.float } else { f64::NEG_INFINITY };
                let max = if let Some(max) = self.max { max.float } else { f64::INFINITY };
                if min < max || (min == max && !self.exclusive) { None } else { Some(Self::EMPTY) }
            }
            _ => match (self.min, self.max) {
                (Some(Limit { value: None, .. }), _) | (_, Some(Limit { value: None, .. })) => {
                    Some(
                        "a date or a time is not bounded by a number: give a const of its own type",
                    )
                }
                _ => None,
            },
        }
    }
}

impl<T> Interval<T> {
    /// Whether a value is in range, given how it compares with a bound.
    #[inline]
    fn holds(&self, compare: impl Fn(&T) -> Option<Ordering>) -> bool {
        let is_below = |order: Ordering| order.is_lt() || (order.is_eq() && !self.exclusive);
        self.min.as_ref().is_none_or(|min| compare(min).is_some_and(Ordering::is_ge))
            && self.max.as_ref().is_none_or(|max| compare(max).is_some_and(is_below))
    }
}

impl Interval<f64> {
    #[inline]
    pub(crate) fn contains(&self, value: f64) -> bool {
        self.holds(|bound| value.partial_cmp(bound))
    }
}

impl<T: fmt::Display> fmt::Display for Interval<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.min, &self.max, self.exclusive) {
            (Some(min), Some(max), false) => write!(f, " from {min} to {max}"),
            (Some(min), Some(max), true) => write!(f, " of at least {min} and below {max}"),
            (Some(min), None, _) => write!(f, " of at least {min}"),
            (None, Some(max), false) => write!(f, " of at most {max}"),
            (None, Some(max), true) => write!(f, " below {max}"),
            (None, None, _) => Ok(()),
        }
    }
}
