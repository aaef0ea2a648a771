//! Writes the impl: data and calls. The logic is in `output-core`, which `__lib` names.

mod bounds;
mod defaults;
mod partial;
mod read;
mod rules;
mod shape;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Type};

use crate::model::{Container, Transform};
use crate::parse::Refine;

pub fn implement(container: &Container<'_>) -> TokenStream {
    let Container { ident, library, .. } = container;
    let generics = bounds::with_bounds(container);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (shape, read) = (shape::container(container), read::container(container));
    let check_default = defaults::container(container);
    let kind = if container.capture.is_some() { quote!(Captured) } else { quote!(Plain) };
    let partial = partial::container(container, &generics);
    let growth = if partial.is_some() { quote!(Self) } else { quote!(__lib::Whole) };
    let capture = container.capture.as_ref().map(|function| {
        let text = call(function, quote!(self));
        let text = quote_spanned!(at(function)=> <_ as __lib::CaptureResult>::text(#text));
        quote! {
            #[automatically_derived]
            impl #impl_generics __lib::Capture for #ident #type_generics #where_clause {
                fn into_text(self) -> __lib::String {
                    #text
                }
            }
        }
    });
    let async_refines = (!container.async_refines.is_empty()).then(|| {
        let refines = container.async_refines.iter().map(|refine| async_refine(container, refine));
        quote! {
            fn async_refines() -> __lib::Vec<__lib::AsyncRefine<'static, Self>> {
                __lib::vec![#(#refines),*]
            }
        }
    });
    // Bounds that are consts get checked when the shape is evaluated. Do that in `cargo check` too.
    let evaluate = generics
        .params
        .is_empty()
        .then(|| quote!(const _: &__lib::Shape = <#ident as __lib::Output>::SHAPE;));
    let check_tool = container.tool.as_ref().map(
        |name| quote_spanned!(name.span()=> const _TOOL_NAME: () = __lib::check_tool_name(#name);),
    );
    quote! {
        const _: () = {
            use #library::__private as __lib;

            #[automatically_derived]
            impl #impl_generics __lib::Output for #ident #type_generics #where_clause {
                type Kind = __lib::#kind;
                type Growth = #growth;
                const SHAPE: &'static __lib::Shape = #shape;

                fn read(__reader: &mut __lib::Reader<'_>, _: &__lib::Rules) -> __lib::Option<Self> {
                    #read
                }

                #[inline]
                #[allow(unreachable_patterns)]
                fn check_default(__value: &Self, _: &__lib::Rules) -> __lib::Checked {
                    #check_default
                }

                #async_refines
            }

            #partial
            #capture
            #evaluate
            #check_tool
        };
    }
}

fn async_refine(container: &Container<'_>, refine: &Refine) -> TokenStream {
    let (function, variant) = (&refine.function, read::variant(container));
    let placed = refine.at().map_or_else(
        || quote!(#function),
        |path| {
            quote_spanned!(at(function)=> __lib::Placed {
                function: #function,
                shape: <Self as __lib::Output>::SHAPE,
                variant: (|__value: &Self| #variant) as fn(&Self) -> __lib::Option<__lib::usize>,
                at: #path,
            })
        },
    );
    quote_spanned!(at(function)=> __lib::IntoAsyncRefine::<Self, _>::erased(#placed))
}

/// A span that points at the user's tokens, yet is still known as generated, so lints pass over it.
fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// Builds a `Transform`. Every use has the same tokens, so that rustc reports a mistake in it once.
fn transformer(Transform { function, fallible }: &Transform, ty: &Type) -> TokenStream {
    match fallible {
        true => quote_spanned!(at(function)=> __lib::try_transform::<_, #ty, _, _>(#function)),
        false => quote_spanned!(at(function)=> __lib::transform::<_, #ty, _>(#function)),
    }
}

/// Calls a user's function. A path is called directly, so that `&String` can coerce to `&str`.
fn call(function: &Expr, argument: TokenStream) -> TokenStream {
    let span = at(function);
    let argument = argument.into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    match function {
        Expr::Path(_) => quote_spanned!(span=> #function(#(#argument)*)),
        _ => quote_spanned!(span=> __lib::call(#(#argument)*, #function)),
    }
}
