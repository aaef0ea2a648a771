//! The values of keys. darling's own would read `default = "a"` as the expression `a`.

use darling::util::path_to_string;
use darling::{Error, FromMeta, Result};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, LitStr, Meta, Path};

use super::{Options, Rules};

/// A value with the span of its key, for errors about the key.
pub struct Keyed<T> {
    pub key: Span,
    pub value: T,
}

pub trait Value: Sized {
    fn read(meta: &Meta) -> Result<Self>;
}

impl<T: Value> FromMeta for Keyed<T> {
    fn from_meta(meta: &Meta) -> Result<Self> {
        Ok(Self { key: meta.path().span(), value: T::read(meta)? })
    }
}

/// Looks through the invisible group that `macro_rules!` puts around an argument.
pub fn ungrouped(expr: &Expr) -> &Expr {
    if let Expr::Group(group) = expr { ungrouped(&group.expr) } else { expr }
}

/// An error that starts with the key's name.
fn refusal(meta: &Meta, message: &str) -> Error {
    Error::custom(format!("`{}` {message}", path_to_string(meta.path())))
}

/// A key that takes no value.
pub struct Flag;

impl Value for Flag {
    fn read(meta: &Meta) -> Result<Self> {
        let word = meta.require_path_only().map(|_| Self);
        word.map_err(|_| refusal(meta, "takes no value: write it alone, or remove it"))
    }
}

impl Value for Expr {
    fn read(meta: &Meta) -> Result<Self> {
        let Meta::NameValue(pair) = meta else {
            let key = path_to_string(meta.path());
            return Err(refusal(meta, &format!("needs a value: write `{key} = ...`")));
        };
        Ok(ungrouped(&pair.value).clone())
    }
}

impl Value for Option<Expr> {
    fn read(meta: &Meta) -> Result<Self> {
        if let Meta::Path(_) = meta { Ok(None) } else { Expr::read(meta).map(Some) }
    }
}

impl Value for Path {
    fn read(meta: &Meta) -> Result<Self> {
        match Expr::read(meta)? {
            Expr::Path(path) => Ok(path.path),
            _ => Err(refusal(meta, "takes a path without quotes, such as `engine::typed_output`")),
        }
    }
}

impl Value for LitStr {
    fn read(meta: &Meta) -> Result<Self> {
        match Expr::read(meta)? {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text),
            _ => Err(refusal(meta, "takes a string literal")),
        }
    }
}

impl Value for Box<Rules> {
    fn read(meta: &Meta) -> Result<Self> {
        super::keys::parse(&Rules::keys(meta)?).map(Box::new)
    }
}

pub struct Pattern(pub LitStr);

impl Value for Pattern {
    fn read(meta: &Meta) -> Result<Self> {
        let source = LitStr::read(meta)?;
        let problem = match regex_syntax::parse(&source.value()) {
            Ok(_) => return Ok(Self(source)),
            Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
            Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
            Err(error) => error.to_string(),
        };
        let fix = "correct it, or check the string with `#[refine]`";
        Err(Error::custom(format!("bad regex: {problem}; {fix}")))
    }
}
