//! The values of `len` and `range`.

use darling::{Error, Result};
use syn::{Expr, ExprLit, ExprUnary, Lit, Meta, RangeLimits, UnOp};

use super::ungrouped;
use super::values::Value;

pub struct Bounds {
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub exclusive: bool,
}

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
    fn float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    fn read(expr: &Expr) -> Result<Option<Self>> {
        let (sign, unsigned) = match ungrouped(expr) {
            Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => ("-", ungrouped(expr)),
            Expr::Paren(inner) => return Self::read(&inner.expr),
            other => ("", other),
        };
        let Expr::Lit(ExprLit { lit, .. }) = unsigned else { return Ok(None) };
        let literal = match lit {
            Lit::Int(int) => [sign, int.base10_digits()].concat().parse().ok().map(Self::Int),
            Lit::Float(real) => [sign, real.base10_digits()].concat().parse().ok().map(Self::Float),
            _ => return Err(Error::custom("a bound is a number or a const, without quotes")),
        };
        let too_large = "this bound is too large: leave that end of the range open";
        let finite = literal.filter(|literal| literal.float().is_finite());
        finite.map(Some).ok_or_else(|| Error::custom(too_large))
    }
}

impl Bounds {
    fn new(min: Option<&Expr>, max: Option<&Expr>, exclusive: bool) -> Result<Self> {
        let bound =
            |expr: &Expr| Literal::read(expr).map(|literal| Bound { expr: expr.clone(), literal });
        let (min, max) = (min.map(bound).transpose()?, max.map(bound).transpose()?);
        let literal = |bound: &Option<Bound>| bound.as_ref()?.literal;
        let order = match (literal(&min), literal(&max)) {
            (Some(Literal::Int(min)), Some(Literal::Int(max))) => Some(min.cmp(&max)),
            (Some(min), Some(max)) => min.float().partial_cmp(&max.float()),
            _ => None,
        };
        Err(Error::custom(match order {
            _ if min.is_none() && max.is_none() => {
                "this range has no bounds: give one, or remove the rule"
            }
            Some(order) if order.is_gt() => "this range is reversed: put the smaller bound first",
            Some(order) if order.is_eq() && exclusive => {
                "this range is empty: use `..=` to include its end"
            }
            _ => return Ok(Self { min, max, exclusive }),
        }))
    }
}

impl Value for Bounds {
    fn read(meta: &Meta) -> Result<Self> {
        let Ok(Expr::Range(range)) = Expr::read(meta) else {
            return Err(Error::custom(
                "`range` takes a range: `range = 0..=100`, `range = 1..` or `range = ..1.5`",
            ));
        };
        let exclusive = range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_));
        Self::new(range.start.as_deref(), range.end.as_deref(), exclusive)
    }
}

pub struct Len(pub Bounds);

impl Value for Len {
    fn read(meta: &Meta) -> Result<Self> {
        let usage = "`len` takes a count or a range: `len = 4`, `len = 1..=9` or `len = 1..`";
        let bounds = match Expr::read(meta).map_err(|_| Error::custom(usage))? {
            Expr::Range(_) => Bounds::read(meta)?,
            exact => Bounds::new(Some(&exact), Some(&exact), false)?,
        };
        let is_count = |bound: &Bound| matches!(bound.literal, None | Some(Literal::Int(0..)));
        match bounds.min.iter().chain(&bounds.max).all(is_count) {
            true => Ok(Self(bounds)),
            false => Err(Error::custom("a length is a whole number, 0 or more")),
        }
    }
}
