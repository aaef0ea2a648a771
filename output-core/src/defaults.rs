//! Checks a default value, which never passes through the reader.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use crate::shape::{Field, Range, Rules, Shape};

/// `None` for a value that fails a check. Otherwise a hash of it, which `unique` compares.
pub type Checked = Option<u64>;

/// The outcome for a value that has passed.
pub fn passed(value: impl Hash) -> Checked {
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}

/// The outcome for a struct, or for the variant with this index.
pub fn all_passed(variant: usize, fields: &[Checked]) -> Checked {
    passed((variant, fields)).filter(|_| !fields.contains(&None))
}

/// The fields of a derived struct, or of the variant with this index.
pub fn fields_of(shape: &Shape, variant: usize) -> &'static [Field] {
    match shape {
        Shape::Named(named) => fields_of(named.shape, variant),
        Shape::Enum(choice) => choice.variants[variant].content.map_or(&[], Shape::fields),
        _ => shape.fields(),
    }
}

/// Whether a derived type, which may have checks of its own, is anywhere in the shape.
pub fn holds_derived(shape: &Shape) -> bool {
    matches!(shape, Shape::Named(_)) || shape.children().into_iter().any(holds_derived)
}

impl Rules {
    pub(crate) fn check_integer(&self, value: impl TryInto<i128> + Hash + Copy) -> Checked {
        let (min, max) = self.range.unwrap_or(Range::ANY).integers();
        passed(value).filter(|_| (min..=max).contains(&value.try_into().unwrap_or(i128::MAX)))
    }

    pub(crate) fn check_float(&self, value: f64, round: fn(f64) -> f64) -> Checked {
        let bounds = self.range.unwrap_or(Range::ANY).floats(round);
        passed(value.to_bits()).filter(|_| bounds.contains(value))
    }

    pub(crate) fn check_text(&self, text: &str) -> Checked {
        let text = if self.trim { text.trim() } else { text };
        let matches = self.pattern.is_none_or(|pattern| pattern().matches(text) == Ok(true));
        passed(text).filter(|_| matches && self.len.contains(text.chars().count()))
    }

    pub(crate) fn check_items(&self, items: impl Iterator<Item = Checked>) -> Checked {
        let items = Vec::from_iter(items);
        let repeats = self.unique && HashSet::<&Checked>::from_iter(&items).len() < items.len();
        all_passed(0, &items).filter(|_| !repeats && self.len.contains(items.len()))
    }
}
