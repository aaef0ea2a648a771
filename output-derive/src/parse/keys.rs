//! Hands an attribute's keys to darling, and reports each one that it refuses.

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::path_to_string;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use super::{FieldOptions, Rules};
use crate::errors::{Errors, error};

/// The keys that may be written in one place.
pub trait Options: FromMeta + Default {
    /// The error for an attribute that holds no list of keys.
    const USAGE: &str;
    /// Ends the error for a key that goes on a field.
    const NOT_HERE: &str = "in its `#[output(...)]`";

    /// Reads every `#[output(...)]`. Returns the options, and the keys that they came from.
    fn read(attrs: &[Attribute], errors: &mut Errors) -> (Self, Vec<Meta>) {
        let lists = attrs.iter().filter(|attr| attr.path().is_ident("output"));
        let keys = lists.filter_map(|attr| errors.handle(Self::keys(&attr.meta))).flatten();
        Self::from_keys(keys.collect(), errors)
    }

    fn keys(list: &Meta) -> syn::Result<Vec<Meta>> {
        match list {
            Meta::List(list) if !list.tokens.is_empty() => list
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .map(Vec::from_iter),
            _ => Err(error(list, Self::USAGE)),
        }
    }

    /// Leaves out the keys at fault, so that the others still take effect.
    fn from_keys(keys: Vec<Meta>, errors: &mut Errors) -> (Self, Vec<Meta>) {
        if let Ok(options) = parse(&keys) {
            return (options, keys);
        }
        let (mut options, mut accepted) = (Self::default(), Vec::new());
        for key in keys {
            match parse(&[&accepted[..], std::slice::from_ref(&key)].concat()) {
                Ok(parsed) => {
                    options = parsed;
                    accepted.push(key);
                }
                Err(refusal) => report::<Self>(&key, refusal, errors),
            }
        }
        (options, accepted)
    }
}

pub fn parse<T: FromMeta>(keys: &[Meta]) -> darling::Result<T> {
    T::from_list(&Vec::from_iter(keys.iter().cloned().map(NestedMeta::Meta)))
}

/// Whether `T` has this key, whatever its value.
pub fn knows<T: FromMeta>(key: &Meta) -> bool {
    unknown::<T>(key).is_none()
}

/// For a key that `T` lacks, darling's suggestion, which may be empty.
fn unknown<T: FromMeta>(key: &Meta) -> Option<String> {
    let refusal = parse::<T>(&[Meta::Path(key.path().clone())]).err()?.to_string();
    let hint = refusal.strip_prefix(&darling::Error::unknown_field_path(key.path()).to_string())?;
    Some(hint.trim_start_matches(". ").to_lowercase())
}

/// darling's errors underline only their first token, so they are moved to the key's own tokens.
fn report<T: Options>(key: &Meta, refusal: darling::Error, errors: &mut Errors) {
    let (path, name) = (key.path(), path_to_string(key.path()));
    let message = syn::Error::from(refusal).to_string();
    if let Some(hint) = unknown::<T>(key) {
        errors.push(error(path, advice::<T>(key, &name, &hint)));
    } else if message == darling::Error::duplicate_field(&name).to_string() {
        errors.push(error(path, format!("`{name}` is given twice: keep one")));
    } else if name == "each" {
        errors.handle(Rules::keys(key)).map(|rules| Rules::from_keys(rules, errors));
    } else if let Meta::NameValue(pair) = key {
        errors.push(error(&pair.value, message));
    } else {
        errors.push(error(key, message));
    }
}

/// Where a key belongs, or what other libraries' word for it is here.
fn advice<T: Options>(key: &Meta, name: &str, hint: &str) -> String {
    let hint = match name {
        _ if knows::<FieldOptions>(key) => {
            return format!("`{name}` goes on a field, {}", T::NOT_HERE);
        }
        "name" => {
            return r#"`name` names a type's tool: to rename a field, use `#[serde(rename = "...")]`"#.into();
        }
        "at" => return r#"`at` goes in a refine: `#[refine(f, at = "field")]`"#.into(),
        "path" | "field" if knows::<T>(&syn::parse_quote!(at)) => "did you mean `at`?",
        "crate" => return "`crate` goes on the type: move it there".into(),
        "describe" | "refine" | "capture" => {
            return format!("`{name}` is an attribute of its own: write `#[{name}(...)]`");
        }
        "rename" | "rename_all" | "alias" | "flatten" | "tag" | "untagged" => {
            return format!("`{name}` is serde's key: move it into `#[serde(...)]`");
        }
        "min" | "max" => "use `range = 1..=9` for a number, or `len = 1..=9`",
        "min_len" | "max_len" | "min_length" | "max_length" | "non_empty" => {
            "use `len = 1..`, `len = ..=9` or `len = 1..=9`"
        }
        "regex" => "did you mean `pattern`?",
        "description" => r#"write `#[describe("...")]`"#,
        _ if hint.is_empty() => "the docs of `derive(Output)` list the keys",
        _ => hint,
    };
    format!("unknown key `{name}`: {hint}")
}
