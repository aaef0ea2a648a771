//! Bounds for a generic type, on just the parameters that its fields need them for.

use syn::visit::{self, Visit};
use syn::{Generics, Type, TypePath, WherePredicate, parse_quote};

use crate::model::{Body, Container, Data, Fallback};

pub fn with_bounds(container: &Container<'_>) -> Generics {
    let mut bounds = Bounds { generics: container.generics, predicates: Vec::new() };
    match &container.data {
        Data::Struct(body) => bounds.body(body),
        Data::Enum(choice) => choice.variants.iter().for_each(|variant| bounds.body(&variant.body)),
        Data::Converted { from, .. } => bounds.read(from),
        Data::Invalid => {}
    }
    let mut generics = container.generics.clone();
    generics.make_where_clause().predicates.extend(bounds.predicates);
    generics
}

struct Bounds<'a> {
    generics: &'a Generics,
    predicates: Vec<WherePredicate>,
}

impl Bounds<'_> {
    fn body(&mut self, body: &Body) {
        for field in &body.fields {
            if field.transform.is_none() {
                self.read(&field.ty);
            }
            self.fallback(field.default.as_ref(), &field.ty);
        }
        for unread in &body.unread {
            self.fallback(unread.value.as_ref(), &unread.ty);
        }
    }

    /// Bounds the parameters and not the field's type, which would be circular for a recursive one.
    fn read(&mut self, ty: &Type) {
        for parameter in self.parameters_in(ty) {
            self.predicates.push(parse_quote!(#parameter: __lib::Part));
        }
    }

    fn fallback(&mut self, fallback: Option<&Fallback>, ty: &Type) {
        match fallback {
            Some(Fallback::Trait) if !self.parameters_in(ty).is_empty() => {
                self.predicates.push(parse_quote!(#ty: __lib::Default))
            }
            Some(Fallback::ContainerTrait) if !self.generics.params.is_empty() => {
                self.predicates.push(parse_quote!(Self: __lib::Default));
            }
            _ => {}
        }
    }

    /// Each `T` or `T::Item` in `ty`.
    fn parameters_in<'t>(&self, ty: &'t Type) -> Vec<&'t TypePath> {
        let mut finder = Finder { generics: self.generics, found: Vec::new() };
        finder.visit_type(ty);
        finder.found
    }
}

struct Finder<'a, 't> {
    generics: &'a Generics,
    found: Vec<&'t TypePath>,
}

impl<'t> Visit<'t> for Finder<'_, 't> {
    fn visit_type_path(&mut self, ty: &'t TypePath) {
        let segments = &ty.path.segments;
        if segments.first().is_some_and(|first| {
            self.generics.type_params().any(|param| param.ident == first.ident)
        }) {
            self.found.push(ty);
        } else if segments.last().is_none_or(|last| last.ident != "PhantomData") {
            visit::visit_type_path(self, ty);
        }
    }
}
