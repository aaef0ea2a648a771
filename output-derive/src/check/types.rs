//! Finds the mistakes that a type's name alone shows, so that the first compile reports them.

use syn::{GenericArgument, PathArguments, Type};

use crate::errors::error;
use crate::parse::{Literal, Rules};

/// A type's last path segment, and its last type argument.
fn outermost(ty: &Type) -> Option<(String, Option<&Type>)> {
    let segment = match ty {
        Type::Group(group) => return outermost(&group.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let inner = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.last(),
        _ => None,
    };
    Some((
        segment.ident.to_string(),
        if let Some(GenericArgument::Type(ty)) = inner { Some(ty) } else { None },
    ))
}

fn integer_bounds(name: &str) -> Option<(i128, i128)> {
    let (sign, bits) = name.split_at_checked(1)?;
    let bits = if bits == "size" {
        64
    } else {
        bits.parse().ok().filter(|bits| [8, 16, 32, 64, 128].contains(bits))?
    };
    match sign {
        "i" => Some((i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))),
        "u" => Some((0, i128::MAX >> 127_u32.saturating_sub(bits))),
        _ => None,
    }
}

pub fn is_never_object(ty: &Type) -> bool {
    let listed = |name: &str| ["String", "Vec", "bool", "char", "f32", "f64"].contains(&name);
    matches!(ty, Type::Array(_))
        || outermost(ty).is_some_and(|(name, _)| listed(&name) || integer_bounds(&name).is_some())
}

/// Checks literal bounds against a primitive integer's own.
pub fn check_range(rules: &Rules, ty: &Type) -> syn::Result<()> {
    let Some((name, inner)) = outermost(ty) else { return Ok(()) };
    match (name.as_str(), inner, &rules.each) {
        ("Option" | "Box", Some(inner), _) => return check_range(rules, inner),
        ("Vec", Some(inner), Some(each)) => return check_range(&each.value, inner),
        _ => {}
    }
    let (Some((min, max)), Some(range)) = (integer_bounds(&name), &rules.range) else {
        return Ok(());
    };
    let ends = [(&range.value.min, 0), (&range.value.max, i128::from(range.value.exclusive))];
    for (bound, excluded) in
        ends.into_iter().filter_map(|(bound, excluded)| Some((bound.as_ref()?, excluded)))
    {
        let message = match bound.literal {
            Some(Literal::Float(_)) => {
                format!("`{name}` is an integer: give whole bounds, or make the field an `f64`")
            }
            Some(Literal::Int(int)) if !(min..=max).contains(&int.saturating_sub(excluded)) => {
                format!("`{name}` holds {min} to {max}: narrow the range, or use a wider type")
            }
            _ => continue,
        };
        return Err(error(&bound.expr, message));
    }
    Ok(())
}
