//! Says why a value fails a schema, and where.
//!
//! jsonschema's own list of errors has those of every option of a union, once for each way to reach
//! them, so under a recursive schema it doubles with each level. Here it stops at each union and
//! reference. Only a union's closest option is followed, and nothing is followed twice.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::ptr::from_ref;
use std::sync::Arc;

use indexmap::IndexSet;
use jsonschema::{Draft, Keyword, ValidationError, ValidationOptions, Validator};
use serde_json::{Value, json};

use super::depth::values;
use super::finding::{Cause, Finding};
use super::references::{KEYWORDS, References};
use super::validator::options;
use crate::{Issue, Path};

pub(super) const UNEXPLAINED: &str = "does not fit the schema";
const SEVERAL: &str = "fits several forms; write exactly one, as the schema has it";

/// Each subschema by its pointer, and each meta-schema that is referred to by its URI.
type Subschemas = HashMap<String, Validator>;

/// The subschemas, with a [`Stop`] in place of each union and reference.
pub(super) struct Explainer(Subschemas);

/// Passes the values that the keyword it replaces would. Its error only holds `pointer`.
struct Stop {
    /// The subschemas with no stops in them.
    whole: Arc<Subschemas>,
    /// Of the union itself, or of the reference's target.
    pointer: String,
    /// The subschemas that it applies, and whether only one of them may fit.
    targets: Vec<String>,
    is_exclusive: bool,
}

impl Explainer {
    pub fn new(schema: &Value) -> Option<Self> {
        let mut whole = compile(schema, &options())?;
        let schema = &with_stoppable_references(schema, Draft::default());
        let references = References::of(schema).ok()?;
        // jsonschema's pointers start again at each `$id`, so ours are looked up by address: a
        // subschema's gives its own pointer, and that of a reference's text gives its target's.
        let located =
            whole.keys().filter_map(|key| Some((schema.pointer(&key[1..])?, key.clone())));
        let mut pointers: HashMap<_, _> = located.map(|(node, key)| (address(node), key)).collect();
        let mut outside = Subschemas::new();
        for text in values(schema).flat_map(|(node, _)| KEYWORDS.map(|keyword| &node[keyword])) {
            let Some(uri) = text.as_str() else { continue };
            let target = references.target(text).and_then(|target| pointers.get(&address(target)));
            if target.is_none() && !outside.contains_key(uri) {
                let meta_schema = options().build(&json!({ "$ref": uri })).ok();
                outside.extend(meta_schema.map(|meta_schema| (uri.into(), meta_schema)));
            }
            pointers.insert(address(text), target.map_or(uri, String::as_str).into());
        }
        whole.extend(outside.clone());
        let (whole, pointers) = (Arc::new(whole), Arc::new(pointers));
        let mut stopping = options();
        for keyword in ["anyOf", "oneOf"].into_iter().chain(KEYWORDS) {
            let (whole, pointers) = (whole.clone(), pointers.clone());
            stopping = stopping.with_keyword(keyword, move |parent, value, _| {
                let at = |address| pointers.get(&address).cloned().unwrap_or_default();
                let (targets, pointer) = if value.is_array() {
                    let union = format!("{}/{keyword}", at(from_ref(parent).addr()));
                    (options_of(&whole, &union), union)
                } else {
                    (vec![at(address(value))], at(address(value)))
                };
                let (whole, is_exclusive) = (whole.clone(), keyword == "oneOf");
                Ok(Box::new(Stop { whole, pointer, targets, is_exclusive }))
            });
        }
        outside.extend(compile(schema, &stopping)?);
        Some(Self(outside))
    }

    /// Gives `report` one issue at a time, since a reply can have millions.
    pub fn explain(&self, value: &Value, report: &mut dyn FnMut(Issue)) {
        let mut followed = HashSet::new();
        let mut levels = vec![(Path::default(), self.findings("#", value).into_iter())];
        while let Some((outer, findings)) = levels.last_mut() {
            let Some(Finding { mut path, value, cause, text }) = findings.next() else {
                levels.pop();
                continue;
            };
            path.prepend(outer.segments());
            if !cause.leads_on() {
                report(Issue::new(text).at(path));
            } else if followed.insert((from_ref(value), text.clone())) {
                let follow = if cause == Cause::Union { Self::closest } else { Self::findings };
                match follow(self, &text, value) {
                    inner if inner.is_empty() => report(Issue::new(UNEXPLAINED).at(path)),
                    inner => levels.push((path, inner.into_iter())),
                }
            }
        }
    }

    /// What a subschema finds in `value`, through the references that apply to `value` itself.
    fn findings<'v>(&self, pointer: &str, value: &'v Value) -> Vec<Finding<'v>> {
        let (mut pointers, mut done) = (IndexSet::from([pointer.to_owned()]), 0);
        let mut findings = Vec::new();
        while let Some(subschema) = pointers.get_index(done).and_then(|key| self.0.get(key)) {
            done += 1;
            for found in subschema.iter_errors(value).flat_map(|error| Finding::all(&error, value))
            {
                match found.is(Cause::Reference, 0) {
                    true => _ = pointers.insert(found.text),
                    false => findings.push(found),
                }
            }
        }
        findings
    }

    /// What is wrong with `value` as the option of a union that it comes closest to.
    fn closest<'v>(&self, union: &str, value: &'v Value) -> Vec<Finding<'v>> {
        let mut options: IndexSet<_> = options_of(&self.0, union).into_iter().collect();
        let (mut done, mut closest) = (0, Vec::<Vec<Finding<'v>>>::new());
        while let Some(option) = options.get_index(done) {
            done += 1;
            let found = self.findings(option, value);
            let order = closest.first().map(|rival| distance(&found).cmp(&distance(rival)));
            match (&found[..], order) {
                ([], _) => return vec![Finding::new(Path::default(), value, SEVERAL)],
                ([only], _) if only.is(Cause::Union, 0) => {
                    options.extend(options_of(&self.0, &only.text));
                }
                (_, None | Some(Ordering::Less)) => closest = vec![found],
                (_, Some(Ordering::Equal)) => closest.push(found),
                (_, Some(Ordering::Greater)) => {}
            }
        }
        break_tie(closest, value)
    }
}

/// Up to draft 7, `$ref` hides the keywords beside it, and jsonschema lets nothing take its place.
/// There it becomes a `$dynamicRef`, and the hidden keywords go.
fn with_stoppable_references(value: &Value, outer: Draft) -> Value {
    let draft = outer.detect(value);
    let inner = |value| with_stoppable_references(value, draft);
    let hides =
        matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7) && value["$ref"].is_string();
    let entry = |(key, value): (&String, _)| match key.as_str() {
        "$ref" if hides => Some(("$dynamicRef".to_owned(), inner(value))),
        "$schema" | "definitions" => Some((key.clone(), inner(value))),
        _ => (!hides || !draft.is_known_keyword(key)).then(|| (key.clone(), inner(value))),
    };
    match value {
        Value::Object(entries) => entries.iter().filter_map(entry).collect(),
        Value::Array(items) => items.iter().map(inner).collect(),
        scalar => scalar.clone(),
    }
}

/// An object is known by its map, which is all that a keyword is shown of its parent.
fn address(value: &Value) -> usize {
    value.as_object().map_or(from_ref(value).addr(), |map| from_ref(map).addr())
}

fn compile(schema: &Value, options: &ValidationOptions<'_>) -> Option<Subschemas> {
    let map = options.build_map(schema).ok()?;
    map.keys().map(|pointer| Some((pointer.into(), map.get(pointer)?.clone()))).collect()
}

/// How far a value is from an option: of another type, with other tags, or just with mistakes.
fn distance(findings: &[Finding<'_>]) -> [usize; 3] {
    let count = |cause, depth| findings.iter().filter(|found| found.is(cause, depth)).count();
    [count(Cause::Type, 0), count(Cause::Constant, 1), findings.len()]
}

/// Of options that are equally close, reports the first finding that differs, in each one's version.
/// To report just one option would tell the model which to choose.
fn break_tie<'v>(mut options: Vec<Vec<Finding<'v>>>, value: &'v Value) -> Vec<Finding<'v>> {
    let column = |at| Vec::from_iter(options.iter().map(|found: &Vec<_>| &found[at]));
    let mut columns = (0..options.first().map_or(0, Vec::len)).map(column);
    let Some(ways) = columns.find(|ways| ways.iter().any(|way| !way.agrees(ways[0]))) else {
        return options.into_iter().next().unwrap_or_default();
    };
    if let Some(deepest) = ways.iter().position(|way| way.cause.leads_on()) {
        return options.swap_remove(deepest);
    }
    let is_one_place = ways.iter().all(|way| way.path == ways[0].path);
    let path = if is_one_place { ways[0].path.clone() } else { Path::default() };
    let texts = ways
        .iter()
        .map(|way| if is_one_place { way.text.clone() } else { way.issue().to_string() });
    let texts = Vec::from_iter(texts.collect::<IndexSet<_>>()).join("; or ");
    vec![Finding::new(path, value, &format!("fits none of its forms: {texts}"))]
}

fn options_of(subschemas: &Subschemas, union: &str) -> Vec<String> {
    let pointers = (0..).map(|index| format!("{union}/{index}"));
    pointers.take_while(|pointer| subschemas.contains_key(pointer)).collect()
}

impl<'i> Keyword<'i> for Stop {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) { Ok(()) } else { Err(ValidationError::custom(&self.pointer)) }
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        let targets = self.targets.iter().filter_map(|target| self.whole.get(target));
        let mut fitting = targets.filter(|target| target.is_valid(value));
        fitting.next().is_some() && !(self.is_exclusive && fitting.next().is_some())
    }
}
