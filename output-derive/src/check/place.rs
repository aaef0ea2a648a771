//! Checks the `at` of a refine, as far as the type's own definition shows. What lies inside other
//! types is followed by `Format::check`.

use syn::LitStr;

use super::types;
use crate::errors::{Errors, error};
use crate::model::{Body, Data, Field, Form, rust_name};
use crate::parse::Refine;

/// Checks the `at` of each of the type's `refines`, and of its fields' own.
pub fn check<'a>(data: &Data, refines: impl Iterator<Item = &'a mut Refine>, errors: &mut Errors) {
    for field in data.bodies().iter().flat_map(|body| &body.fields) {
        for at in field.refines.iter().filter_map(Refine::at) {
            let checked = steps(at).and_then(|steps| inside(field, &steps, at));
            errors.handle(checked.map_err(|why| match at.value() == rust_name(&field.member) {
                true => error(at, "a field's refine already points at that field: remove `at`"),
                false => why,
            }));
        }
    }
    for at in refines.filter_map(|refine| Some(&mut refine.options.at.as_mut()?.value)) {
        // A key with a dot or a bracket in it would be read as a longer path.
        let mut fields = data.bodies().into_iter().flat_map(|body| &body.fields);
        if let Some(field) = fields.find(|it| it.name == at.value() && it.name.contains(['.', '[']))
        {
            *at = LitStr::new(&rust_name(&field.member), at.span());
        }
        errors.handle(on_type(data, at));
    }
}

fn steps(at: &LitStr) -> syn::Result<Vec<String>> {
    let path = at.value();
    let steps = path.strip_prefix('[').unwrap_or(&path).split(['.', '[']);
    let steps = Vec::from_iter(steps.map(|step| step.strip_suffix(']').unwrap_or(step).to_owned()));
    if steps.contains(&String::new()) || path.matches('[').count() != path.matches(']').count() {
        return Err(error(at, r#"`at` takes a field or a path, such as "guests[0].name""#));
    }
    Ok(steps)
}

fn on_type(data: &Data, at: &LitStr) -> syn::Result<()> {
    let (steps, bodies) = (steps(at)?, data.bodies());
    let name = steps[0].trim_start_matches("r#");
    let fields = bodies.iter().flat_map(|body| &body.fields);
    let unread = bodies.iter().flat_map(|body| &body.unread);
    let skipped = unread.clone().any(|it| it.value.is_some() && rust_name(&it.member) == name);
    let is_named = |field: &&Field| {
        let is_key = field.name == name || field.aliases.iter().any(|alias| alias == name);
        rust_name(&field.member) == name || (is_key && !skipped)
    };
    let checks = fields.clone().filter(is_named).map(|field| inside(field, &steps[1..], at));
    if let Some(outcome) = checks.reduce(Result::or) {
        return outcome;
    }
    if skipped {
        return Err(error(at, format!("`{name}` is skipped: name a field that the model writes")));
    }
    let may_be_elsewhere = match data {
        Data::Struct(body) => holds_others(body),
        Data::Enum(choice) => choice
            .variants
            .iter()
            .any(|variant| variant.name == name || holds_others(&variant.body)),
        Data::Converted { .. } | Data::Invalid => true,
    };
    // A field that was refused has an error of its own.
    if may_be_elsewhere || unread.clone().any(|field| field.value.is_none()) {
        return Ok(());
    }
    let mut names = Vec::new();
    for name in fields.map(|field| format!("`{}`", rust_name(&field.member))) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let fix = match &names[..] {
        [] => "remove `at`".into(),
        names => format!("the fields are {}", names.join(", ")),
    };
    Err(error(at, format!("there is no field `{name}`: {fix}")))
}

/// Whether another type's fields stand as its own.
fn holds_others(body: &Body) -> bool {
    body.fields
        .iter()
        .any(|field| field.flatten || (body.form == Form::Newtype && may_have_keys(field)))
}

fn may_have_keys(field: &Field) -> bool {
    field.is_converted() || !types::is_never_object(&field.ty)
}

/// Checks the steps that lead on from `field`.
fn inside(field: &Field, steps: &[String], at: &LitStr) -> syn::Result<()> {
    match steps.first() {
        Some(step) if step.parse::<usize>().is_err() && !may_have_keys(field) => {
            let field = rust_name(&field.member);
            Err(error(at, format!("`{field}` is no object, so it has no field `{step}`")))
        }
        _ => Ok(()),
    }
}
