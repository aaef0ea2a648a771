//! Joins serde's reading of a type with our attributes, and refuses what doesn't fit together.

mod field;
mod place;
mod types;

use std::collections::BTreeSet;

use quote::{ToTokens, format_ident};
use serde_derive_internals::ast::{self, Style};
use serde_derive_internals::attr::{self, TagType};
use serde_derive_internals::name::Name;
use serde_derive_internals::{Ctxt, Derive};
use syn::ext::IdentExt;
use syn::{Attribute, DeriveInput, WherePredicate, parse_quote};

use crate::errors::{Errors, error};
use crate::model::{Base, Body, Container, Data, Enum, Form, Layout, Variant};
use crate::parse::{self, Options, TypeOptions, VariantOptions};

const OUR_ATTRIBUTES: [&str; 4] = ["describe", "refine", "capture", "output"];

pub fn container<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Container<'a> {
    let (options, _) = TypeOptions::read(&input.attrs, errors);
    let serde = read_serde(input, errors);
    let name = serde.as_ref().map_or_else(
        || input.ident.unraw().to_string(),
        |serde| serde.attrs.name().deserialize_name().value.clone(),
    );
    let (async_refines, refines) = parse::refines(&input.attrs, errors)
        .into_iter()
        .partition(|refine| refine.asyncness.is_some());
    let mut container = Container {
        ident: &input.ident,
        visibility: &input.vis,
        generics: &input.generics,
        library: options.library.map_or_else(|| parse_quote!(::typed_output), |path| path.value),
        tool: options.name.map(|name| name.value),
        name,
        bounds: serde.as_ref().map_or_else(Vec::new, serde_bounds),
        description: parse::description(&input.attrs, errors),
        refines,
        async_refines,
        capture: parse::capture(&input.attrs, errors),
        packed: serde.as_ref().is_some_and(|serde| serde.attrs.is_packed()),
        data: serde.map_or(Data::Invalid, |serde| data(&serde, errors)),
    };
    let refines = container.refines.iter_mut().chain(&mut container.async_refines);
    place::check(&container.data, refines, errors);
    container
}

fn read_serde<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Option<ast::Container<'a>> {
    if let syn::Data::Union(union) = &input.data {
        errors.push(error(union.union_token, "a union has no JSON form: use an enum"));
        return None;
    }
    let context = Ctxt::new();
    let serde =
        ast::Container::from_ast(&context, input, Derive::Deserialize, &format_ident!("__private"));
    errors.handle(context.check());
    serde
}

/// Every `#[serde(bound)]` on the type, its variants and its fields.
fn serde_bounds(serde: &ast::Container<'_>) -> Vec<WherePredicate> {
    let mut bounds = vec![serde.attrs.de_bound()];
    if let ast::Data::Enum(variants) = &serde.data {
        bounds.extend(variants.iter().map(|variant| variant.attrs.de_bound()));
    }
    bounds.extend(serde.data.all_fields().map(|field| field.attrs.de_bound()));
    bounds.into_iter().flatten().flatten().cloned().collect()
}

fn data(serde: &ast::Container<'_>, errors: &mut Errors) -> Data {
    let attrs = &serde.attrs;
    if let Some(from) = attrs.type_from().or(attrs.type_try_from()) {
        let advice =
            format!("the model writes a `{}`, so put it on that type", from.to_token_stream());
        let variants =
            if let ast::Data::Enum(variants) = &serde.data { &variants[..] } else { &[] };
        let on_fields = serde.data.all_fields().map(|field| &field.original.attrs);
        for attrs in variants.iter().map(|variant| &variant.original.attrs).chain(on_fields) {
            refuse(attrs, &OUR_ATTRIBUTES, &format!("has no effect here: {advice}"), errors);
        }
        return Data::Converted {
            from: Box::new(from.clone()),
            fallible: attrs.type_from().is_none(),
        };
    }
    let variants = match &serde.data {
        ast::Data::Struct(style, fields) => {
            return Data::Struct(body(serde, *style, fields, errors));
        }
        ast::Data::Enum(variants) => {
            variants.iter().filter(|variant| !is_skipped(variant, errors)).collect::<Vec<_>>()
        }
    };
    let mut names = Names::default();
    let variants: Vec<_> =
        variants.into_iter().map(|each| variant(serde, each, &mut names, errors)).collect();
    if variants.is_empty() {
        errors.push(error(&serde.ident, "the model needs at least one variant to choose from"));
        return Data::Invalid;
    }
    let layout = match attrs.tag() {
        TagType::External | TagType::None => Layout::External,
        TagType::Internal { tag } => Layout::Internal(tag.clone()),
        TagType::Adjacent { tag, content } => Layout::Adjacent(tag.clone(), content.clone()),
    };
    Data::Enum(Enum { layout, variants, deny_unknown: attrs.deny_unknown_fields() })
}

fn is_skipped(variant: &ast::Variant<'_>, errors: &mut Errors) -> bool {
    let attrs = &variant.original.attrs;
    let is_skipped =
        VariantOptions::read(attrs, errors).0.skip.is_some() || variant.attrs.skip_deserializing();
    if is_skipped {
        refuse(
            attrs,
            &["describe", "refine", "capture"],
            "has no effect on a skipped variant: remove one of the two",
            errors,
        );
    }
    is_skipped
}

fn variant(
    serde: &ast::Container<'_>,
    variant: &ast::Variant<'_>,
    names: &mut Names,
    errors: &mut Errors,
) -> Variant {
    let attrs = &variant.original.attrs;
    refuse(
        attrs,
        &["refine", "capture"],
        "does not go on a variant: put it on the enum or on a field",
        errors,
    );
    if let Some(with) = variant.attrs.deserialize_with() {
        errors.push(error(
            with,
            "this hides the variant's JSON form: use `#[output(transform = f)]` on its fields",
        ));
    }
    let untagged = variant.attrs.untagged() || matches!(serde.attrs.tag(), TagType::None);
    let name = variant.attrs.name().deserialize_name();
    if !untagged {
        names.claim(variant.attrs.aliases(), &variant.ident, errors);
    }
    let mut body = body(serde, variant.style, &variant.fields, errors);
    if body.form == Form::Newtype && body.fields.is_empty() {
        body.form = Form::Unit;
    }
    if let (TagType::Internal { .. }, Form::Newtype, [field], false) =
        (serde.attrs.tag(), body.form, &body.fields[..], untagged)
        && field.transform.is_none()
        && types::is_never_object(&field.ty)
    {
        errors.push(error(
            &field.ty,
            r#"only an object can hold a tag: name this field, or add `#[serde(content = "...")]`"#,
        ));
    }
    Variant {
        ident: variant.ident.clone(),
        name: name.value.clone(),
        aliases: aliases(variant.attrs.aliases(), name),
        description: parse::description(attrs, errors),
        untagged,
        other: variant.attrs.other(),
        body,
    }
}

fn body(
    serde: &ast::Container<'_>,
    style: Style,
    fields: &[ast::Field<'_>],
    errors: &mut Errors,
) -> Body {
    let form = match style {
        _ if serde.attrs.transparent() => Form::Newtype,
        Style::Struct => Form::Struct { deny_unknown: serde.attrs.deny_unknown_fields() },
        Style::Tuple => Form::Tuple,
        Style::Newtype => Form::Newtype,
        Style::Unit => Form::Unit,
    };
    let base = match serde.attrs.default() {
        attr::Default::None => None,
        attr::Default::Default => Some(Base::Trait),
        attr::Default::Path(path) => Some(Base::Function(path.clone())),
    };
    let mut body = Body { form, base, fields: Vec::new(), unread: Vec::new() };
    let mut names = Names::default();
    for each in fields {
        if matches!(form, Form::Struct { .. })
            && !each.attrs.skip_deserializing()
            && !each.attrs.flatten()
        {
            names.claim(each.attrs.aliases(), &each.member, errors);
        }
        field::add(&mut body, &serde.attrs, each, errors);
    }
    body
}

/// The JSON names in use among sibling fields or variants.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    fn claim(&mut self, names: &BTreeSet<Name>, owner: impl ToTokens, errors: &mut Errors) {
        for name in names.iter().filter(|name| !self.0.insert(name.value.clone())) {
            errors.push(error(
                &owner,
                format!("the JSON name {:?} is already taken: rename one of the two", name.value),
            ));
        }
    }
}

fn aliases(all: &BTreeSet<Name>, name: &Name) -> Vec<String> {
    all.iter().filter(|alias| *alias != name).map(|alias| alias.value.clone()).collect()
}

/// Reports each attribute with one of these names, which would otherwise be ignored in silence.
fn refuse(attrs: &[Attribute], names: &[&str], why: &str, errors: &mut Errors) {
    for attr in attrs {
        if let Some(name) = names.iter().find(|name| attr.path().is_ident(name)) {
            errors.push(error(attr, format!("`#[{name}]` {why}")));
        }
    }
}
