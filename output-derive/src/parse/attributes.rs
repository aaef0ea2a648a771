//! `#[describe]`, doc comments, `#[refine]` and `#[capture]`.

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Meta, Token, parse_quote};

use super::{Options, RefineOptions, ungrouped};
use crate::errors::{Errors, error};

pub struct Refine {
    pub function: Expr,
    pub asyncness: Option<Token![async]>,
    pub options: RefineOptions,
}

impl Refine {
    pub fn at(&self) -> Option<&LitStr> {
        self.options.at.as_ref().map(|at| &at.value)
    }
}

fn named<'a>(attrs: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attrs.iter().filter(move |attr| attr.path().is_ident(name))
}

/// The argument of an attribute that may be given once.
fn single(attrs: &[Attribute], name: &str, usage: &str, errors: &mut Errors) -> Option<Expr> {
    for repeat in named(attrs, name).skip(1) {
        errors.push(error(repeat, format!("`#[{name}]` is given twice: keep one")));
    }
    let attr = named(attrs, name).next()?;
    errors.handle(attr.parse_args().map_err(|_| error(attr, format!("write this as `{usage}`"))))
}

fn text(expr: &Expr) -> Option<String> {
    if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = ungrouped(expr) {
        Some(text.value())
    } else {
        None
    }
}

pub fn description(attrs: &[Attribute], errors: &mut Errors) -> Option<Expr> {
    let usage = r#"#[describe("What the model should write")]"#;
    single(attrs, "describe", usage, errors).or_else(|| doc_comment(attrs))
}

fn doc_comment(attrs: &[Attribute]) -> Option<Expr> {
    let parts: Vec<_> = named(attrs, "doc")
        .filter_map(|attr| Some(&attr.meta.require_name_value().ok()?.value))
        .collect();
    let Some(lines) = parts.iter().map(|part| text(part)).collect::<Option<Vec<_>>>() else {
        // A part is a macro call, such as `include_str!`.
        return Some(parse_quote!(::core::concat!(#(#parts, "\n"),*).trim_ascii()));
    };
    let lines: Vec<_> =
        lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
    let joined = lines.join("\n");
    Some(joined.trim()).filter(|text| !text.is_empty()).map(|text| parse_quote!(#text))
}

pub fn capture(attrs: &[Attribute], errors: &mut Errors) -> Option<Expr> {
    let function =
        single(attrs, "capture", "#[capture(f)]`, with `fn f(value: Self) -> String", errors)?;
    errors.handle(unquoted(function))
}

pub fn refines(attrs: &[Attribute], errors: &mut Errors) -> Vec<Refine> {
    named(attrs, "refine").filter_map(|attr| refine(attr, errors)).collect()
}

fn refine(attr: &Attribute, errors: &mut Errors) -> Option<Refine> {
    let arguments = |input: ParseStream<'_>| {
        // An async closure keeps its keyword.
        let asyncness = input.fork().parse::<Option<Token![async]>>()?;
        if asyncness.is_some() && !input.peek2(Token![|]) && !input.peek2(Token![move]) {
            input.parse::<Token![async]>()?;
        }
        let function = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok((asyncness, function, Punctuated::<Meta, Token![,]>::parse_terminated(input)?))
    };
    let parsed = attr.parse_args_with(arguments).map_err(|_| error(attr, RefineOptions::USAGE));
    let (asyncness, function, keys) = errors.handle(parsed)?;
    let before = errors.count();
    let (options, _) = RefineOptions::from_keys(Vec::from_iter(keys), errors);
    if let (Some(_), Some(message)) = (asyncness, &options.message) {
        let why = "an async refine takes no `message`: return `Result<(), E>`";
        errors.push(error(&message.value, why));
    }
    let function = errors.handle(unquoted(function))?;
    (errors.count() == before).then_some(Refine { function, asyncness, options })
}

pub fn unquoted(function: Expr) -> syn::Result<Expr> {
    match text(&function) {
        Some(name) => Err(error(function, format!("name the function without quotes: `{name}`"))),
        None => Ok(ungrouped(&function).clone()),
    }
}
