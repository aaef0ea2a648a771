//! Reads a value that a schema takes, as it was written or with repairs.

use std::collections::HashMap;
use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;

use super::explain::Explainer;
use super::finding::Finding;
use super::validator;
use crate::issue::excerpt;
use crate::read::Leniency;
use crate::schema::{self, Node, Tree, Type};
use crate::shape::{Kinds, Rules, Shape};
use crate::{Issue, Output, Path, Reader, Segment};

pub(super) struct Checker {
    schema: Value,
    validator: Validator,
    tree: Tree,
    /// A list or an object has no `type`, so a dialect's form of it is valid as it stands.
    implies_types: bool,
    /// Most formats never see a wrong reply, so it is compiled for the first.
    explainer: OnceLock<Option<Explainer>>,
}

impl Checker {
    pub fn new(schema: Value) -> Result<Self, Issue> {
        let validator = validator::options().build(&schema).map_err(|error| {
            Finding::all(&error, &schema).first().map_or(Issue::new("is invalid"), Finding::issue)
        })?;
        let tree = schema::parse(&schema).tree;
        let implies_types = tree.definitions.values().chain([&tree.root]).any(implies_type);
        Ok(Self { schema, validator, tree, implies_types, explainer: OnceLock::new() })
    }

    pub fn kinds(&self) -> Kinds {
        self.tree.kinds(&self.tree.root)
    }

    pub fn read(&self, reader: &mut Reader<'_>) -> Option<Value> {
        let (start, checkpoint) = (reader.start(), reader.checkpoint());
        let written = Value::read(reader, &Rules::NONE)?;
        // The first of these readings that is valid stands.
        let leniencies: &[_] = match self.validator.is_valid(&written) {
            false => &[Leniency::Slips, Leniency::CountedAbsence],
            true if self.implies_types || has_whole_float(&written) => {
                &[Leniency::Absence, Leniency::Forms]
            }
            true => return Some(written),
        };
        let mut value = Value::Null;
        for &leniency in leniencies {
            value = reader.guided(&checkpoint, &self.tree, leniency)?;
            if self.validator.is_valid(&value) {
                return Some(value);
            }
        }
        let (mut places, mut is_explained) = (HashMap::new(), false);
        if let Some(explainer) = self.explainer.get_or_init(|| Explainer::new(&self.schema)) {
            explainer.explain(&value, &mut |mut issue| {
                issue.path = as_written(&issue.path, &written, &value, &mut places);
                is_explained = !reader.refined(start, &Shape::Any, issue.into());
            });
        }
        if !is_explained {
            reader.refined(start, &Shape::Any, "does not fit the schema".into());
        }
        None
    }
}

/// Whether it holds a number such as `3.0`, which may stand for an integer.
fn has_whole_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_whole_float),
        Value::Object(entries) => entries.values().any(has_whole_float),
        scalar => scalar.is_f64() && scalar.as_f64().is_some_and(|float| float.fract() == 0.0),
    }
}

fn implies_type(node: &Node) -> bool {
    (node.implied && node.of != Type::Any) || node.children().into_iter().any(implies_type)
}

/// A path in `value`, as the model wrote it. `places` keeps the position of each key in its map.
fn as_written<'v>(
    path: &Path,
    mut written: &Value,
    mut value: &'v Value,
    places: &mut HashMap<*const Value, HashMap<&'v str, usize>>,
) -> Path {
    let key = |key: &str| Segment::Key(excerpt(key).into());
    let mut steps = Vec::new();
    for step in path.segments() {
        (written, value) = match step {
            Segment::Index(at) if written.is_object() => {
                steps.push(key(&at.to_string()));
                (&written[at.to_string()], &value[at])
            }
            Segment::Index(at) => {
                steps.push(step.clone());
                (&written[at], &value[at])
            }
            Segment::Key(name)
                if let (Value::Array(_), Value::Object(map)) = (written, value)
                    && let keys = map.keys().map(String::as_str).zip(0..)
                    && let Some(&at) =
                        places.entry(value).or_insert_with(|| keys.collect()).get(&**name) =>
            {
                steps.extend([Segment::Index(at), key("value")]);
                (&written[at]["value"], &value[&**name])
            }
            Segment::Key(name) => {
                steps.push(key(name));
                (&written[&**name], &value[&**name])
            }
        };
    }
    Path(steps)
}
