//! Fits the schemas that schemars writes into ours.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::Value;

use super::tree::{Node, Type};

/// Our own names in `$defs` have no hyphen, so the two never clash.
const SUFFIX: &str = "-foreign";

pub(crate) fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12()
        .for_deserialize()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
}

pub(super) fn node(mut schema: Schema) -> Node {
    let mut rename = RecursiveTransform(|node: &mut Schema| {
        if let Some(Value::String(target)) = node.get_mut("$ref") {
            target.push_str(SUFFIX);
        }
    });
    rename.transform(&mut schema);
    Node::of(Type::Verbatim(Box::new(std::mem::take(schema.ensure_object()))))
}

/// The recursive types, which could not be written in place.
pub(super) fn definitions(mut generator: SchemaGenerator) -> impl Iterator<Item = (String, Node)> {
    let definitions = generator.take_definitions(false).into_iter();
    definitions.filter_map(|(name, schema)| Some((name + SUFFIX, node(schema.try_into().ok()?))))
}
