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
use jsonschema::{Keyword, ValidationError, ValidatorMap};
use serde_json::Value;

use super::depth::values;
use super::finding::{Cause, Finding};
use super::validator::options;
use crate::{Issue, Path};

/// Each subschema by its pointer, with a [`Stop`] for each union and reference in it.
pub(super) struct Explainer(ValidatorMap);

/// Passes what its keyword would. Its error is only a pointer to go on from.
struct Stop {
    whole: Arc<ValidatorMap>,
    pointer: String,
    /// The subschemas that it applies, and whether only one of them may fit.
    targets: Vec<String>,
    is_exclusive: bool,
}

impl Explainer {
    pub fn new(schema: &Value) -> Option<Self> {
        let whole = Arc::new(options().build_map(schema).ok()?);
        // With an anchor or an inner `$id`, a reference's text is not its target's pointer.
        let has_plain_references = values(schema).all(|(node, depth)| {
            node["$ref"].as_str().is_none_or(|pointer| whole.contains_key(pointer))
                && (depth == 1 || !node["$id"].is_string())
        });
        // jsonschema's location of a keyword starts again at each `$id`, so its address finds it.
        let address = |pointer: &str| Some(from_ref(schema.pointer(&pointer[1..])?.as_object()?));
        let pointers = whole.keys().filter_map(|key| Some((address(key)?.addr(), key.to_owned())));
        let pointers = Arc::new(pointers.collect::<HashMap<_, _>>());
        let keywords = ["anyOf", "oneOf"].into_iter().chain(has_plain_references.then_some("$ref"));
        let stopping = keywords.fold(options(), |options, keyword| {
            let (whole, pointers) = (whole.clone(), pointers.clone());
            options.with_keyword(keyword, move |parent, value, _| {
                let parent = pointers.get(&from_ref(parent).addr()).map_or("", String::as_str);
                let union = format!("{parent}/{keyword}");
                let (targets, pointer) = match value.as_str() {
                    Some(target) => (vec![target.into()], target.into()),
                    None => (options_of(&whole, &union), union),
                };
                let (whole, is_exclusive) = (whole.clone(), keyword == "oneOf");
                Ok(Box::new(Stop { whole, pointer, targets, is_exclusive }))
            })
        });
        stopping.build_map(schema).ok().map(Self)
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
            match cause {
                _ if !cause.leads_on() => report(Issue::new(text).at(path)),
                _ if !followed.insert((from_ref(value), text.clone())) => {}
                Cause::Union => levels.push((path, self.closest(&text, value).into_iter())),
                _ => levels.push((path, self.findings(&text, value).into_iter())),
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

const SEVERAL: &str = "fits several forms; write exactly one, as the schema has it";

/// How far a value is from an option: of another type, with other tags, or just with mistakes.
fn distance(findings: &[Finding<'_>]) -> [usize; 3] {
    let count = |cause, depth| findings.iter().filter(|found| found.is(cause, depth)).count();
    [count(Cause::Type, 0), count(Cause::Constant, 1), findings.len()]
}

/// Says where options that are equally close part ways. To report one would dictate the choice.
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

fn options_of(subschemas: &ValidatorMap, union: &str) -> Vec<String> {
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
