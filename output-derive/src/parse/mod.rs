//! Parses our own attributes. Each key is a field of a struct here, which darling fills.

mod attributes;
mod bounds;
mod keys;
mod values;

use darling::FromMeta;
use syn::{Expr, LitStr, Path};

pub use attributes::{Refine, capture, description, refines, unquoted};
pub use bounds::{Bound, Bounds, Len, Literal};
pub use keys::{Options, knows};
pub use values::{Flag, Keyed, Pattern, ungrouped};

#[derive(Default, FromMeta)]
pub struct TypeOptions {
    pub name: Option<Keyed<LitStr>>,
    #[darling(rename = "crate")]
    pub library: Option<Keyed<Path>>,
}

#[derive(Default, FromMeta)]
pub struct VariantOptions {
    pub skip: Option<Keyed<Flag>>,
}

#[derive(Default, FromMeta)]
pub struct FieldOptions {
    pub skip: Option<Keyed<Option<Expr>>>,
    pub default: Option<Keyed<Option<Expr>>>,
    pub catch: Option<Keyed<Expr>>,
    pub transform: Option<Keyed<Expr>>,
    pub try_transform: Option<Keyed<Expr>>,
    pub schemars: Option<Keyed<Flag>>,
    pub inferred: Option<Keyed<Flag>>,
    #[darling(flatten)]
    pub rules: Rules,
}

#[derive(Default, FromMeta)]
pub struct Rules {
    pub len: Option<Keyed<Len>>,
    pub range: Option<Keyed<Bounds>>,
    pub pattern: Option<Keyed<Pattern>>,
    pub unique: Option<Keyed<Flag>>,
    pub trim: Option<Keyed<Flag>>,
    pub coerce: Option<Keyed<Flag>>,
    pub each: Option<Keyed<Box<Rules>>>,
}

/// The keys that follow the function in `#[refine(f, ...)]`.
#[derive(Default, FromMeta)]
pub struct RefineOptions {
    /// Given for a function that returns `bool`.
    pub message: Option<Keyed<Expr>>,
    /// The field that its issues are about.
    pub at: Option<Keyed<LitStr>>,
}

impl Options for TypeOptions {
    const USAGE: &str = r#"this takes options, as in `#[output(name = "final_report")]`"#;
    const NOT_HERE: &str = "not on the type: move it there";
}

impl Options for VariantOptions {
    const USAGE: &str = "on a variant, this takes one option: `#[output(skip)]`";
    const NOT_HERE: &str = "not on a variant: move it there";
}

impl Options for FieldOptions {
    const USAGE: &str = "this takes options, as in `#[output(trim, len = 1..=9)]`";
}

impl Options for Rules {
    const USAGE: &str = "`each` takes the rules for an item, as in `each(len = 1..=9)`";
    const NOT_HERE: &str = "not in `each`: move it out, or into a newtype for the items";
}

impl Options for RefineOptions {
    const USAGE: &str =
        r#"write this as `#[refine(f)]`, or `#[refine(f, message = "...")]` if `f` returns `bool`"#;
}
