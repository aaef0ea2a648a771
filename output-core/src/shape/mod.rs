//! What a type means, as `const` data. The schema is rendered from it, and the reader follows it.

mod defect;
mod kinds;
mod pattern;
mod place;
mod range;
mod rules;
mod tool_name;
pub(crate) mod written;

pub(crate) use defect::misplaced_async_refine;
pub(crate) use kinds::Kinds;
pub use pattern::Pattern;
pub use place::{Place, Placed, placed};
pub use range::{Interval, Limit, Ordered, Range};
pub use rules::{Len, Rules};
pub(crate) use tool_name::ToolName;

/// The one key of the object that holds a value which can't be the root.
pub(crate) const WRAPPER: &str = "value";

/// The JSON form of a type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// Any JSON.
    Any,
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// A whole number.
    #[doc(hidden)]
    Integer(Integer),
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
    /// A string.
    String,
    /// A string in a JSON Schema `format`, such as `"date"`.
    Formatted(&'static str),
    /// A value or `null`. As a field, it may be left out.
    Option(&'static Shape),
    /// A list of any length.
    List(&'static Shape),
    /// An object with keys of one shape and values of another.
    Map(&'static Shape, &'static Shape),
    /// A shape with rules of its own.
    #[doc(hidden)]
    Ruled(&'static Shape, &'static Rules),
    /// The form of its one field.
    #[doc(hidden)]
    Newtype(&'static Field),
    /// A list with one item for each field.
    #[doc(hidden)]
    Tuple(&'static [Field]),
    /// An object with these fields.
    #[doc(hidden)]
    Struct(Struct),
    /// One of several variants.
    #[doc(hidden)]
    Enum(Enum),
    /// A user's type.
    #[doc(hidden)]
    Named(Named),
    /// A type whose schema comes from schemars.
    #[doc(hidden)]
    Foreign(Foreign),
}

/// A type that schemars describes.
#[derive(Clone, Copy, Debug)]
pub struct Foreign {
    /// Its schema.
    pub schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema,
    /// Whether it takes `null`.
    pub nullable: fn() -> bool,
}

/// The values of an integer type.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    /// The least.
    pub min: i128,
    /// The greatest.
    pub max: u128,
    /// Zero is left out.
    pub nonzero: bool,
}

impl Integer {
    /// The least and greatest value that both the type and the rules allow. `None` is `u128::MAX`.
    pub(crate) fn bounds(&self, rules: &Rules) -> (i128, Option<i128>) {
        let range = rules.range.unwrap_or(Range::ANY);
        let (min, max) = range.integers();
        let own_max = i128::try_from(self.max).ok();
        (min.max(self.min), own_max.or(range.max.map(|_| max)).map(|own| own.min(max)))
    }

    #[inline]
    pub(crate) const fn spans(&self, value: i128) -> bool {
        value >= self.min && (value < 0 || value.cast_unsigned() <= self.max)
    }
}

/// A type with a name.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    /// The name in `$defs`, numbered if two types share it.
    pub name: &'static str,
    /// The name as a tool or a response format, before any illegal character is replaced.
    pub tool: &'static str,
    /// What the model is told about it, or empty.
    pub description: &'static str,
    /// `type_name::<Self>` and the line of the definition, which together tell types apart.
    pub identity: (fn() -> &'static str, u32),
    /// It has an async refine, which runs only on a whole reply.
    pub refines_async: bool,
    /// The `at` of each of its refines, and of its fields' refines.
    pub places: &'static [Place],
    /// Its JSON form.
    pub shape: &'static Shape,
}

pub(crate) type Identity = (&'static str, u32);

impl Named {
    pub(crate) fn identify(&self) -> Identity {
        (self.identity.0(), self.identity.1)
    }
}

/// An object with declared fields.
#[derive(Clone, Copy, Debug)]
pub struct Struct {
    /// In declaration order.
    pub fields: &'static [Field],
    /// An unknown key is always an issue, never dropped.
    pub deny_unknown: bool,
}

/// One field of a struct, tuple or variant.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The JSON key.
    pub name: &'static str,
    /// The name in Rust, where that differs.
    pub ident: &'static str,
    /// Other keys that are read as this field.
    pub aliases: &'static [&'static str],
    /// What the model is told about it, or empty.
    pub description: &'static str,
    /// A function, so that a recursive type's shape is finite.
    pub shape: fn() -> &'static Shape,
    /// What its value must satisfy.
    pub rules: &'static Rules,
    /// Whether it has a default that may be used. It is given the field itself.
    pub default: fn(&Self) -> bool,
    /// It has a `catch`.
    pub catch: bool,
    /// In an extraction, its value need not stand in the input.
    pub inferred: bool,
    /// Its keys sit in the enclosing object.
    pub flatten: bool,
    /// `name` is a key that JSON spells with no escapes, so the reader can match its bytes.
    pub verbatim: bool,
}

impl Field {
    /// The base for struct update syntax.
    pub const NEW: Self = Self {
        name: "",
        ident: "",
        aliases: &[],
        description: "",
        shape: || &Shape::Any,
        rules: &Rules::NONE,
        default: |_| false,
        catch: false,
        inferred: false,
        flatten: false,
        verbatim: true,
    };

    pub(crate) fn has_key(&self, key: &str) -> bool {
        !self.flatten && (self.name == key || self.aliases.contains(&key))
    }

    pub(crate) fn has_default(&self) -> bool {
        (self.default)(self)
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.has_default() || (self.shape)().is_option()
    }
}

/// A choice between variants.
#[derive(Clone, Copy, Debug)]
pub struct Enum {
    /// Where the name of a tagged variant goes.
    pub layout: Layout,
    /// Tagged variants first, then untagged ones.
    pub variants: &'static [Variant],
    /// An unknown key beside the tag is always an issue.
    pub deny_unknown: bool,
}

/// serde's ways to tag a variant.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// `"Name"` or `{"Name": content}`.
    External,
    /// `{tag: "Name", ...fields}`.
    Internal(&'static str),
    /// `{tag: "Name", content: ...}`.
    Adjacent(&'static str, &'static str),
}

/// One variant of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// The tag's value.
    pub name: &'static str,
    /// Other tags that are read as this variant.
    pub aliases: &'static [&'static str],
    /// What the model is told about it, or empty.
    pub description: &'static str,
    /// Its content, or `None` for a unit variant.
    pub content: Option<&'static Shape>,
    /// It is known by its content alone.
    pub untagged: bool,
    /// It stands for every unknown tag.
    pub other: bool,
}

impl Variant {
    /// The base for struct update syntax.
    pub const NEW: Self = Self {
        name: "",
        aliases: &[],
        description: "",
        content: None,
        untagged: false,
        other: false,
    };
}

/// Bounds a walk through wrappers, since a type can wrap itself: `struct Loop(Box<Loop>)`.
pub(crate) const MAX_WRAPPERS: usize = 32;

impl Shape {
    /// The shape under any names, newtypes and rules.
    pub(crate) fn bare(&self) -> &Shape {
        let mut shape = self;
        for _ in 0..MAX_WRAPPERS {
            shape = match shape {
                Shape::Named(Named { shape: inner, .. }) | Shape::Ruled(inner, _) => inner,
                Shape::Newtype(field) => (field.shape)(),
                _ => break,
            };
        }
        shape
    }

    /// The fields of a struct, a tuple or a newtype.
    pub(crate) fn fields(&self) -> &'static [Field] {
        match *self {
            Shape::Newtype(field) => std::slice::from_ref(field),
            Shape::Tuple(fields) | Shape::Struct(Struct { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// The shapes directly inside this one.
    pub(crate) fn children(&self) -> Vec<&'static Shape> {
        match *self {
            Shape::Option(inner) | Shape::List(inner) | Shape::Ruled(inner, _) => vec![inner],
            Shape::Named(named) => vec![named.shape],
            Shape::Map(key, value) => vec![key, value],
            Shape::Enum(choice) => {
                choice.variants.iter().filter_map(|variant| variant.content).collect()
            }
            _ => self.fields().iter().map(|field| (field.shape)()).collect(),
        }
    }

    pub(crate) fn is_option(&self) -> bool {
        match self.bare() {
            Shape::Foreign(foreign) => (foreign.nullable)(),
            bare => matches!(bare, Shape::Option(_)),
        }
    }

    /// Whether a map with such keys is a JSON object, rather than a list of pairs.
    pub(crate) fn is_key(&self) -> bool {
        matches!(self.bare(), Shape::String | Shape::Integer(_)) || self.kinds() == Kinds::STRING
    }
}
