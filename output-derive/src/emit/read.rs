//! The body of `read`: a slot for each field, filled as the reader finds its key.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprLit, Lit, Member, Type};

use super::shape::{field_slot, slot};
use super::{at, call, transformer};
use crate::model::{Base, Body, Container, Data, Fallback, Field, Form};
use crate::parse::{Keyed, Refine};

pub fn container(container: &Container<'_>) -> TokenStream {
    let shape = quote!(<Self as __lib::Output>::SHAPE);
    let read = match &container.data {
        Data::Struct(fields) => body(fields, &quote!(Self), &shape),
        Data::Enum(choice) => {
            let arms = choice.variants.iter().enumerate().map(|(index, variant)| {
                let ident = &variant.ident;
                let read = match variant.body.form {
                    Form::Unit => construct(&variant.body, &quote!(Self::#ident)),
                    _ => body(&variant.body, &quote!(Self::#ident), &quote!(__content)),
                };
                quote!(#index => #read,)
            });
            quote!(__reader.variant(#shape, |__reader, __variant, __content| match __variant { #(#arms)* _ => __lib::None }))
        }
        Data::Converted { from, fallible } => {
            let (slot, rules) = (slot(from), quote!(&__lib::Rules::NONE));
            match fallible {
                true => quote!(__reader.convert(#rules, <Self as __lib::TryFrom<#from>>::try_from)),
                false => {
                    quote!(#slot::read(__reader, #rules).map(<Self as __lib::From<#from>>::from))
                }
            }
        }
        Data::Invalid => quote!(__lib::None),
    };
    refined(read, &container.refines, &quote!(Self), &shape, &variant(container))
}

/// The index of the variant of `__value`, as an `Option`.
pub fn variant(container: &Container<'_>) -> TokenStream {
    let Data::Enum(choice) = &container.data else { return quote!(__lib::None) };
    let (idents, indices) = (choice.variants.iter().map(|it| &it.ident), 0..choice.variants.len());
    quote!(match __value {
        #(Self::#idents { .. } => __lib::Some(#indices),)*
        #[allow(unreachable_patterns)]
        _ => __lib::None,
    })
}

fn body(body: &Body, constructor: &TokenStream, shape: &TokenStream) -> TokenStream {
    let slots: Vec<_> =
        (0..body.fields.len()).map(|index| format_ident!("__slot{index}")).collect();
    let (indices, fills) = (0..slots.len(), body.fields.iter().enumerate().map(fill));
    let (empty, value) = (slots.iter().map(|_| quote!(__lib::None)), construct(body, constructor));
    quote!({
        let mut __slots = (#(#empty,)*);
        let __passed = __reader.fields(#shape, &mut |__reader, __index, __field| match __index {
            #(#indices => #fills,)*
            _ => {}
        });
        match __slots { (#(__lib::Some(#slots),)*) if __passed => #value, _ => __lib::None }
    })
}

/// Reads a field into its slot.
fn fill((index, own): (usize, &Field)) -> TokenStream {
    let index = syn::Index::from(index);
    let is_plain = !own.is_converted() && own.refines.is_empty() && own.catch.is_none();
    let value = match own.default {
        None if is_plain => {
            let slot = slot(&own.ty);
            return quote!(#slot::fill(&mut __slots.#index, __reader, __field));
        }
        // It stays an `Option` until the end, so that all fields share one base.
        Some(Fallback::Base) => {
            let read = field(own);
            quote!(if __reader.defaults(__field) { __lib::Some(__lib::None) } else { (#read).map(__lib::Some) })
        }
        _ => field(own),
    };
    quote!(__slots.#index = #value)
}

fn construct(body: &Body, constructor: &TokenStream) -> TokenStream {
    let read = body.fields.iter().enumerate().map(|(index, Field { member, default, .. })| {
        let slot = format_ident!("__slot{index}");
        match default {
            Some(Fallback::Base) => quote!(#member: #slot.unwrap_or(__base.#member)),
            _ => quote!(#member: #slot),
        }
    });
    let unread = body.unread.iter().map(|unread| {
        let member = &unread.member;
        let value = unread
            .value
            .as_ref()
            .map_or_else(|| quote!(__lib::None?), |value| fallback(value, member, &unread.ty));
        quote!(#member: #value)
    });
    let base = body.base.as_ref().map(base);
    quote!({ #base __lib::Some(#constructor { #(#read,)* #(#unread,)* }) })
}

/// Reads a field: its rules, transform and refines in turn, inside its `default` and `catch`.
pub fn field(field: &Field) -> TokenStream {
    let Field { ty, member, .. } = field;
    let slot = field_slot(field);
    let mut read = match &field.transform {
        None if field.foreign => {
            quote!(#slot::read(__reader, __field.rules).map(|__foreign| __foreign.0))
        }
        None => quote!(#slot::read(__reader, __field.rules)),
        Some(transform) => {
            let transformer = transformer(transform, ty);
            quote!(#transformer.read(__reader, __field.rules))
        }
    };
    read = refined(
        read,
        &field.refines,
        &quote!(#ty),
        &quote!((__field.shape)()),
        &quote!(__lib::None),
    );
    if let Some(default) = field.default.as_ref().filter(|it| !matches!(it, Fallback::Base)) {
        let value = fallback(default, member, ty);
        read = quote!(if __reader.defaults(__field) { let __given: #ty = #value; __lib::Some(__given) } else { #read });
    }
    if let Some(catch) = &field.catch {
        let value = given(catch, ty);
        read = quote!(__reader.catch::<#ty>(|__reader| #read, || #value));
    }
    read
}

/// Runs every refine, even after one has failed.
fn refined(
    read: TokenStream,
    refines: &[Refine],
    ty: &TokenStream,
    shape: &TokenStream,
    variant: &TokenStream,
) -> TokenStream {
    if refines.is_empty() {
        return read;
    }
    let verdicts = refines.iter().map(|refine| match (verdict(refine), refine.at()) {
        (issues, Some(at)) => quote!(__lib::placed(#issues, #shape, #variant, #at)),
        (issues, None) => issues,
    });
    quote!({
        let __start = __reader.start();
        let __read: __lib::Option<#ty> = #read;
        __read.filter(|__value| #(__reader.refined(__start, #shape, #verdicts))&*)
    })
}

/// The `Issues` that a refine finds in `__value`.
pub fn verdict(Refine { function, options, .. }: &Refine) -> TokenStream {
    let outcome = call(function, quote!(__value));
    match &options.message {
        Some(Keyed { value: message, .. }) => {
            quote_spanned!(at(function)=> <_ as __lib::BoolVerdict>::or_issue(#outcome, #message))
        }
        None => quote_spanned!(at(function)=> __lib::Verdict::into_issues(#outcome)),
    }
}

/// Declares `__base`.
pub fn base(base: &Base) -> TokenStream {
    match base {
        Base::Trait => quote!(let __base = <Self as __lib::Default>::default();),
        Base::Function(function) => quote!(let __base: Self = #function();),
    }
}

pub fn fallback(fallback: &Fallback, member: &Member, ty: &Type) -> TokenStream {
    match fallback {
        Fallback::Trait => quote_spanned!(at(ty)=> <#ty as __lib::HasDefault>::default()),
        Fallback::Base => quote!(__base.#member),
        Fallback::Function(function) => quote!(#function()),
        Fallback::Expr(expr) => given(expr, ty),
    }
}

/// A user's value. A string literal converts, so that `default = "none"` suits a `String`.
fn given(expr: &Expr, ty: &Type) -> TokenStream {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => {
            quote_spanned!(at(expr)=> <#ty as __lib::From<_>>::from(#expr))
        }
        _ => quote!(#expr),
    }
}
