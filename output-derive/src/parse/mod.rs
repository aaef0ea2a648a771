//! Our own attributes. What can be judged from one attribute alone is judged here.

mod bounds;
mod helpers;

use darling::ast::NestedMeta;
use darling::util::Override;
use darling::{Error, FromAttributes, FromMeta, Result};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, LitStr, Meta, Path};

pub use bounds::{Bound, Bounds, Len, Literal};
pub use helpers::{Refine, capture, description, refines};

#[derive(Default, FromAttributes)]
#[darling(attributes(output))]
pub struct TypeOptions {
    pub name: Option<ToolName>,
    #[darling(rename = "crate")]
    pub library: Option<Path>,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(output))]
pub struct FieldOptions {
    pub default: Option<Keyed<Override<Verbatim>>>,
    pub catch: Option<Keyed<Verbatim>>,
    pub transform: Option<Keyed<Function>>,
    pub try_transform: Option<Keyed<Function>>,
    #[darling(flatten)]
    pub rules: Rules,
}

#[derive(Default, FromMeta)]
pub struct Rules {
    pub len: Option<Keyed<Len>>,
    pub range: Option<Keyed<Bounds>>,
    pub pattern: Option<Keyed<Pattern>>,
    pub unique: Option<Keyed<()>>,
    pub trim: Option<Keyed<()>>,
    pub coerce: Option<Keyed<()>>,
    pub each: Option<Keyed<Box<Rules>>>,
}

/// A value with the span of its key, for errors about the key.
pub struct Keyed<T> {
    pub key: Span,
    pub value: T,
}

impl<T: FromMeta> FromMeta for Keyed<T> {
    fn from_meta(meta: &Meta) -> Result<Self> {
        Ok(Self { key: meta.path().span(), value: T::from_meta(meta)? })
    }
}

pub fn error(at: impl quote::ToTokens, message: impl std::fmt::Display) -> Error {
    syn::Error::new_spanned(at, message).into()
}

/// Looks through the invisible group that `macro_rules!` puts around an argument.
pub fn ungrouped(expr: &Expr) -> &Expr {
    if let Expr::Group(group) = expr { ungrouped(&group.expr) } else { expr }
}

/// An expression as written. darling would read `"none"` as the path `none`.
pub struct Verbatim(pub Expr);

impl FromMeta for Verbatim {
    fn from_expr(expr: &Expr) -> Result<Self> {
        Ok(Self(ungrouped(expr).clone()))
    }

    fn from_word() -> Result<Self> {
        Err(Error::custom("this needs a value: add `= ...`"))
    }

    fn from_list(_: &[NestedMeta]) -> Result<Self> {
        Err(Error::custom("write this as `key = value`, with no parentheses"))
    }
}

/// A transform, whose parameter's type is what the model writes.
pub struct Function(pub Expr);

impl FromMeta for Function {
    fn from_meta(meta: &Meta) -> Result<Self> {
        let Verbatim(expr) = Verbatim::from_meta(meta)?;
        match &expr {
            Expr::Lit(_) => {
                Err(error(expr, "name the function without quotes: `transform = parse_dice`"))
            }
            Expr::Closure(closure) => match Vec::from_iter(&closure.inputs).as_slice() {
                [syn::Pat::Type(typed)] if matches!(*typed.ty, syn::Type::Reference(_)) => {
                    Err(error(
                        &typed.ty,
                        "a transform takes an owned value: write `String`, not `&str`",
                    ))
                }
                [syn::Pat::Type(_)] => Ok(Self(expr)),
                [untyped] => Err(error(
                    untyped,
                    "the model must know what to write: give this a type, as in `|text: String|`",
                )),
                _ => Err(error(
                    closure,
                    "a transform takes exactly one argument: the value that the model writes",
                )),
            },
            _ => Ok(Self(expr)),
        }
    }
}

pub struct Pattern(pub LitStr);

impl FromMeta for Pattern {
    fn from_meta(meta: &Meta) -> Result<Self> {
        let source = string(meta, r#"`pattern` takes a string literal: `pattern = r"^[a-z]+$"`"#)?;
        let problem = match regex_syntax::parse(&source.value()) {
            Ok(_) => return Ok(Self(source)),
            Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
            Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
            Err(error) => error.to_string(),
        };
        Err(error(
            source,
            format!("bad regex: {problem}; correct it, or check the string with `#[refine]`"),
        ))
    }
}

pub struct ToolName(pub String);

impl FromMeta for ToolName {
    fn from_meta(meta: &Meta) -> Result<Self> {
        let literal = string(meta, r#"`name` takes a string literal: `name = "final_report"`"#)?;
        let name = literal.value();
        if name == legal_tool_name(&name) {
            return Ok(Self(name));
        }
        let rule = "a tool name is 1 to 64 ASCII letters, digits, `_` and `-`, starting with a letter or `_`";
        Err(error(literal, format!("{rule}: try {:?}", legal_tool_name(&name))))
    }
}

/// The nearest name that every provider accepts.
pub fn legal_tool_name(name: &str) -> String {
    let lead = (!name.starts_with(|c: char| c.is_alphabetic() || c == '_')).then_some('_');
    let legal = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    lead.into_iter().chain(name.chars().map(legal)).take(64).collect()
}

fn string(meta: &Meta, usage: &str) -> Result<LitStr> {
    match Verbatim::from_meta(meta) {
        Ok(Verbatim(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }))) => Ok(text),
        Ok(Verbatim(other)) => Err(error(other, usage)),
        Err(_) => Err(error(meta, usage)),
    }
}
