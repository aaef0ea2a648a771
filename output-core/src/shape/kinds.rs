use std::fmt;
use std::ops::BitOr;

use super::{Layout, MAX_WRAPPERS, Shape, Variant};

/// A set of JSON's six kinds of value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    pub const LIST: Self = Self(2);
    pub const STRING: Self = Self(4);
    pub const NUMBER: Self = Self(8);
    pub const BOOL: Self = Self(16);
    pub const NULL: Self = Self(32);
    pub const ANY: Self = Self(63);

    /// The kind of the value that starts with this byte.
    pub fn starting(byte: u8) -> Self {
        match byte {
            b'{' => Self::OBJECT,
            b'[' => Self::LIST,
            b'"' => Self::STRING,
            b't' | b'f' => Self::BOOL,
            b'n' => Self::NULL,
            b'-' | b'0'..=b'9' => Self::NUMBER,
            _ => Self::NONE,
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["an object", "a list", "a string", "a number", "true or false", "null"];
        let held = (0..).zip(names).filter(|(bit, _)| self.meets(Self(1 << bit)));
        f.write_str(&held.map(|(_, name)| name).collect::<Vec<_>>().join(" or "))
    }
}

impl Shape {
    /// The kinds of value that this shape takes with no repair.
    pub(crate) fn kinds(&self) -> Kinds {
        self.kinds_within(&mut (MAX_WRAPPERS * MAX_WRAPPERS))
    }

    /// Whether, as a part of an object, this shape can take keys that it does not name.
    pub(crate) fn is_open(&self) -> bool {
        self.is_open_within(MAX_WRAPPERS / 4)
    }

    fn is_open_within(&self, depth: usize) -> bool {
        let open = |inner: &Shape| depth > 0 && inner.is_open_within(depth - 1);
        match self.bare() {
            Shape::Map(..) | Shape::Any => true,
            Shape::Option(inner) => open(inner),
            Shape::Struct(object) => {
                object.fields.iter().any(|field| field.flatten && open((field.shape)()))
            }
            _ => false,
        }
    }

    fn kinds_within(&self, fuel: &mut usize) -> Kinds {
        let Some(left) = fuel.checked_sub(1) else { return Kinds::ANY };
        *fuel = left;
        match self.bare() {
            Shape::Null => Kinds::NULL,
            Shape::Bool => Kinds::BOOL,
            Shape::Integer(_) | Shape::F32 | Shape::F64 => Kinds::NUMBER,
            Shape::String | Shape::Formatted(_) => Kinds::STRING,
            Shape::Option(inner) => Kinds::NULL | inner.kinds_within(fuel),
            Shape::List(_) | Shape::Tuple(_) => Kinds::LIST,
            Shape::Map(..) => Kinds::OBJECT | Kinds::LIST,
            Shape::Struct(_) => Kinds::OBJECT,
            Shape::Enum(choice) => (choice.variants.iter())
                .fold(Kinds::NONE, |all, variant| all | variant.kinds_within(choice.layout, fuel)),
            Shape::Foreign(foreign) if !(foreign.nullable)() => {
                Kinds(Kinds::ANY.0 & !Kinds::NULL.0)
            }
            _ => Kinds::ANY,
        }
    }
}

impl Variant {
    pub(crate) fn kinds(&self, layout: Layout) -> Kinds {
        self.kinds_within(layout, &mut (MAX_WRAPPERS * MAX_WRAPPERS))
    }

    fn kinds_within(&self, layout: Layout, fuel: &mut usize) -> Kinds {
        match (self.untagged, self.content, layout) {
            (true, Some(content), _) => content.kinds_within(fuel),
            (true, None, _) => Kinds::NULL,
            (false, None, Layout::External) => Kinds::STRING,
            (false, ..) => Kinds::OBJECT,
        }
    }
}
