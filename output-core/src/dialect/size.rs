//! A provider's limits on recursion and size, checked before anything is sent.

use std::collections::HashMap;

use serde_json::Value;

use super::profile::{Placement, Profile, Recursion, Size};
use crate::schema::{DEEPEST, Node, TOO_DEEP, Tree, Type};

/// An enum with more values than this has a limit on its characters.
const LARGE_ENUM: usize = 250;

/// What one request's schemas have used of the limits that a provider sums over them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance(Size);

/// Takes a schema's share of the allowance. One that doesn't fit takes nothing.
pub(super) fn admit(
    tree: &Tree,
    profile: &Profile,
    placement: Placement,
    allowance: &mut Allowance,
) -> Result<(), String> {
    let size = profile.size;
    let Size { tools, optionals, unions, .. } = allowance.0;
    let mut tally = Size { tools, optionals, unions, ..Size::default() };
    tally.tools += usize::from(placement == Placement::Tool);
    tally.add(&tree.root);
    for (name, definition) in &tree.definitions {
        tally.characters += name.chars().count();
        tally.add(definition);
    }
    if size.levels < usize::MAX {
        tally.levels = Descent::new(tree, Recursion::Any).levels(&tree.root, 0)?.0;
    }
    for (count, limit, what) in [
        (tally.levels, size.levels, "levels of nesting"),
        (tally.properties, size.properties, "properties"),
        (tally.enum_values, size.enum_values, "enum values"),
        (tally.characters, size.characters, "characters in names and enum values"),
        (tally.enum_characters, size.enum_characters, "characters in one large enum"),
        (tally.tools, size.tools, "strict tools"),
        (tally.optionals, size.optionals, "optional properties"),
        (tally.unions, size.unions, "unions and nullable values"),
    ] {
        if count > limit {
            return Err(format!("there would be {count} {what}, and the provider takes {limit}"));
        }
    }
    allowance.0 = tally;
    Ok(())
}

impl Size {
    fn add(&mut self, node: &Node) {
        if let Type::Object(object) = &node.of {
            for key in object.properties.keys() {
                self.properties += 1;
                self.characters += key.chars().count();
                self.optionals += usize::from(!object.required.contains(key));
            }
        }
        self.unions += usize::from(node.nullable || matches!(node.of, Type::AnyOf(_)));
        let values = node.choices.as_deref().unwrap_or_default();
        let length = |value: &Value| {
            value.as_str().map_or_else(|| value.to_string().len(), |text| text.chars().count())
        };
        let characters: usize = values.iter().map(length).sum();
        self.enum_values += values.len();
        self.characters += characters;
        if values.len() > LARGE_ENUM {
            self.enum_characters = self.enum_characters.max(characters);
        }
        node.children().into_iter().for_each(|child| self.add(child));
    }
}

pub(super) fn check_recursion(tree: &Tree, profile: &Profile) -> Result<(), String> {
    if profile.recursion == Recursion::Any {
        return Ok(());
    }
    let mut descent = Descent::new(tree, profile.recursion);
    descent.levels(&tree.root, 0)?;
    tree.definitions.keys().try_for_each(|name| descent.definition(name, 0).map(drop))
}

/// How deep a node goes: counting only lists and objects, as providers do, and counting every node,
/// which is the stack that it takes to write the node out in place.
type Levels = (usize, usize);

/// Follows references, going into each definition once.
struct Descent<'a> {
    tree: &'a Tree,
    recursion: Recursion,
    /// `None` while a definition is being followed.
    known: HashMap<&'a str, Option<Levels>>,
}

impl<'a> Descent<'a> {
    fn new(tree: &'a Tree, recursion: Recursion) -> Self {
        Self { tree, recursion, known: HashMap::new() }
    }

    fn levels(&mut self, node: &'a Node, depth: usize) -> Result<Levels, String> {
        if depth > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        let mut below = (0, 0);
        let mut inner = node.children();
        match &node.of {
            Type::Ref(name) => below = self.definition(name, depth + 1)?,
            Type::Object(object) if self.recursion == Recursion::ThroughOptional => {
                inner = object.required.iter().map(|key| object.at(key)).collect();
            }
            _ => {}
        }
        for child in inner {
            let (levels, schemas) = self.levels(child, depth + 1)?;
            below = (below.0.max(levels), below.1.max(schemas));
        }
        if below.1 > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        Ok((below.0 + usize::from(matches!(node.of, Type::Object(_) | Type::List(_))), below.1 + 1))
    }

    fn definition(&mut self, name: &'a str, depth: usize) -> Result<Levels, String> {
        match (self.known.get(name), self.recursion) {
            (Some(Some(levels)), _) => Ok(*levels),
            (Some(None), Recursion::Any) => Ok((0, 0)),
            (Some(None), Recursion::None) => {
                Err(format!("`{name}` is recursive, which the provider refuses"))
            }
            (Some(None), Recursion::ThroughOptional) => Err(format!(
                "`{name}` is recursive through required properties, which the provider refuses"
            )),
            (None, _) => {
                self.known.insert(name, None);
                let levels = self.levels(&self.tree.definitions[name], depth)?;
                self.known.insert(name, Some(levels));
                Ok(levels)
            }
        }
    }
}
