use std::collections::HashSet;

use super::{Named, Shape};

impl Shape {
    /// A type that is `wanted`, at any depth inside this shape.
    pub(crate) fn find_inside(&self, wanted: fn(&Named) -> bool) -> Option<&Named> {
        let mut visited = HashSet::new();
        let mut pending = self.children();
        while let Some(shape) = pending.pop() {
            match shape {
                Shape::Named(named) if wanted(named) => return Some(named),
                Shape::Named(named) if !visited.insert(named.identify()) => {}
                _ => pending.extend(shape.children()),
            }
        }
        None
    }

    fn children(&self) -> Vec<&'static Shape> {
        match *self {
            Shape::Option(inner)
            | Shape::List(inner)
            | Shape::Ruled(inner, _)
            | Shape::Named(Named { shape: inner, .. }) => vec![inner],
            Shape::Map(key, value) => vec![key, value],
            Shape::Newtype(field) => vec![(field.shape)()],
            Shape::Tuple(fields) | Shape::Struct(super::Struct { fields, .. }) => {
                fields.iter().map(|field| (field.shape)()).collect()
            }
            Shape::Enum(choice) => {
                choice.variants.iter().filter_map(|variant| variant.content).collect()
            }
            _ => Vec::new(),
        }
    }
}
