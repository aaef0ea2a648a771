use std::borrow::Cow;
use std::ffi::OsStr;
use std::marker::PhantomData;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use super::{Coerces, HasLen, HasRange, IsString, Number, Ranged};
use crate::defaults::{Checked, passed};
use crate::partial::Text;
use crate::shape::{Integer, Len, Limit, Rules, Shape};
use crate::{Output, Plain, Reader, Whole};

/// Implements `Output` from a shape, the reading of a value, and the check of a default.
macro_rules! scalar {
    ($type:ty, $growth:ty, $shape:expr, |$reader:ident, $rules:ident| $read:expr, |$value:ident| $check:expr) => {
        impl Output for $type {
            type Kind = Plain;
            type Growth = $growth;
            const SHAPE: &'static Shape = &$shape;

            fn read($reader: &mut Reader<'_>, $rules: &Rules) -> Option<Self> {
                $read
            }

            fn check_default($value: &Self, $rules: &Rules) -> Checked {
                $check
            }
        }
    };
}

macro_rules! ranged {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Coerces for $type {}
        #[diagnostic::do_not_recommend]
        impl HasRange for $type {
            type Value = f64;
            const RANGE: Ranged<f64> = Ranged(Self::SHAPE, PhantomData);
        }
    )*};
}

macro_rules! primitive {
    ($type:ty) => {
        impl Number for $type {
            fn limit(self) -> Limit {
                Limit::new(self as i128, self as f64)
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty),*) => {$(const _: () = {
        const ALL: Integer = Integer { min: <$type>::MIN as i128, max: <$type>::MAX as u128, nonzero: false };
        const NONZERO: Integer = Integer { min: NonZero::<$type>::MIN.get() as i128, nonzero: true, ..ALL };
        scalar!($type, Whole, Shape::Integer(ALL), |reader, rules| Some(reader.integer(&ALL, rules)? as $type), |value| rules.check_integer(*value));
        scalar!(NonZero<$type>, Whole, Shape::Integer(NONZERO), |reader, rules| Self::new(reader.integer(&NONZERO, rules)? as $type), |value| rules.check_integer(value.get()));
        ranged!($type, NonZero<$type>);
        primitive!($type);
    };)*};
}

macro_rules! strings {
    ($($type:ty),*) => {$(
        scalar!($type, Text, Shape::String, |reader, rules| Some(reader.string(rules)?.into_owned().into()), |value| {
            rules.check_text(&OsStr::new(&**value).to_string_lossy())
        });
        #[diagnostic::do_not_recommend]
        impl HasLen for $type {}
        #[diagnostic::do_not_recommend]
        impl IsString for $type {}
        #[diagnostic::do_not_recommend]
        impl Coerces for $type {}
    )*};
}

integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
strings!(String, Box<str>, Rc<str>, Arc<str>, Cow<'_, str>, std::path::PathBuf);

macro_rules! floats {
    ($($type:ty: $shape:expr),*) => {$(
        scalar!($type, Whole, $shape, |reader, rules| reader.float(rules, |value| value as $type), |value| {
            rules.check_float((*value).into(), |bound| (bound as $type).into())
        });
        ranged!($type);
        primitive!($type);
    )*};
}

floats!(f32: Shape::F32, f64: Shape::F64);

scalar!(bool, Whole, Shape::Bool, |reader, _rules| reader.bool(_rules), |value| passed(value));
#[diagnostic::do_not_recommend]
impl Coerces for bool {}

scalar!((), Whole, Shape::Null, |reader, _rules| reader.null(), |value| passed(value));

const ONE_CHAR: Rules = Rules { len: Len::exactly(1), ..Rules::NONE };
scalar!(
    char,
    Whole,
    Shape::Ruled(&Shape::String, &ONE_CHAR),
    |reader, rules| reader.string(&ONE_CHAR.and(rules))?.chars().next(),
    |value| ONE_CHAR.and(rules).check_text(&value.to_string())
);
#[diagnostic::do_not_recommend]
impl IsString for char {}
