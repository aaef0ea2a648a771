//! Says why a value fails a schema, and where.
//!
//! jsonschema's own list of errors has those of every option of a union, once for each way to reach
//! them, so under a recursive schema it doubles with each level. Here it stops at each union and
//! reference. Only a union's closest option is followed, and nothing is followed twice.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Keyword, ValidationError, ValidatorMap};
use serde_json::Value;

use super::depth::values;
use super::validator;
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

#[derive(Clone)]
struct Finding<'v> {
    path: Path,
    value: &'v Value,
    cause: Cause,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Cause {
    Type(Issue),
    /// It is not the one value that is allowed.
    Constant(Issue),
    Other(Issue),
    /// It fails the subschema at this pointer.
    Reference(String),
    /// It fails the union at this pointer.
    Union(String),
}

impl Explainer {
    pub fn new(schema: &Value) -> Option<Self> {
        let whole = Arc::new(validator::options().build_map(schema).ok()?);
        // An anchor or an inner `$id` gives a reference another meaning than its text has here.
        let has_plain_references = values(schema).all(|(node, depth)| {
            node["$ref"].as_str().is_none_or(|pointer| whole.contains_key(pointer))
                && (depth == 1 || !node["$id"].is_string())
        });
        // The location that jsonschema gives a keyword starts again at each `$id`, so its address finds it.
        let pointers = whole.keys().filter_map(|pointer| {
            Some((
                std::ptr::from_ref(schema.pointer(&pointer[1..])?.as_object()?).addr(),
                pointer.to_owned(),
            ))
        });
        let pointers = Arc::new(pointers.collect::<HashMap<_, _>>());
        let mut options = validator::options();
        for keyword in ["anyOf", "oneOf"].into_iter().chain(has_plain_references.then_some("$ref"))
        {
            let (whole, pointers) = (whole.clone(), pointers.clone());
            options = options.with_keyword(keyword, move |parent, value, _| {
                let (pointer, targets) = match value.as_str() {
                    Some(target) => (target.to_owned(), vec![target.to_owned()]),
                    None => {
                        let parent = pointers.get(&std::ptr::from_ref(parent).addr());
                        let union =
                            parent.map(|parent| format!("{parent}/{keyword}")).unwrap_or_default();
                        (union.clone(), options_of(&whole, &union))
                    }
                };
                let (whole, is_exclusive) = (whole.clone(), keyword == "oneOf");
                Ok(Box::new(Stop { whole, pointer, targets, is_exclusive }))
            });
        }
        options.build_map(schema).ok().map(Self)
    }

    pub fn issues(&self, value: &Value) -> Vec<Issue> {
        let root = Finding { path: Path::default(), value, cause: Cause::Reference("#".into()) };
        let (mut pending, mut seen, mut issues) = (vec![root], HashSet::new(), Vec::new());
        while let Some(Finding { path, value, cause }) = pending.pop() {
            let inner = match cause {
                _ if !seen.insert((std::ptr::from_ref(value), cause.clone())) => continue,
                Cause::Reference(pointer) => self.findings(pointer, value),
                Cause::Union(pointer) => self.closest(&pointer, value),
                Cause::Type(mut issue) | Cause::Constant(mut issue) | Cause::Other(mut issue) => {
                    issue.path.prepend(path.segments());
                    issues.push(issue);
                    continue;
                }
            };
            pending.extend(inner.into_iter().rev().map(|mut finding| {
                finding.path.prepend(path.segments());
                finding
            }));
        }
        issues
    }

    /// What the subschema at `pointer` finds in `root`, through any references that apply to `root` itself.
    fn findings<'v>(&self, pointer: String, root: &'v Value) -> Vec<Finding<'v>> {
        let (mut pointers, mut done, mut findings) = (IndexSet::from([pointer]), 0, Vec::new());
        while let Some(validator) = pointers.get_index(done).and_then(|pointer| self.0.get(pointer))
        {
            done += 1;
            for error in validator.iter_errors(root) {
                let (path, value) = validator::locate(&error, root);
                for cause in causes(&error) {
                    match cause {
                        Cause::Reference(pointer) if path.is_root() => _ = pointers.insert(pointer),
                        cause => findings.push(Finding { path: path.clone(), value, cause }),
                    }
                }
            }
        }
        findings
    }

    /// What is wrong with `value` as the option of a union that it comes closest to.
    fn closest<'v>(&self, union: &str, value: &'v Value) -> Vec<Finding<'v>> {
        let told = |path, issue| vec![Finding { path, value, cause: Cause::Other(issue) }];
        let (mut options, mut done) =
            (IndexSet::<String>::from_iter(options_of(&self.0, union)), 0);
        let mut closest: Vec<Vec<Finding<'v>>> = Vec::new();
        while let Some(option) = options.get_index(done) {
            done += 1;
            let findings = self.findings(option.clone(), value);
            match (
                &findings[..],
                closest.first().map(|rival| distance(&findings).cmp(&distance(rival))),
            ) {
                ([], _) => {
                    let message = "fits several forms; write exactly one, as the schema has it";
                    return told(Path::default(), Issue::new(message));
                }
                ([Finding { path, cause: Cause::Union(inner), .. }], _) if path.is_root() => {
                    options.extend(options_of(&self.0, inner));
                }
                (_, None | Some(Ordering::Less)) => closest = vec![findings],
                (_, Some(Ordering::Equal)) => closest.push(findings),
                (_, Some(Ordering::Greater)) => {}
            }
        }
        // To report just one of several that are as close would tell the model which to write.
        let Some(first) = closest.first() else { return Vec::new() };
        let differs =
            |at: &usize| closest.iter().any(|rival| rival[*at].issue() != first[*at].issue());
        let Some(at) = (0..first.len()).find(differs) else { return closest.swap_remove(0) };
        if let Some(deepest) = closest.iter().position(|rival| rival[at].issue().is_none()) {
            return closest.swap_remove(deepest);
        }
        let issues = Vec::from_iter(closest.iter().filter_map(|rival| rival[at].issue()));
        let shared =
            Some(&issues[0].path).filter(|path| issues.iter().all(|issue| issue.path == **path));
        let show = |issue: &Issue| {
            if shared.is_some() { issue.message.clone() } else { issue.to_string() }
        };
        let ways =
            Vec::from_iter(IndexSet::<String>::from_iter(issues.iter().map(show))).join("; or ");
        told(
            shared.cloned().unwrap_or_default(),
            validator::shortened(&format!("fits none of its forms: {ways}")),
        )
    }
}

impl Finding<'_> {
    /// `None` if there is further to go.
    fn issue(&self) -> Option<Issue> {
        let (Cause::Type(issue) | Cause::Constant(issue) | Cause::Other(issue)) = &self.cause
        else {
            return None;
        };
        Some(Issue::new(&issue.message).at(self.path.clone()).at(issue.path.clone()))
    }
}

/// How far a value is from an option: of another type, with other tags, or just with mistakes.
fn distance(findings: &[Finding<'_>]) -> (bool, usize, usize) {
    let is_other_type =
        |finding: &Finding<'_>| matches!(finding.cause, Cause::Type(_)) && finding.path.is_root();
    let is_other_tag = |finding: &&Finding<'_>| {
        matches!(finding.cause, Cause::Constant(_)) && finding.path.segments().len() == 1
    };
    (
        findings.iter().any(is_other_type),
        findings.iter().filter(is_other_tag).count(),
        findings.len(),
    )
}

fn causes(error: &ValidationError<'_>) -> Vec<Cause> {
    let cause = match error.kind() {
        ValidationErrorKind::Custom { keyword, message } => {
            let cause = if keyword == "$ref" { Cause::Reference } else { Cause::Union };
            return vec![cause(message.clone())];
        }
        ValidationErrorKind::Type { .. } => Cause::Type,
        ValidationErrorKind::Constant { .. } => Cause::Constant,
        ValidationErrorKind::Enum { options } if options.get(1).is_none() => Cause::Constant,
        _ => Cause::Other,
    };
    validator::issues(error).into_iter().map(cause).collect()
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
        self.targets.is_empty()
            || (fitting.next().is_some() && !(self.is_exclusive && fitting.next().is_some()))
    }
}
