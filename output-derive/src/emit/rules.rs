//! A field's rules. Each requires a trait of the field's type, with the span of its key, so that the
//! error for a rule on the wrong type underlines that key.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::{at, transformer};
use crate::model::Field;
use crate::parse::{Bound, Bounds, Keyed, Literal, Rules};

/// What the model writes, to which rules apply.
pub enum Subject {
    Type(TokenStream),
    /// A `PhantomData` of a transform's argument, whose type has no name here.
    TransformInput(TokenStream),
}

impl Subject {
    pub fn of(field: &Field) -> Self {
        match &field.transform {
            Some(transform) => {
                let transformer = transformer(transform, &field.ty);
                Self::TransformInput(quote!(#transformer.input))
            }
            None => Self::Type(field.ty.to_token_stream()),
        }
    }

    /// Code that compiles only if the subject has the `needed` trait, and gives that trait's const.
    fn require(&self, key: Span, needed: &str, constant: &str) -> TokenStream {
        let ident = |name: &str| Ident::new(name, key);
        match self {
            Self::Type(ty) => {
                let (needed, constant) = (ident(needed), ident(constant));
                quote_spanned!(key=> <__lib::At<#ty> as __lib::#needed>::#constant)
            }
            Self::TransformInput(input_type) => {
                let function = ident(&constant.to_lowercase());
                quote_spanned!(at(&key)=> __lib::input::#function({ #input_type }))
            }
        }
    }

    fn item(&self, key: Span) -> Self {
        let item = self.require(key, "HasItems", "Item");
        if let Self::Type(_) = self { Self::Type(item) } else { Self::TransformInput(item) }
    }
}

/// A `&'static Rules`, unless there are none.
pub fn build(rules: &Rules, subject: &Subject) -> Option<TokenStream> {
    let Rules { len, range, pattern, unique, trim, coerce, each } = rules;
    let mut parts = Vec::new();
    if let Some(Keyed { key, value }) = len {
        let Bounds { min, max, exclusive } = &value.0;
        let fits = subject.require(*key, "HasLen", "LEN");
        let end = |bound: &Option<Bound>, open| {
            bound.as_ref().map_or(open, |bound| bound.expr.to_token_stream())
        };
        let (min, max) = (end(min, quote!(0)), end(max, quote!(__lib::usize::MAX)));
        let len =
            quote_spanned!(at(key)=> __lib::len(__lib::Len { min: #min, max: #max }, #exclusive));
        parts.push(quote!(len: { let _ = #fits; #len }));
    }
    if let Some(Keyed { key, value: Bounds { min, max, exclusive } }) = range {
        let ranged = subject.require(*key, "HasRange", "RANGE");
        let (min, max) = (limit(min.as_ref(), &ranged), limit(max.as_ref(), &ranged));
        parts.push(quote_spanned!(at(key)=> range: __lib::range(#ranged.0, __lib::Range { min: #min, max: #max, exclusive: #exclusive })));
    }
    if let Some(Keyed { key, value }) = pattern {
        let (fits, source) = (subject.require(*key, "IsString", "STRING"), &value.0);
        parts.push(quote!(pattern: {
            static __PATTERN: __lib::Pattern = __lib::Pattern::new(#source);
            let _ = #fits;
            __lib::Some(|| &__PATTERN)
        }));
    }
    for (name, flag, needed, constant) in [
        (quote!(unique), unique, "IsList", "LIST"),
        (quote!(trim), trim, "IsString", "STRING"),
        (quote!(coerce), coerce, "Coerces", "COERCES"),
    ] {
        let fits = flag.as_ref().map(|flag| subject.require(flag.key, needed, constant));
        parts.extend(fits.map(|fits| quote!(#name: #fits)));
    }
    if let Some(Keyed { key, value }) = each {
        parts.extend(
            build(value, &subject.item(*key)).map(|inner| quote!(each: __lib::Some(#inner))),
        );
    }
    (!parts.is_empty()).then(|| quote!(&__lib::Rules { #(#parts,)* ..__lib::Rules::NONE }))
}

fn limit(bound: Option<&Bound>, ranged: &TokenStream) -> TokenStream {
    let Some(Bound { expr, literal }) = bound else { return quote!(__lib::None) };
    let (int, float) = match *literal {
        Some(Literal::Int(int)) => (int, int as f64),
        Some(Literal::Float(float)) => (float as i128, float),
        None => {
            return quote_spanned!(at(expr)=> const {
                let __bound = const { &(#expr) };
                let (__number, __value) = #ranged.caster(__bound).cast(__bound);
                __lib::Some(__lib::Limit { int: __number as __lib::i128, float: __number as __lib::f64, value: __value })
            });
        }
    };
    quote!(__lib::Some(__lib::Limit::new(#int, #float)))
}
