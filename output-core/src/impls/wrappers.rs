//! Types with the JSON form of the value inside. Rules pass through to it.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use super::{Coerces, HasItems, HasLen, HasRange, IsList, IsString, Part, Ranged};
use crate::defaults::{Checked, passed};
use crate::partial::{Boxed, Nullable};
use crate::shape::{Rules, Shape};
use crate::{Output, Plain, Reader, Whole};

macro_rules! wrapper {
    ($type:ty $(where T: $bound:path)?, $growth:ty, $shape:expr, |$reader:ident, $rules:ident| $read:expr, $inner:expr) => {
        impl<T: Part $(+ $bound)?> Output for $type {
            type Kind = Plain;
            type Growth = $growth;
            const SHAPE: &'static Shape = $shape;

            #[inline]
            fn read($reader: &mut Reader<'_>, $rules: &Rules) -> Option<Self> {
                $read
            }

            fn check_default(value: &Self, rules: &Rules) -> Checked {
                let inner: fn(&Self) -> Option<&T> = $inner;
                inner(value).map_or(passed(()), |inner| T::check_default(inner, rules))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: HasLen $(+ $bound)?> HasLen for $type {}
        #[diagnostic::do_not_recommend]
        impl<T: IsString $(+ $bound)?> IsString for $type {}
        #[diagnostic::do_not_recommend]
        impl<T: IsList $(+ $bound)?> IsList for $type {}
        #[diagnostic::do_not_recommend]
        impl<T: Coerces $(+ $bound)?> Coerces for $type {}
        #[diagnostic::do_not_recommend]
        impl<T: HasItems $(+ $bound)?> HasItems for $type {
            type Item = T::Item;
        }
        #[diagnostic::do_not_recommend]
        impl<T: HasRange $(+ $bound)?> HasRange for $type {
            type Value = T::Value;
            const RANGE: Ranged<T::Value> = T::RANGE;
        }
    };
}

macro_rules! pointer {
    ($type:ty $(where T: $bound:path)?, $new:expr) => {
        wrapper!($type $(where T: $bound)?, Boxed<T>, T::SHAPE, |reader, rules| T::read(reader, rules).map($new), |value| Some(value));
    };
}

wrapper!(
    Option<T>,
    Nullable,
    &Shape::Option(T::SHAPE),
    |reader, rules| reader.option(|reader| T::read(reader, rules)),
    Option::as_ref
);
pointer!(Box<T>, Box::new);
pointer!(Rc<T>, Rc::new);
pointer!(Arc<T>, Arc::new);
pointer!(Cow<'_, T> where T: Clone, Cow::Owned);

impl<T: ?Sized> Output for PhantomData<T> {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = <()>::SHAPE;

    fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
        reader.null().map(|()| Self)
    }
}
