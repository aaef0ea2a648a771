//! A type after checking. The emitter takes it as it is.

use syn::ext::IdentExt;
use syn::{
    Expr, ExprPath, Generics, Ident, LitStr, Member, Path, Type, Visibility, WherePredicate,
};

use crate::parse::{Refine, Rules};

pub struct Container<'a> {
    pub ident: &'a Ident,
    pub visibility: &'a Visibility,
    pub generics: &'a Generics,
    /// From `#[serde(bound)]`.
    pub bounds: Vec<WherePredicate>,
    pub library: Path,
    pub name: String,
    /// From `#[output(name)]`.
    pub tool: Option<LitStr>,
    pub description: Option<Expr>,
    pub refines: Vec<Refine>,
    pub async_refines: Vec<Refine>,
    pub capture: Option<Expr>,
    /// From `#[repr(packed)]`, whose fields can't be borrowed.
    pub packed: bool,
    pub data: Data,
}

pub enum Data {
    Struct(Body),
    Enum(Enum),
    /// `#[serde(from)]` or `try_from`.
    Converted {
        from: Box<Type>,
        fallible: bool,
    },
    /// The type as a whole was refused.
    Invalid,
}

impl Data {
    /// That of a struct, or one for each variant.
    pub fn bodies(&self) -> Vec<&Body> {
        match self {
            Self::Struct(body) => vec![body],
            Self::Enum(choice) => choice.variants.iter().map(|variant| &variant.body).collect(),
            Self::Converted { .. } | Self::Invalid => Vec::new(),
        }
    }
}

pub struct Enum {
    pub layout: Layout,
    pub variants: Vec<Variant>,
    pub deny_unknown: bool,
}

pub enum Layout {
    External,
    Internal(String),
    Adjacent(String, String),
}

pub struct Variant {
    pub ident: Ident,
    pub name: String,
    pub aliases: Vec<String>,
    pub description: Option<Expr>,
    pub untagged: bool,
    pub other: bool,
    pub body: Body,
}

/// The fields of a struct or a variant.
pub struct Body {
    pub form: Form,
    pub base: Option<Base>,
    /// The fields that the model writes.
    pub fields: Vec<Field>,
    /// The fields that are skipped, or that were refused.
    pub unread: Vec<Unread>,
}

/// From `#[serde(default)]` on the struct: the value that its missing fields are taken from.
pub enum Base {
    Trait,
    Function(ExprPath),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Unit,
    Newtype,
    Tuple,
    Struct { deny_unknown: bool },
}

pub struct Field {
    pub visibility: Visibility,
    pub member: Member,
    pub ty: Type,
    pub name: String,
    pub aliases: Vec<String>,
    pub description: Option<Expr>,
    pub flatten: bool,
    pub inferred: bool,
    /// It is read through its `JsonSchema` and `Deserialize`.
    pub foreign: bool,
    pub rules: Rules,
    pub transform: Option<Transform>,
    pub refines: Vec<Refine>,
    pub default: Option<Fallback>,
    pub catch: Option<Expr>,
}

impl Field {
    /// The model writes some other type than the field's own, and the rules are about that.
    pub fn is_converted(&self) -> bool {
        self.transform.is_some() || self.foreign
    }
}

/// A field's name without any `r#`, or its position.
pub fn rust_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

pub struct Transform {
    pub function: Expr,
    pub fallible: bool,
}

pub struct Unread {
    pub member: Member,
    pub ty: Type,
    /// `None` for a field that was refused.
    pub value: Option<Fallback>,
}

/// Where a value comes from when the model gives none.
pub enum Fallback {
    /// The field type's `Default`.
    Trait,
    /// That field of the struct's [`Base`].
    Base,
    /// From `#[serde(default = "f")]`.
    Function(ExprPath),
    /// Written out in an attribute of ours, and so used as it is.
    Expr(Expr),
}
