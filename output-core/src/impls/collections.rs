use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

use super::{HasItems, HasLen, IsList, Part};
use crate::defaults::{Checked, all_passed};
use crate::partial::Items;
use crate::shape::{Field, Len, Rules, Shape};
use crate::{Output, Plain, Reader, Whole};

const UNIQUE: Rules = Rules { unique: true, ..Rules::NONE };

macro_rules! collection {
    ([$($generics:tt)*] $type:ty $(where $key:ident)?, $growth:ty, $shape:expr, |$reader:ident, $rules:ident| $read:expr, |$item:pat_param| $check:expr) => {
        impl<$($generics)*> Output for $type where T: Part, $($key: Part)? {
            type Kind = Plain;
            type Growth = $growth;
            const SHAPE: &'static Shape = &$shape;

            fn read($reader: &mut Reader<'_>, $rules: &Rules) -> Option<Self> {
                $read
            }

            fn check_default(value: &Self, $rules: &Rules) -> Checked {
                $rules.check_items(value.iter().map(|$item| $check))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> HasLen for $type {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> HasItems for $type {
            type Item = T;
        }
    };
}

macro_rules! list {
    ([$($generics:tt)*] $type:ty) => {
        collection!([$($generics)*] $type, Items<T>, Shape::List(T::SHAPE), |reader, rules| read_vec(reader, rules).map(Self::from), |item| T::check_default(item, rules.items()));
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IsList for $type {}
    };
}

macro_rules! set {
    ([$($generics:tt)*] $type:ty) => {
        collection!([$($generics)*] $type, Items<T>, Shape::Ruled(&Shape::List(T::SHAPE), &UNIQUE), |reader, rules| {
            let mut set = Self::default();
            reader.list(rules, |item| set.insert(item)).then_some(set)
        }, |item| T::check_default(item, rules.items()));
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IsList for $type {}
    };
}

macro_rules! map {
    ([$($generics:tt)*] $type:ty) => {
        collection!([$($generics)*] $type where K, Whole, Shape::Map(K::SHAPE, T::SHAPE), |reader, rules| {
            let mut map = Self::default();
            reader.map(rules, |key, value| map.insert(key, value).is_none()).then_some(map)
        }, |(key, value)| all_passed(0, &[K::check_default(key, &Rules::NONE), T::check_default(value, rules.items())]));
    };
}

fn read_vec<T: Part>(reader: &mut Reader<'_>, rules: &Rules) -> Option<Vec<T>> {
    let mut items = Vec::new();
    let add = |item| {
        items.push(item);
        true
    };
    reader.list(rules, add).then_some(items)
}

list!([T] Vec<T>);
list!([T] VecDeque<T>);
list!([T] Box<[T]>);
list!([T] Rc<[T]>);
list!([T] Arc<[T]>);
list!([T: Clone] Cow<'_, [T]>);
set!([T: Ord] BTreeSet<T>);
set!([T: Eq + Hash, S: BuildHasher + Default] HashSet<T, S>);
map!([K: Ord, T] BTreeMap<K, T>);
map!([K: Eq + Hash, T, S: BuildHasher + Default] HashMap<K, T, S>);
#[cfg(feature = "indexmap")]
set!([T: Eq + Hash, S: BuildHasher + Default] indexmap::IndexSet<T, S>);
#[cfg(feature = "indexmap")]
map!([K: Eq + Hash, T, S: BuildHasher + Default] indexmap::IndexMap<K, T, S>);

impl<T: Part, const N: usize> Output for [T; N] {
    type Kind = Plain;
    type Growth = Items<T>;
    const SHAPE: &'static Shape =
        &Shape::Ruled(&Shape::List(T::SHAPE), &Rules { len: Len::exactly(N), ..Rules::NONE });

    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self> {
        read_vec(reader, &Rules { len: Len::exactly(N), ..*rules })?.try_into().ok()
    }

    fn check_default(items: &Self, rules: &Rules) -> Checked {
        rules.check_items(items.iter().map(|item| T::check_default(item, rules.items())))
    }
}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> IsList for [T; N] {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> HasItems for [T; N] {
    type Item = T;
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($index:tt $type:ident)*] $next_index:tt $next:ident $($rest:tt)*) => {
        tuples!(@one $($index $type)* $next_index $next);
        tuples!([$($index $type)* $next_index $next] $($rest)*);
    };
    (@one $($index:tt $type:ident)*) => {
        impl<$($type: Part),*> Output for ($($type,)*) {
            type Kind = Plain;
            type Growth = Whole;
            const SHAPE: &'static Shape =
                &Shape::Tuple(&[$(Field { name: stringify!($index), shape: || $type::SHAPE, ..Field::NEW }),*]);

            fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
                let mut slots = ($(None::<$type>,)*);
                let passed = reader.fields(Self::SHAPE, &mut |reader, index, field| match index {
                    $($index => slots.$index = $type::read(reader, field.rules),)*
                    _ => {}
                });
                passed.then_some(($(slots.$index?,)*))
            }

            fn check_default(value: &Self, _: &Rules) -> Checked {
                all_passed(0, &[$($type::check_default(&value.$index, &Rules::NONE)),*])
            }
        }
    };
}

tuples!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);
