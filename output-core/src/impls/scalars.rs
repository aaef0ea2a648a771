use std::borrow::Cow;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use super::{Coerces, HasLen, HasRange, IsString, Number};
use crate::partial::Text;
use crate::shape::{Integer, Len, Limit, Rules, Shape};
use crate::{Output, Plain, Reader, Whole};

/// Implements `Output` from a shape and a reading expression.
macro_rules! scalar {
    ($type:ty, $shape:expr, |$reader:ident, $rules:pat_param| $read:expr) => {
        scalar!($type, Whole, $shape, |$reader, $rules| $read);
    };
    ($type:ty, $growth:ty, $shape:expr, |$reader:ident, $rules:pat_param| $read:expr) => {
        impl Output for $type {
            type Kind = Plain;
            type Growth = $growth;
            const SHAPE: &'static Shape = &$shape;

            fn read($reader: &mut Reader<'_>, $rules: &Rules) -> Option<Self> {
                $read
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
            const NUMBER: &'static Shape = Self::SHAPE;
        }
    )*};
}

macro_rules! primitive {
    ($type:ty) => {
        impl Number for $type {
            fn limit(self) -> Limit {
                Limit { int: self as i128, float: self as f64 }
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty),*) => {$(const _: () = {
        const ALL: Integer = Integer { min: <$type>::MIN as i128, max: <$type>::MAX as u128, nonzero: false };
        const NONZERO: Integer = Integer { min: NonZero::<$type>::MIN.get() as i128, nonzero: true, ..ALL };
        scalar!($type, Shape::Integer(ALL), |reader, rules| Some(reader.integer(&ALL, rules)? as $type));
        scalar!(NonZero<$type>, Shape::Integer(NONZERO), |reader, rules| Self::new(reader.integer(&NONZERO, rules)? as $type));
        ranged!($type, NonZero<$type>);
        primitive!($type);
    };)*};
}

macro_rules! strings {
    ($($type:ty),*) => {$(
        scalar!($type, Text, Shape::String, |reader, rules| Some(reader.string(rules)?.into_owned().into()));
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

scalar!(f32, Shape::F32, |reader, rules| reader.float(rules, |value| value as f32));
scalar!(f64, Shape::F64, |reader, rules| reader.float(rules, |value| value));
ranged!(f32, f64);
primitive!(f32);
primitive!(f64);

scalar!(bool, Shape::Bool, |reader, rules| reader.bool(rules));
#[diagnostic::do_not_recommend]
impl Coerces for bool {}

scalar!((), Shape::Null, |reader, _| reader.null());

const ONE_CHAR: Rules = Rules { len: Len::exactly(1), ..Rules::NONE };
scalar!(char, Shape::Ruled(&Shape::String, &ONE_CHAR), |reader, rules| reader
    .string(&ONE_CHAR.and(rules))?
    .chars()
    .next());
#[diagnostic::do_not_recommend]
impl IsString for char {}
