//! The `const` shape. Whatever has its default value is left out, to keep the expansion small.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{LitStr, Type};

use super::rules::{self, Subject};
use super::{at, defaults, transformer};
use crate::model::{Body, Container, Data, Enum, Field, Form, Layout, Variant, rust_name};
use crate::parse::Refine;

pub fn container(container: &Container<'_>) -> TokenStream {
    let Container { name, tool, .. } = container;
    let tool = tool.as_ref().map_or_else(|| name.to_snake_case(), LitStr::value);
    let refines_async = !container.async_refines.is_empty();
    let description =
        container.description.as_ref().map_or_else(|| quote!(""), |text| quote!(#text));
    let shape = match &container.data {
        Data::Struct(fields) => body(fields).unwrap_or_else(|| quote!(__lib::Shape::Null)),
        Data::Enum(variants) => choice(variants),
        Data::Converted { from, .. } => {
            let slot = slot(from);
            quote!(__lib::Shape::Newtype(&__lib::Field { shape: #slot::shape, ..__lib::Field::NEW }))
        }
        Data::Invalid => quote!(__lib::Shape::Any),
    };
    let places = places(container);
    quote! {
        &__lib::Shape::Named(__lib::Named {
            name: #name,
            tool: #tool,
            description: #description,
            refines_async: #refines_async,
            places: &[#(#places),*],
            identity: (__lib::type_name::<Self>, ::core::line!()),
            shape: &#shape,
        })
    }
}

/// The type as a `FieldType`, through which every use of it goes.
pub fn slot(ty: &Type) -> TokenStream {
    quote_spanned!(at(ty)=> <#ty as __lib::FieldType>)
}

/// The same for a field with no transform, which may be a `schemars` one.
pub fn field_slot(Field { ty, foreign, .. }: &Field) -> TokenStream {
    if *foreign {
        quote_spanned!(at(ty)=> <__lib::Foreign<#ty> as __lib::FieldType>)
    } else {
        slot(ty)
    }
}

fn choice(choice: &Enum) -> TokenStream {
    let layout = match &choice.layout {
        Layout::External => quote!(External),
        Layout::Internal(tag) => quote!(Internal(#tag)),
        Layout::Adjacent(tag, content) => quote!(Adjacent(#tag, #content)),
    };
    let (variants, deny_unknown) = (choice.variants.iter().map(variant), choice.deny_unknown);
    quote! {
        __lib::Shape::Enum(__lib::Enum { layout: __lib::Layout::#layout, variants: &[#(#variants),*], deny_unknown: #deny_unknown })
    }
}

fn variant(variant: &Variant) -> TokenStream {
    let Variant { name, aliases, .. } = variant;
    let parts = [
        (!aliases.is_empty()).then(|| quote!(aliases: &[#(#aliases),*])),
        variant.description.as_ref().map(|text| quote!(description: #text)),
        body(&variant.body).map(|shape| quote!(content: __lib::Some(&#shape))),
        variant.untagged.then(|| quote!(untagged: true)),
        variant.other.then(|| quote!(other: true)),
    ];
    let parts = parts.iter().flatten();
    quote!(__lib::Variant { name: #name, #(#parts,)* ..__lib::Variant::NEW })
}

/// `None` for a unit.
fn body(body: &Body) -> Option<TokenStream> {
    let mut fields = body.fields.iter().map(|own| field(body, own));
    match body.form {
        Form::Unit => None,
        Form::Newtype => fields.next().map(|field| quote!(__lib::Shape::Newtype(&#field))),
        Form::Tuple => Some(quote!(__lib::Shape::Tuple(&[#(#fields),*]))),
        Form::Struct { deny_unknown } => Some(
            quote!(__lib::Shape::Struct(__lib::Struct { fields: &[#(#fields),*], deny_unknown: #deny_unknown })),
        ),
    }
}

fn field(body: &Body, field: &Field) -> TokenStream {
    let Field { name, aliases, .. } = field;
    let (shape, ident) = (written(field), rust_name(&field.member));
    let needs_escapes = name.contains(|c: char| c < ' ' || c == '"' || c == '\\');
    let rules = rules::build(&field.rules, &Subject::of(field));
    let default = defaults::is_usable(body, field, rules.is_some());
    let parts = [
        (ident != *name).then(|| quote!(ident: #ident)),
        (!aliases.is_empty()).then(|| quote!(aliases: &[#(#aliases),*])),
        field.description.as_ref().map(|text| quote!(description: #text)),
        rules.map(|rules| quote!(rules: #rules)),
        default.map(|is_usable| quote!(default: #is_usable)),
        field.catch.as_ref().map(|_| quote!(catch: true)),
        field.inferred.then(|| quote!(inferred: true)),
        field.flatten.then(|| quote!(flatten: true)),
        (field.flatten || needs_escapes).then(|| quote!(verbatim: false)),
    ];
    let parts = parts.iter().flatten();
    quote!(__lib::Field { name: #name, shape: #shape, #(#parts,)* ..__lib::Field::NEW })
}

/// The function that gives the shape of what the model writes for a field.
fn written(field: &Field) -> TokenStream {
    match &field.transform {
        Some(transform) => {
            let transformer = transformer(transform, &field.ty);
            quote!(#transformer.shape)
        }
        None => {
            let slot = field_slot(field);
            quote!(#slot::shape)
        }
    }
}

fn places(container: &Container<'_>) -> Vec<TokenStream> {
    let own = container.refines.iter().chain(&container.async_refines).filter_map(Refine::at);
    let mut places =
        Vec::from_iter(own.map(|at| quote!(__lib::Place { path: #at, field: __lib::None })));
    for field in container.data.bodies().into_iter().flat_map(|body| &body.fields) {
        for at in field.refines.iter().filter_map(Refine::at) {
            let shape = written(field);
            places.push(quote!(__lib::Place { path: #at, field: __lib::Some(#shape) }));
        }
    }
    places
}
