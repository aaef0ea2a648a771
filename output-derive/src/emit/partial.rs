//! The partial type that a stream fills, and the code that routes each update to its field.
//!
//! Its functions are `#[inline]`, so no machine code is made for a type that is never streamed.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Generics, Ident, Member, Type};

use super::read;
use crate::model::{Body, Container, Data, Field, Form, Variant};

/// `None` for a type that appears only when it is whole.
pub fn container(container: &Container<'_>, generics: &Generics) -> Option<TokenStream> {
    let Container { ident, visibility, .. } = container;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (partial, own) = (format_ident!("Partial_{}", *ident), quote!(#ident #type_generics));
    // A parameter may be used only by fields that the partial leaves out.
    let marker = (!generics.params.is_empty()).then(|| quote!(__lib::PhantomData<fn() -> #own>));
    let (definition, start, forms) = match &container.data {
        Data::Struct(body) if body.grows() => {
            let form = PartialBody { path: quote!(#partial), name: ident, body, marker };
            let (fields, blank) = (form.definition(true), form.blank());
            let definition = match body.is_named() {
                true => quote!(struct #partial #generics #where_clause #fields),
                false => quote!(struct #partial #generics #fields #where_clause;),
            };
            (
                definition,
                quote!(if __step.begins() { __lib::Some(#blank) } else { __lib::None }),
                vec![form],
            )
        }
        Data::Enum(choice) if grows(&choice.variants) => {
            let forms = choice.variants.iter().map(|Variant { ident, body, .. }| PartialBody {
                path: quote!(#partial::#ident),
                name: ident,
                body,
                marker: None,
            });
            let forms: Vec<_> = forms.collect();
            let (names, fields) = (
                forms.iter().map(|form| form.name),
                forms.iter().map(|form| form.definition(false)),
            );
            let marker = marker
                .map(|marker| quote!(#[doc(hidden)] __Never(::core::convert::Infallible, #marker)));
            let (indices, blanks) = (0..forms.len(), forms.iter().map(PartialBody::blank));
            let start = quote!(match __step.variant() { #(__lib::Some(#indices) => __lib::Some(#blanks),)* _ => __lib::None });
            (
                quote!(enum #partial #generics #where_clause { #(#names #fields,)* #marker }),
                start,
                forms,
            )
        }
        _ => return None,
    };
    let patterns: Vec<_> = forms.iter().map(PartialBody::pattern).collect();
    let (grow, debug) = (forms.iter().map(PartialBody::grow), forms.iter().map(PartialBody::debug));
    let turbofish = type_generics.as_turbofish();
    // A generic type is not probed: a const can't name its parameters, and its bounds cover them.
    let fields = forms.iter().flat_map(|form| &form.body.fields).filter(|field| !field.is_whole());
    let probed = fields.map(|field| &field.ty).filter(|_| generics.params.is_empty());
    let probed = one_type(&Vec::from_iter(probed));
    let about_partial = quote! {
        #[allow(unused_imports)]
        use __lib::{NotPart as _, Opaque as _};
        type __Readable = __lib::Readable<{ __lib::Probe::<#probed>::IS_PART }>;

        #[allow(dead_code, missing_docs, non_camel_case_types, non_snake_case, unnameable_types)]
        #visibility #definition

        #[automatically_derived]
        #[allow(unreachable_patterns)]
        impl #impl_generics __lib::fmt::Debug for #partial #type_generics #where_clause {
            #[inline]
            fn fmt(&self, __out: &mut __lib::fmt::Formatter<'_>) -> __lib::fmt::Result {
                match self { #(#patterns => #debug,)* _ => __out.write_str("") }
            }
        }
    };
    let about_partial = replace_self(about_partial, &quote!(#ident #turbofish));
    Some(quote! {
        #about_partial

        #[automatically_derived]
        #[allow(unreachable_patterns)]
        impl #impl_generics __lib::Growth<Self> for #own #where_clause {
            type Partial = #partial #type_generics;

            #[inline]
            fn start(__step: &mut __lib::Step<'_>) -> __lib::Option<#partial #type_generics> {
                #start
            }

            #[inline]
            fn grow(__partial: &mut #partial #type_generics, __step: &mut __lib::Step<'_>) {
                match __partial { #(#patterns => #grow,)* _ => {} }
            }
        }
    })
}

/// A tuple that is an output if all of `types` are. It nests, since an output has at most 12 items.
fn one_type(types: &[&Type]) -> TokenStream {
    if types.len() <= 12 {
        return quote!((#(#types,)*));
    }
    let halves = types.chunks(types.len().div_ceil(2)).map(one_type);
    quote!((#(#halves),*))
}

fn slot(ty: &Type) -> TokenStream {
    quote!(<__Readable as __lib::Shows<#ty>>)
}

fn grows(variants: &[Variant]) -> bool {
    variants.iter().any(|variant| variant.body.grows())
        && variants.iter().all(|variant| !variant.untagged)
}

impl Body {
    fn grows(&self) -> bool {
        self.form != Form::Unit && !self.fields.is_empty()
    }

    fn is_named(&self) -> bool {
        matches!(self.form, Form::Struct { .. })
            || self.fields.iter().any(|field| matches!(field.member, Member::Named(_)))
    }
}

impl Field {
    /// It appears in a partial only once it is complete, since its text alone doesn't say its value.
    fn is_whole(&self) -> bool {
        self.is_converted() || self.catch.is_some() || self.flatten
    }
}

/// The partial of a struct, or one variant of an enum's.
struct PartialBody<'a> {
    path: TokenStream,
    name: &'a Ident,
    body: &'a Body,
    marker: Option<TokenStream>,
}

impl PartialBody<'_> {
    /// Writes `part` for each field, then `last`, in the braces or parentheses that the type has.
    fn each(
        &self,
        part: impl Fn(usize, &Field, TokenStream) -> TokenStream,
        last: Option<TokenStream>,
    ) -> TokenStream {
        let named = self.body.is_named();
        let label = |name: &dyn ToTokens| if named { quote!(#name:) } else { quote!() };
        let parts = self
            .body
            .fields
            .iter()
            .enumerate()
            .map(|(index, field)| part(index, field, label(&field.member)));
        let (label, last) = (label(&quote!(__marker)), last.into_iter());
        match self.body.form {
            Form::Unit => quote!(),
            _ if named => quote!({ #(#parts,)* #(#label #last)* }),
            _ => quote!((#(#parts,)* #(#last)*)),
        }
    }

    fn definition(&self, with_visibility: bool) -> TokenStream {
        let declare = |_, field: &Field, label| {
            let (visibility, ty, slot) =
                (with_visibility.then_some(&field.visibility), &field.ty, slot(&field.ty));
            match field.is_whole() {
                true => quote!(#visibility #label __lib::Option<#ty>),
                false => quote!(#visibility #label __lib::Option<#slot::Partial>),
            }
        };
        self.each(declare, self.marker.clone())
    }

    fn blank(&self) -> TokenStream {
        let (path, marker) = (&self.path, self.marker.as_ref().map(|_| quote!(__lib::PhantomData)));
        let fields = self.each(|_, _, label| quote!(#label __lib::None), marker);
        quote!(#path #fields)
    }

    fn pattern(&self) -> TokenStream {
        let bind = |index, _: &Field, label| {
            let slot = format_ident!("__slot{index}");
            quote!(#label #slot)
        };
        let (path, fields) = (&self.path, self.each(bind, self.marker.as_ref().map(|_| quote!(_))));
        quote!(#path #fields)
    }

    fn grow(&self) -> TokenStream {
        let arms = self.body.fields.iter().enumerate().map(|(index, field)| {
            let (place, slot, read) = (format_ident!("__slot{index}"), slot(&field.ty), read::field(field));
            match field.is_whole() {
                true => quote!(__lib::Some(#index) => __step.feed_whole(#place, |__reader, __field| #read),),
                false => quote!(__lib::Some(#index) => #slot::feed(#place, __step),),
            }
        });
        quote!(match __step.field() { #(#arms)* _ => {} })
    }

    fn debug(&self) -> TokenStream {
        let name = self.name.to_string().replace("r#", "");
        let fields = self.body.fields.iter().enumerate().map(|(index, field)| {
            let (label, place) = (
                field.member.to_token_stream().to_string().replace("r#", ""),
                format_ident!("__slot{index}"),
            );
            quote!((#label, __lib::Show(#place).show()))
        });
        quote!(__lib::debug(__out, #name, &[#(#fields),*]))
    }
}

/// In the partial type's own items, `Self` would mean the wrong type.
fn replace_self(tokens: TokenStream, own: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => own.clone(),
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), replace_self(group.stream(), own));
            replaced.set_span(group.span());
            replaced.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}
