//! Money and other exact decimals. The model writes a number, whose digits are kept as they are.

use std::cmp::Ordering;
use std::marker::PhantomData;

use rust_decimal::Decimal;

use super::fits::{BoundOf, HasRange, Number, Primitive, Ranged};
use crate::defaults::{Checked, passed};
use crate::shape::{Limit, Ordered, Range, Rules, Shape};
use crate::{Output, Plain, Reader, Whole};

impl Output for Decimal {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = &Shape::F64;

    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self> {
        let (start, range) = (reader.start(), rules.range.unwrap_or(Range::ANY));
        // The digits may be in quotes, as serde writes them.
        let number = match reader.number_text(true).map(|digits| exact(&digits)) {
            Some(Some(number)) if range.admits(&number) => Ok(number),
            Some(None) => Err("expected a number of at most 28 digits".into()),
            _ => Err(format!("expected a number{range}")),
        };
        reader.converted(start, number)
    }

    fn check_default(value: &Self, rules: &Rules) -> Checked {
        passed(value).filter(|_| rules.range.is_none_or(|range| range.admits(value)))
    }
}

/// `Decimal`'s own reading of an exponent would round.
fn exact(number: &str) -> Option<Decimal> {
    let mantissa = number.split(['e', 'E']).next()?;
    let plain = Decimal::from_str_exact(mantissa).ok()?;
    if mantissa == number { Some(plain) } else { Decimal::from_scientific(number).ok() }
}

impl Ordered for Decimal {
    fn compare(&self, limit: &Limit) -> Option<Ordering> {
        match exact(&limit.to_string()) {
            Some(bound) => Some(self.cmp(&bound)),
            // A bound such as 1e30 is no `Decimal`.
            None => f64::try_from(*self).ok()?.partial_cmp(&limit.float),
        }
    }
}

#[diagnostic::do_not_recommend]
impl HasRange for Decimal {
    type Value = Self;
    const RANGE: Ranged<Self> = Ranged(Self::SHAPE, PhantomData);
}

#[diagnostic::do_not_recommend]
impl<B: Number> BoundOf<Decimal> for B {
    type Caster = Primitive;
    const CASTER: Primitive = Primitive;
}

#[diagnostic::do_not_recommend]
impl BoundOf<Self> for Decimal {
    type Caster = Exact;
    const CASTER: Exact = Exact;
}

/// The caster of a `Decimal`. The float is for the schema.
pub struct Exact;

impl Exact {
    pub const fn cast(self, bound: &'static Decimal) -> (f64, Option<&'static dyn Ordered>) {
        (bound.mantissa() as f64 / 10_i128.pow(bound.scale()) as f64, Some(bound))
    }
}
