//! A field's rules. Each call is spanned on its key, so a rule on the wrong type underlines it.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::at;
use crate::model::Field;
use crate::parse::{Bound, Bounds, Keyed, Literal, Rules};

/// The `RulesFor` of what the model writes in this field.
pub fn input(field: &Field) -> TokenStream {
    let ty = &field.ty;
    match field.transform.as_ref().map(|transform| &transform.function) {
        Some(function) => quote_spanned!(at(function)=> __lib::input_of(&#function)),
        None => quote!(__lib::RulesFor::<#ty>::NEW),
    }
}

/// A `&'static Rules`, unless there are none.
pub fn build(rules: &Rules, base: &TokenStream) -> Option<TokenStream> {
    let Rules { len, range, pattern, unique, trim, coerce, each } = rules;
    let mut calls = TokenStream::new();
    if let Some(Keyed { key, value }) = len {
        let Bounds { min, max, exclusive } = &value.0;
        let min = min.as_ref().map_or_else(|| quote!(0), count);
        let max = max.as_ref().map_or_else(|| quote!(__lib::usize::MAX), count);
        calls.extend(quote_spanned!(at(key)=> .len(#min, #max, #exclusive)));
    }
    if let Some(Keyed { key, value: Bounds { min, max, exclusive } }) = range {
        let (min, max) = (limit(min.as_ref()), limit(max.as_ref()));
        calls.extend(quote_spanned!(at(key)=> .range(__lib::Range { min: #min, max: #max, exclusive: #exclusive })));
    }
    if let Some(Keyed { key, value }) = pattern {
        let source = &value.0;
        calls.extend(quote_spanned!(at(key)=> .pattern(|| {
            static PATTERN: __lib::Pattern = __lib::Pattern::new(#source);
            &PATTERN
        })));
    }
    for (name, flag) in [("unique", unique), ("trim", trim), ("coerce", coerce)] {
        calls.extend(flag.as_ref().map(|flag| method(name, flag.key)));
    }
    if let Some(Keyed { key, value }) = each {
        let item = method("item", *key);
        calls.extend(
            build(value, &quote!(#base #item)).map(|inner| quote!(.each(const { #inner }))),
        );
    }
    (!calls.is_empty()).then(|| quote!(&#base #calls.0))
}

fn method(name: &str, key: Span) -> TokenStream {
    let name = syn::Ident::new(name, at(&key));
    quote_spanned!(at(&key)=> .#name())
}

fn count(bound: &Bound) -> TokenStream {
    let expr = &bound.expr;
    quote!(#expr)
}

fn limit(bound: Option<&Bound>) -> TokenStream {
    let Some(Bound { expr, literal }) = bound else { return quote!(__lib::None) };
    let (int, float) = match *literal {
        Some(literal) => {
            let (int, float) = (
                if let Literal::Int(int) = literal { int } else { literal.float() as i128 },
                literal.float(),
            );
            (quote!(#int), quote!(#float))
        }
        None => (quote!((#expr) as __lib::i128), quote!((#expr) as __lib::f64)),
    };
    quote!(__lib::Some(__lib::Limit { int: #int, float: #float }))
}
