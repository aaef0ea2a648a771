use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::shape::{Field, MAX_WRAPPERS, Shape};

/// Where in a reply something is. Displays as `guests[2].name`, and as nothing for the whole reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path(pub(crate) Vec<Segment>);

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Segment {
    /// An item of a list.
    Index(usize),
    /// A key of an object.
    Key(Arc<str>),
}

impl Segment {
    /// The key, or the index in digits.
    pub(crate) fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Index(index) => index.to_string().into(),
            Self::Key(key) => Cow::Borrowed(key),
        }
    }
}

impl Path {
    /// The steps, from the outside in.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// Whether this is the whole reply.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this is `outer`, or a place inside it.
    pub fn starts_with(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    pub(crate) fn join(&self, step: &Segment) -> Self {
        Self([&self.0, std::slice::from_ref(step)].concat())
    }

    pub(crate) fn prepend(&mut self, outer: &[Segment]) {
        self.0.splice(..0, outer.iter().cloned());
    }

    /// Respells the Rust field names in a refine's path as the JSON keys that the model knows.
    pub(crate) fn respell(&mut self, mut shape: &Shape) {
        for segment in &mut self.0 {
            if let Shape::Option(inner) = shape.bare() {
                shape = inner;
            }
            let field = match (shape.bare(), &*segment) {
                (Shape::List(inner) | Shape::Map(_, inner), _) => {
                    shape = inner;
                    continue;
                }
                (Shape::Tuple(fields), Segment::Index(index)) => fields.get(*index),
                (_, Segment::Key(key)) => find_field(shape, key, MAX_WRAPPERS / 4),
                _ => None,
            };
            let Some(field) = field else { return };
            if let Segment::Key(key) = segment {
                *key = field.name.into();
            }
            shape = (field.shape)();
        }
    }
}

fn find_field(shape: &Shape, key: &str, depth: usize) -> Option<&'static Field> {
    let depth = depth.checked_sub(1)?;
    match shape.bare() {
        Shape::Struct(object) => object.fields.iter().find_map(|field| match field.flatten {
            true => find_field((field.shape)(), key, depth),
            false => (field.ident == key || field.name == key).then_some(field),
        }),
        Shape::Enum(choice) => {
            choice.variants.iter().find_map(|variant| find_field(variant.content?, key, depth))
        }
        Shape::Option(inner) => find_field(inner, key, depth),
        _ => None,
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Key(key) if !is_word(key) => write!(f, "[{key:?}]")?,
                Segment::Key(key) if position == 0 => f.write_str(key)?,
                Segment::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}

impl From<Segment> for Path {
    fn from(segment: Segment) -> Self {
        Self(vec![segment])
    }
}

impl From<usize> for Path {
    fn from(index: usize) -> Self {
        Segment::Index(index).into()
    }
}

/// Reads `guests[2].name`. For a key that holds a dot or a bracket, use [`Segment::Key`].
impl From<&str> for Path {
    fn from(path: &str) -> Self {
        let segment = |step: &str| match step.strip_suffix(']') {
            Some(inside) => {
                inside.parse().map_or_else(|_| Segment::Key(inside.into()), Segment::Index)
            }
            None => Segment::Key(step.into()),
        };
        Self(path.split(['.', '[']).filter(|step| !step.is_empty()).map(segment).collect())
    }
}

impl From<String> for Path {
    fn from(path: String) -> Self {
        path.as_str().into()
    }
}

impl PartialEq<str> for Path {
    fn eq(&self, other: &str) -> bool {
        ToString::to_string(self) == other
    }
}
