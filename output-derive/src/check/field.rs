//! Checks one field's attributes against each other and against its type.

use serde_derive_internals::{ast, attr};
use syn::spanned::Spanned;
use syn::{Expr, Meta, Pat, Type};

use super::{OUR_ATTRIBUTES, aliases, refuse, types};
use crate::errors::{Errors, error};
use crate::model::{Body, Fallback, Field, Form, Transform, Unread};
use crate::parse::{self, FieldOptions, Options, Rules};

/// Adds a field to those that the model writes or to those that it doesn't.
pub fn add(
    body: &mut Body,
    container: &attr::Container,
    serde: &ast::Field<'_>,
    errors: &mut Errors,
) {
    let unread = |value| Unread { member: serde.member.clone(), ty: serde.ty.clone(), value };
    let skipped = |value: Option<Expr>| {
        let value = value.map(Fallback::Expr).or_else(|| serde_default(container, serde));
        unread(Some(value.unwrap_or(Fallback::Trait)))
    };
    let (attrs, before) = (&serde.original.attrs, errors.count());
    let why = "has no effect on a skipped field: remove one of the two";
    if serde.attrs.skip_deserializing() || (container.transparent() && !serde.attrs.transparent()) {
        refuse(attrs, &OUR_ATTRIBUTES, why, errors);
        return body.unread.push(skipped(None));
    }
    let (options, keys) = FieldOptions::read(attrs, errors);
    if let Some(skip) = options.skip {
        refuse(attrs, &["describe", "refine", "capture"], why, errors);
        for key in keys.iter().filter(|key| !key.path().is_ident("skip")) {
            errors.push(error(key.path(), format!("this {why}")));
        }
        return body.unread.push(skipped(skip.value));
    }
    // A refused key may have been a transform, which would make these checks of the type wrong.
    if errors.count() == before {
        check_type(&options, serde, errors);
    }
    check_options(&options, &keys, body.form, serde, errors);
    let field = field(body, container, serde, options, errors);
    if errors.count() == before { body.fields.push(field) } else { body.unread.push(unread(None)) }
}

fn field(
    body: &Body,
    container: &attr::Container,
    serde: &ast::Field<'_>,
    options: FieldOptions,
    errors: &mut Errors,
) -> Field {
    let attrs = &serde.original.attrs;
    refuse(attrs, &["capture"], "does not go on a field: put it on the type", errors);
    let transforms = [(options.transform, false), (options.try_transform, true)];
    let transform = transforms
        .into_iter()
        .find_map(|(function, fallible)| errors.handle(transform(function?.value, fallible)));
    let default =
        options.default.map(|default| default.value.map_or(Fallback::Trait, Fallback::Expr));
    let name = serde.attrs.name().deserialize_name();
    let refines = parse::refines(attrs, errors);
    for keyword in refines.iter().filter_map(|refine| refine.asyncness) {
        errors.push(error(keyword, "an async refine runs on a whole reply: put it on the type"));
    }
    let flatten = serde.attrs.flatten();
    Field {
        visibility: serde.original.vis.clone(),
        member: serde.member.clone(),
        ty: serde.ty.clone(),
        name: if body.form == Form::Tuple {
            body.fields.len().to_string()
        } else {
            name.value.clone()
        },
        aliases: aliases(serde.attrs.aliases(), name),
        description: parse::description(attrs, errors),
        flatten,
        inferred: options.inferred.is_some(),
        foreign: options.schemars.is_some(),
        rules: options.rules,
        transform,
        refines,
        // Only a field with a key or a position of its own can be missing.
        default: default
            .or_else(|| serde_default(container, serde))
            .filter(|_| !flatten && body.form != Form::Newtype),
        catch: options.catch.map(|catch| catch.value),
    }
}

/// The type of a transform's one argument is what the model writes.
fn transform(function: Expr, fallible: bool) -> syn::Result<Transform> {
    let Expr::Closure(closure) = &function else {
        return Ok(Transform { function: parse::unquoted(function)?, fallible });
    };
    match Vec::from_iter(&closure.inputs)[..] {
        [Pat::Type(typed)] if matches!(*typed.ty, Type::Reference(_)) => {
            Err(error(&typed.ty, "a transform takes an owned value: write `String`, not `&str`"))
        }
        [Pat::Type(_)] => Ok(Transform { function, fallible }),
        [untyped] => Err(error(
            untyped,
            "the model must know what to write: give this a type, as in `|text: String|`",
        )),
        _ => Err(error(
            closure,
            "a transform takes exactly one argument: the value that the model writes",
        )),
    }
}

fn check_options(
    options: &FieldOptions,
    keys: &[Meta],
    form: Form,
    serde: &ast::Field<'_>,
    errors: &mut Errors,
) {
    let mut refuse_key = |key, message: &str| errors.push(syn::Error::new(key, message));
    if let (Some(_), Some(second)) = (&options.transform, &options.try_transform) {
        refuse_key(
            second.key,
            "a field has one transform: keep `try_transform` if it can fail, else `transform`",
        );
    }
    if let Some(default) = &options.default
        && (form == Form::Newtype || serde.attrs.flatten())
    {
        refuse_key(
            default.key,
            "this field has no key of its own to leave out: put `default` on a named field",
        );
    }
    if let Some(catch) = &options.catch
        && serde.attrs.flatten()
    {
        refuse_key(
            catch.key,
            "`catch` can't replace flattened fields together: put it on each of them",
        );
    }
    let Some(schemars) = &options.schemars else { return };
    let rules = keys.iter().filter(|key| parse::knows::<Rules>(key)).map(|key| key.path().span());
    let transforms = options.transform.iter().chain(&options.try_transform);
    let clashes: Vec<_> = rules.chain(transforms.map(|transform| transform.key)).collect();
    for key in &clashes {
        refuse_key(
            *key,
            "a `schemars` field follows its type's own schema: remove this, and check the value with `#[refine(f)]`",
        );
    }
    if serde.attrs.flatten() {
        refuse_key(schemars.key, "a `schemars` field can't be flattened: remove `flatten`");
    } else if clashes.is_empty() && !cfg!(feature = "jsonschema") {
        refuse_key(
            schemars.key,
            r#"`schemars` needs a feature: add `features = ["jsonschema"]` to typed-output in Cargo.toml"#,
        );
    }
}

/// Checks a field whose own type is what the model writes.
fn check_type(options: &FieldOptions, serde: &ast::Field<'_>, errors: &mut Errors) {
    if options.transform.is_some() || options.try_transform.is_some() {
        return;
    }
    if let Some(with) = serde.attrs.deserialize_with() {
        let fix = "add `#[output(transform = f)]`, where `f` takes what the model should write";
        errors.push(error(
            with,
            format!("serde's `with` and `deserialize_with` hide this field's JSON form: {fix}"),
        ));
    }
    if serde.attrs.flatten() && types::is_never_object(serde.ty) {
        errors.push(error(
            serde.ty,
            "only a struct, an enum or a map can be flattened: remove `flatten`",
        ));
    }
    if let Type::Reference(_) = serde.ty {
        errors.push(error(
            serde.ty,
            "an output owns its data: use an owned type, such as `String` for `&str`",
        ));
    }
    errors.handle(types::check_range(&options.rules, serde.ty));
}

fn serde_default(container: &attr::Container, field: &ast::Field<'_>) -> Option<Fallback> {
    match field.attrs.default() {
        attr::Default::Default => Some(Fallback::Trait),
        attr::Default::Path(path) => Some(Fallback::Function(path.clone())),
        attr::Default::None => (!container.default().is_none()).then_some(Fallback::Base),
    }
}
