//! The values of `len` and `range`.

use syn::{Expr, Lit, Meta, RangeLimits, Result, UnOp};

use super::{FromMeta, ungrouped};
use crate::errors::error;

pub struct Bounds {
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub exclusive: bool,
}

#[derive(Clone)]
pub struct Bound {
    pub expr: Expr,
    /// Anything but a literal is left for rustc to evaluate.
    pub literal: Option<Literal>,
}

#[derive(Clone, Copy)]
pub enum Literal {
    Int(i128),
    Float(f64),
}

impl Literal {
    pub fn float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    fn read(expr: &Expr, sign: &str) -> Result<Option<Self>> {
        let too_large = || error(expr, "this bound is too large: leave that end of the range open");
        match ungrouped(expr) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) && sign.is_empty() => {
                Self::read(&unary.expr, "-")
            }
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(int) => {
                    format!("{sign}{}", int.base10_digits()).parse().ok().map(Self::Int)
                }
                Lit::Float(float) => format!("{sign}{}", float.base10_digits())
                    .parse()
                    .ok()
                    .filter(|f: &f64| f.is_finite())
                    .map(Self::Float),
                _ => return Err(error(expr, "a bound is a number or a const, without quotes")),
            }
            .map(Some)
            .ok_or_else(too_large),
            _ => Ok(None),
        }
    }
}

impl Bound {
    fn new(expr: &Expr) -> Result<Self> {
        Ok(Self { expr: expr.clone(), literal: Literal::read(expr, "")? })
    }
}

impl Bounds {
    pub fn ends(&self) -> impl Iterator<Item = &Bound> {
        self.min.iter().chain(&self.max)
    }

    fn new(range: &syn::ExprRange) -> Result<Self> {
        let min = range.start.as_deref().map(Bound::new).transpose()?;
        let max = range.end.as_deref().map(Bound::new).transpose()?;
        if min.is_none() && max.is_none() {
            return Err(error(range, "this range has no bounds: give one, or remove the rule"));
        }
        let exclusive = max.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_));
        let literal = |bound: &Option<Bound>| bound.as_ref()?.literal;
        let order = match (literal(&min), literal(&max)) {
            (Some(Literal::Int(min)), Some(Literal::Int(max))) => Some(min.cmp(&max)),
            (Some(min), Some(max)) => min.float().partial_cmp(&max.float()),
            _ => None,
        };
        match order {
            Some(order) if order.is_gt() => {
                Err(error(range, "this range is reversed: put the smaller bound first"))
            }
            Some(order) if order.is_eq() && exclusive => {
                Err(error(range, "this range is empty: use `..=` to include its end"))
            }
            _ => Ok(Self { min, max, exclusive }),
        }
    }
}

impl FromMeta for Bounds {
    fn from_meta(meta: &Meta) -> Result<Self> {
        const USAGE: &str =
            "`range` takes a range: `range = 0..=100`, `range = 1..` or `range = ..1.5`";
        match Expr::from_meta(meta).map_err(|_| error(meta, USAGE))? {
            Expr::Range(range) => Self::new(&range),
            other => Err(error(other, USAGE)),
        }
    }
}

pub struct Len(pub Bounds);

impl FromMeta for Len {
    fn from_meta(meta: &Meta) -> Result<Self> {
        const USAGE: &str =
            "`len` takes a count or a range: `len = 4`, `len = 1..=9` or `len = 1..`";
        let bounds = match Expr::from_meta(meta).map_err(|_| error(meta, USAGE))? {
            Expr::Range(range) => Bounds::new(&range)?,
            exact => {
                let bound = Some(Bound::new(&exact)?);
                Bounds { min: bound.clone(), max: bound, exclusive: false }
            }
        };
        if let Some(bad) =
            bounds.ends().find(|bound| !matches!(bound.literal, None | Some(Literal::Int(0..))))
        {
            return Err(error(&bad.expr, "a length is a whole number, 0 or more"));
        }
        Ok(Self(bounds))
    }
}
