//! Mistakes in a type that the derive can't see, since they lie in the types of its fields.

use std::collections::HashSet;
use std::iter::successors;

use super::{Enum, Identity, Layout, Named, Range, Rules, Shape};

impl Shape {
    /// Why no agent can use this type, if there is a reason.
    pub(crate) fn defect(&self) -> Option<String> {
        let (mut visited, mut types, mut pending) = (HashSet::new(), Vec::new(), vec![("", self)]);
        while let Some((mut owner, shape)) = pending.pop() {
            if let Shape::Named(named) = shape {
                if named.refines_async && !owner.is_empty() {
                    return Some(misplaced_async_refine(named.name));
                } else if !visited.insert(named.identify()) {
                    continue;
                }
                owner = named.name;
                types.push(named);
            }
            if let Some(defect) = shape.own_defect() {
                return Some(format!("in `{owner}`, {defect}"));
            }
            let owner = if owner.is_empty() { "the output" } else { owner };
            pending.extend(shape.children().into_iter().map(|child| (owner, child)));
        }
        let name = never_ending(types)?.name;
        Some(format!(
            "`{name}` never ends, since each one must hold another: put the inner one in an \
             `Option` or in a list that may be empty, or add a variant without it"
        ))
    }

    fn own_defect(&self) -> Option<String> {
        if let Shape::Named(named) = self {
            return named.places.iter().find_map(|place| place.defect(named.shape));
        }
        if let Shape::Enum(Enum { layout: Layout::Internal(_), variants, .. }) = self {
            let mut tagged = variants.iter().filter(|variant| !variant.untagged);
            let name =
                tagged.find(|variant| variant.content.is_some_and(Self::is_never_object))?.name;
            return Some(format!(
                "the variant `{name}` holds no object to put the tag in: name its field, or add \
                 `#[serde(content = \"...\")]`"
            ));
        }
        self.fields().iter().find_map(|field| {
            let name = field.name;
            if field.flatten && (field.shape)().is_never_object() {
                return Some(format!("`{name}` is no struct, enum or map: remove `flatten`"));
            }
            successors(Some(field.rules), |rules| rules.each).find_map(|rules| {
                if let Some(range) = rules.range
                    && range.min.and_then(|min| min.value).is_some_and(|min| !range.admits(min))
                {
                    return Some(format!("at `{name}`, {}", Range::EMPTY));
                }
                let error = rules.pattern?().matches("").err()?;
                Some(format!("the pattern of `{name}` can't be used: {error}"))
            })
        })
    }

    fn is_never_object(&self) -> bool {
        let bare = if let Shape::Option(inner) = self.bare() { inner.bare() } else { self.bare() };
        !matches!(
            bare,
            Shape::Struct(_)
                | Shape::Enum(_)
                | Shape::Map(..)
                | Shape::Option(_)
                | Shape::Any
                | Shape::Null
        )
    }

    /// A type among `endless` that every value of this shape must hold.
    fn must_hold(&self, rules: &Rules, endless: &HashSet<Identity>) -> Option<&Named> {
        match self {
            Shape::Named(named) => endless.contains(&named.identify()).then_some(named),
            Shape::Ruled(inner, own) => inner.must_hold(&own.and(rules), endless),
            Shape::List(item) | Shape::Map(_, item) if rules.len.min > 0 => {
                item.must_hold(rules.items(), endless)
            }
            Shape::Enum(choice) => (choice.variants.iter())
                .map(|variant| variant.content?.must_hold(&Rules::NONE, endless))
                .reduce(Option::and)?,
            _ => self.fields().iter().find_map(|field| {
                (field.shape)().must_hold(field.rules, endless).filter(|_| !field.has_default())
            }),
        }
    }
}

/// One of `types` that holds itself in every value, so that none of its values is finite.
fn never_ending(mut types: Vec<&Named>) -> Option<&Named> {
    let mut endless: HashSet<_> = types.iter().map(|named| named.identify()).collect();
    // Inner types come first, so that one round clears most.
    types.reverse();
    loop {
        let before = types.len();
        types.retain(|named| {
            named.shape.must_hold(&Rules::NONE, &endless).is_some()
                || !endless.remove(&named.identify())
        });
        if types.len() == before {
            // Some only contain the type at fault. Following what each must hold leads into its cycle.
            let inward = |named: &&Named| named.shape.must_hold(&Rules::NONE, &endless);
            return successors(types.first().copied(), inward).nth(before);
        }
    }
}

pub(crate) fn misplaced_async_refine(name: &str) -> String {
    format!(
        "`{name}` has an async refine, which runs only on a whole reply: move it to the outermost type"
    )
}
