//! A provider's limits on recursion and size, checked before anything is sent.

use std::collections::HashMap;

use serde_json::Value;

use super::node::{self, children, entries, is, list, target};
use super::normal::{DEEPEST, TOO_DEEP};
use super::profile::{Profile, Recursion};
use super::{Fitted, Placement};

/// An enum with more values than this has a limit on its characters.
const LARGE_ENUM: usize = 250;

/// What one request's schemas have used of the limits that a provider sums over them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    tools: usize,
    optionals: usize,
    unions: usize,
}

#[derive(Default)]
struct Tally {
    request: Allowance,
    properties: usize,
    enum_values: usize,
    characters: usize,
    enum_characters: usize,
}

/// Takes a schema's share of the allowance. One that doesn't fit takes nothing.
pub(super) fn admit(
    root: &Value,
    profile: &Profile,
    placement: Placement,
    allowance: &mut Allowance,
) -> Fitted<()> {
    let size = profile.size;
    let mut tally = Tally { request: *allowance, ..Tally::default() };
    tally.request.tools += usize::from(placement == Placement::Tool);
    tally.add(root);
    for (name, definition) in entries(&root["$defs"]) {
        tally.characters += name.chars().count();
        tally.add(definition);
    }
    let levels = match size.levels {
        usize::MAX => 0,
        _ => Descent::new(root, Recursion::Any).levels(root, 0)?.0,
    };
    for (count, limit, what) in [
        (levels, size.levels, "levels of nesting"),
        (tally.properties, size.properties, "properties"),
        (tally.enum_values, size.enum_values, "enum values"),
        (tally.characters, size.characters, "characters in names and enum values"),
        (tally.enum_characters, size.enum_characters, "characters in one large enum"),
        (tally.request.tools, size.tools, "strict tools"),
        (tally.request.optionals, size.optionals, "optional properties"),
        (tally.request.unions, size.unions, "unions and nullable values"),
    ] {
        if count > limit {
            return Err(format!("there would be {count} {what}, and the provider takes {limit}"));
        }
    }
    *allowance = tally.request;
    Ok(())
}

impl Tally {
    fn add(&mut self, node: &Value) {
        let required = node::required(node);
        for (key, _) in entries(&node["properties"]) {
            self.properties += 1;
            self.characters += key.chars().count();
            self.request.optionals += usize::from(!required.contains(key.as_str()));
        }
        self.request.unions += usize::from(node.get("anyOf").is_some() || node["type"].is_array());
        let values = list(&node["enum"]);
        let length = |value: &Value| {
            value.as_str().map_or_else(|| value.to_string().len(), |text| text.chars().count())
        };
        let characters: usize = values.iter().map(length).sum();
        self.enum_values += values.len();
        self.characters += characters;
        if values.len() > LARGE_ENUM {
            self.enum_characters = self.enum_characters.max(characters);
        }
        children(node).for_each(|child| self.add(child));
    }
}

pub(super) fn check_recursion(root: &Value, profile: &Profile) -> Fitted<()> {
    if profile.recursion == Recursion::Any {
        return Ok(());
    }
    let mut descent = Descent::new(root, profile.recursion);
    descent.levels(root, 0)?;
    entries(&root["$defs"]).try_for_each(|(name, _)| descent.definition(name, 0).map(drop))
}

/// The levels of objects and lists from a node down, and the schemas on its longest way down.
type Levels = (usize, usize);

/// Follows references, going into each definition once.
struct Descent<'a> {
    definitions: &'a Value,
    recursion: Recursion,
    /// `None` while a definition is being followed.
    known: HashMap<&'a str, Option<Levels>>,
}

impl<'a> Descent<'a> {
    fn new(root: &'a Value, recursion: Recursion) -> Self {
        Self { definitions: &root["$defs"], recursion, known: HashMap::new() }
    }

    fn levels(&mut self, node: &'a Value, depth: usize) -> Fitted<Levels> {
        if depth > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        let mut below = target(node).map_or(Ok((0, 0)), |name| self.definition(name, depth + 1))?;
        let required =
            list(&node["required"]).iter().filter_map(|key| node["properties"].get(key.as_str()?));
        let inner: Vec<_> = match self.recursion == Recursion::ThroughOptional && is(node, "object")
        {
            true => required.collect(),
            false => children(node).collect(),
        };
        for child in inner {
            let (levels, schemas) = self.levels(child, depth + 1)?;
            below = (below.0.max(levels), below.1.max(schemas));
        }
        if below.1 > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        Ok((below.0 + usize::from(is(node, "object") || is(node, "array")), below.1 + 1))
    }

    fn definition(&mut self, name: &'a str, depth: usize) -> Fitted<Levels> {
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
                let levels = self.levels(&self.definitions[name], depth)?;
                self.known.insert(name, Some(levels));
                Ok(levels)
            }
        }
    }
}
