//! `#[describe]`, doc comments, `#[refine]` and `#[capture]`.

use crate::errors::{Errors, error};
use syn::parse::ParseStream;
use syn::{Attribute, Expr, ExprLit, Lit, Token, parse_quote};

use super::ungrouped;

syn::custom_keyword!(message);

pub struct Refine {
    pub function: Expr,
    /// Given for a function that returns `bool`.
    pub message: Option<Expr>,
    pub asyncness: Option<Token![async]>,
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
        // One is a macro call, such as `include_str!`.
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
    let arguments = |input: ParseStream<'_>| {
        // An async closure keeps its keyword.
        let asyncness = input.fork().parse::<Option<Token![async]>>()?;
        if asyncness.is_some() && !input.peek2(Token![|]) && !input.peek2(Token![move]) {
            input.parse::<Token![async]>()?;
        }
        let function = input.parse()?;
        let mut text = None;
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            input.parse::<message>()?;
            input.parse::<Token![=]>()?;
            text = Some(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok((asyncness, function, text))
    };
    let refine = |attr: &Attribute| {
        let usage = r#"write this as `#[refine(f)]`, or `#[refine(f, message = "...")]` if `f` returns `bool`"#;
        let (asyncness, function, text) =
            attr.parse_args_with(arguments).map_err(|_| error(attr, usage))?;
        if let (Some(_), Some(text)) = (asyncness, &text) {
            return Err(error(text, "an async refine takes no `message`: return `Result<(), E>`"));
        }
        Ok(Refine { function: unquoted(function)?, message: text, asyncness })
    };
    named(attrs, "refine").filter_map(|attr| errors.handle(refine(attr))).collect()
}

fn unquoted(function: Expr) -> syn::Result<Expr> {
    match text(&function) {
        Some(name) => Err(error(function, format!("name the function without quotes: `{name}`"))),
        None => Ok(ungrouped(&function).clone()),
    }
}
