//! Reads a value that a schema takes, as it was written or with repairs.

use std::collections::HashMap;
use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;

use super::depth::{self, DEEPEST};
use super::explain::{Explainer, UNEXPLAINED};
use super::finding::Finding;
use super::references::References;
use super::validator;
use crate::answer::Fault;
use crate::issue::excerpt;
use crate::read::{Leniency, Start};
use crate::schema::{self, Node, Tree, Type};
use crate::shape::{Kinds, Rules, Shape};
use crate::{Issue, Output, Path, Reader, Segment};

/// jsonschema takes stack for each subschema that it is inside: a chain of them at each level of a
/// value. This many fit in 1 MiB, even in a debug build.
const OPEN_SUBSCHEMAS: usize = 1024;

pub(super) struct Checker {
    schema: Value,
    validator: Validator,
    tree: Tree,
    /// The most levels in a value, where a long chain makes that fewer than the reader's limit.
    nesting: Option<usize>,
    /// Some list or object has no `type`. Pairs or numbered keys in its place would then be valid, so
    /// even a valid value must be read again.
    implies_types: bool,
    /// Most formats never see a wrong reply, so it is compiled for the first.
    explainer: OnceLock<Option<Explainer>>,
}

impl Checker {
    pub fn new(schema: Value) -> Result<Self, Issue> {
        let references = References::of(&schema).map_err(|error| Issue::new(error.to_string()))?;
        let chain = references.longest_chain(&schema);
        if chain > DEEPEST {
            let why =
                format!("more than {DEEPEST} references and unions in a row lead to one value");
            return Err(Issue::new(why));
        }
        let nesting = Some(OPEN_SUBSCHEMAS / (chain + 1)).filter(|&levels| levels <= DEEPEST);
        let validator = validator::options().build(&schema).map_err(|error| {
            Finding::all(&error, &schema).first().map_or(Issue::new("is invalid"), Finding::issue)
        })?;
        let tree = schema::parse(&schema).tree;
        let implies_types = tree.definitions.values().chain([&tree.root]).any(implies_type);
        Ok(Self { schema, validator, tree, nesting, implies_types, explainer: OnceLock::new() })
    }

    pub fn kinds(&self) -> Kinds {
        self.tree.kinds(&self.tree.root)
    }

    pub fn read(&self, reader: &mut Reader<'_>) -> Option<Value> {
        let (start, checkpoint) = (reader.start(), reader.checkpoint());
        reader.saw_whole_float = false;
        let written = Value::read(reader, &Rules::NONE)?;
        // The first of these readings that is valid stands.
        let leniencies: &[_] = match self.is_valid(reader, start, &written)? {
            false => &[Leniency::Slips, Leniency::NullableAbsence],
            true if self.implies_types || reader.saw_whole_float => {
                &[Leniency::Absence, Leniency::Forms]
            }
            true => return Some(written),
        };
        let mut value = Value::Null;
        for &leniency in leniencies {
            value = reader.guided(&checkpoint, &self.tree, leniency)?;
            if self.is_valid(reader, start, &value)? {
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
            reader.refined(start, &Shape::Any, UNEXPLAINED.into());
        }
        None
    }

    /// `None`, with an issue, if the value is too deep to check.
    fn is_valid(&self, reader: &mut Reader<'_>, start: Start, value: &Value) -> Option<bool> {
        if let Some(limit) = self.nesting.filter(|&limit| depth::exceeds(value, limit)) {
            reader.refined(start, &Shape::Any, Fault::TooDeep(limit).explain(""));
            return None;
        }
        Some(self.validator.is_valid(value))
    }
}

fn implies_type(node: &Node) -> bool {
    (node.implied && node.of != Type::Any) || node.children().into_iter().any(implies_type)
}

/// Turns a path in the repaired `value` into the path in what was `written`, which may have pairs or
/// numbered keys. `places` caches the position of each key in its map.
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
