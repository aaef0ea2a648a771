//! The checks that decide whether a bare or serde `default` may be used.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::read;
use super::shape::slot;
use crate::model::{Body, Container, Data, Fallback, Field};
use crate::parse::Refine;

/// The `default` function of a field's shape. It makes the value only if a check could refuse it.
pub fn is_usable(body: &Body, field: &Field, has_rules: bool) -> Option<TokenStream> {
    let (default, ty) = (field.default.as_ref()?, &field.ty);
    let can_fail = match default {
        Fallback::Expr(_) => return Some(quote!(|_| true)),
        _ if !field.refines.is_empty() => quote!(true),
        _ if field.is_converted() => quote!(false),
        _ if has_rules => quote!(true),
        _ => quote!(__lib::holds_derived((__field.shape)())),
    };
    let base = body.base.as_ref().filter(|_| matches!(default, Fallback::Base)).map(read::base);
    let value = read::fallback(default, &field.member, ty);
    let checked = check(field, &quote!(&__given), &quote!(__lib::slice::from_ref(__field), 0));
    Some(quote!(|__field| !#can_fail || { #base let __given: #ty = #value; #checked.is_some() }))
}

/// The body of `check_default`, for when this type is in another's default.
pub fn container(container: &Container<'_>) -> TokenStream {
    let bodies = match &container.data {
        _ if container.packed => Vec::new(),
        Data::Struct(body) => vec![(quote!(Self), body)],
        Data::Enum(choice) => {
            (choice.variants.iter().map(|variant| (&variant.ident, &variant.body)))
                .map(|(ident, body)| (quote!(Self::#ident), body))
                .collect()
        }
        Data::Converted { .. } | Data::Invalid => Vec::new(),
    };
    let arms = bodies.iter().enumerate().map(|(variant, (path, body))| {
        let members = body.fields.iter().map(|field| &field.member);
        let slots = Vec::from_iter((0..body.fields.len()).map(|at| format_ident!("__slot{at}")));
        let checks = (body.fields.iter().zip(&slots).enumerate())
            .map(|(index, (field, slot))| check(field, &quote!(#slot), &quote!(__fields, #index)));
        quote!(#path { #(#members: #slots,)* .. } => {
            let __fields = __lib::fields_of(<Self as __lib::Output>::SHAPE, #variant);
            __lib::all_passed(#variant, &[#(#checks),*])
        })
    });
    let fields = quote!((match __value { #(#arms)* _ => __lib::passed(()) }));
    refined(fields, &container.refines, &quote!(__value))
}

fn check(field: &Field, value: &TokenStream, place: &TokenStream) -> TokenStream {
    let slot = slot(&field.ty);
    let checked = match field.is_converted() {
        true => quote!(__lib::passed(())),
        false => quote!(#slot::check_default(#value, #place)),
    };
    refined(checked, &field.refines, value)
}

fn refined(checked: TokenStream, refines: &[Refine], value: &TokenStream) -> TokenStream {
    if refines.is_empty() {
        return checked;
    }
    let verdicts = refines.iter().map(read::verdict);
    quote!(#checked.filter(|_| { let __value = #value; #(#verdicts.is_empty())&&* }))
}
