//! Limits strings anywhere in a reply to one turn's options.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::document::Value;
use super::narrowing::{Hop, Narrowing};
use super::{Blueprint, Document, MOST_TARGETS, Parsed};
use crate::issue::excerpt;
use crate::read::{find_label, quote};
use crate::shape::{Kinds, WRAPPER};
use crate::{FormatError, Issue, Issues, Path, Repair, RepairKind, Segment};

/// The options that a string has in one turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choices {
    /// The string's place in the type.
    pub path: Path,
    /// What it may be.
    pub options: Vec<String>,
}

impl Choices {
    /// Adds these to `all`, in place of any with the same path.
    #[doc(hidden)]
    pub fn set(
        all: &mut Vec<Self>,
        path: Path,
        options: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let options =
            IndexSet::<String>::from_iter(options.into_iter().map(|it| it.as_ref().into()));
        all.retain(|earlier| earlier.path != path);
        all.push(Self { path, options: options.into_iter().collect() });
    }
}

/// One way from a reply's root to strings that are limited.
#[derive(Clone)]
pub(super) struct Route {
    hops: Vec<Hop>,
    options: Arc<[String]>,
}

/// Follows one route through a reply, in each form that the reader takes.
struct Check<'a> {
    blueprint: &'a Blueprint,
    options: &'a Arc<[String]>,
    issues: &'a mut Issues,
    /// The strings that differ from an option only in letter case or white space, each with that option.
    /// `None` inside JSON that was sent as a string, where nothing can be mended.
    mends: Option<&'a mut Vec<(Range<usize>, String, Path)>>,
}

impl Blueprint {
    /// This blueprint, with some of its strings limited.
    ///
    /// # Errors
    /// A path leads to no string, or it has no options, or one that its enum lacks.
    pub fn with_choices(&self, all: &[Choices]) -> Result<Self, FormatError> {
        let (mut parsed, mut routes) = (Parsed::clone(self.parsed()), self.routes.clone());
        for Choices { path, options } in all {
            let is_each =
                |step: &&Segment| matches!(step, Segment::Key(key) if ["", "*"].contains(&&**key));
            let numbered =
                |step: &Segment| step.name().parse().map_or(step.clone(), Segment::Index);
            let wrapper = self.outline.wrapped.then(|| Segment::Key(WRAPPER.into()));
            let steps = wrapper.iter().chain(path.segments().iter().filter(|step| !is_each(step)));
            let found =
                Narrowing::apply(&mut parsed, &Vec::from_iter(steps.map(numbered)), options);
            let found =
                found.map_err(|why| FormatError(format!("the choices for `{path}` {why}")))?;
            let options = Arc::<[String]>::from(&options[..]);
            for mut hops in found {
                hops.iter_mut().take(wrapper.iter().len()).for_each(|hop| *hop = Hop::Wrapper);
                routes.push(Route { hops, options: options.clone() });
            }
        }
        Ok(Self { parsed: Arc::new(OnceLock::from(parsed)), routes, ..self.clone() })
    }

    /// This blueprint, with the one string limited that a reply has at `written`.
    pub fn narrowed_at(&self, written: &Path, options: &[String]) -> Option<Self> {
        let path = Path(written.segments().get(self.outline.wrapped.into()..)?.to_vec());
        self.with_choices(&[Choices { path, options: options.to_vec() }]).ok()
    }

    /// Whether any string is limited.
    pub fn has_choices(&self) -> bool {
        !self.routes.is_empty()
    }

    /// Gives an issue for each string that is not one of its options. If any differs from one only in
    /// letter case or in white space around it, also gives the JSON with those put right.
    pub fn check_choices(&self, document: &Document) -> (Option<(String, Vec<Repair>)>, Issues) {
        let (mut mends, mut issues) = (Vec::new(), Issues::new());
        for Route { hops, options } in &self.routes {
            let mut check =
                Check { blueprint: self, options, issues: &mut issues, mends: Some(&mut mends) };
            check.follow(document.root(), hops, &Path::default());
        }
        mends.sort_by_key(|(span, ..)| span.start);
        mends.dedup_by_key(|(span, ..)| span.start);
        let (mut json, mut repairs, mut kept_from) = (String::new(), Vec::new(), 0);
        for (span, meant, path) in mends {
            json.extend([&document.text()[kept_from..span.start], &meant]);
            repairs.push(Repair { path, kind: RepairKind::LetterCase });
            kept_from = span.end;
        }
        ((!repairs.is_empty()).then(|| (json + &document.text()[kept_from..], repairs)), issues)
    }
}

impl Check<'_> {
    fn follow(&mut self, value: Value<'_>, hops: &[Hop], path: &Path) {
        let [hop, rest @ ..] = hops else { return self.string(value, path) };
        if let Some(inner) = value.string().and_then(|text| self.blueprint.so_far(text))
            && inner.root().kind().meets(Kinds::OBJECT | Kinds::LIST)
        {
            let mends = self.mends.take();
            self.follow(inner.root(), hops, path);
            self.mends = mends;
        }
        let parsed = self.blueprint.parsed();
        let named = |name: &str| {
            let is_alike = |member: &Value<'_>| parsed.means(&member.step().name(), name);
            value.get(&Segment::Key(name.into())).or_else(|| value.members().find(is_alike))
        };
        let members = match hop {
            Hop::Each => value.members().collect(),
            Hop::Key(name) => Vec::from_iter(named(name)),
            Hop::Required(name) => {
                let given = named(name).filter(|member| member.kind() != Kinds::NULL);
                if given.is_none() && value.kind() == Kinds::OBJECT && value.is_finished() {
                    self.note("is missing".into(), path.join(&Segment::Key(name.as_str().into())));
                }
                Vec::from_iter(given)
            }
            Hop::Wrapper => {
                self.follow(value, rest, path);
                Vec::from_iter(value.get(&Segment::Key(WRAPPER.into())))
            }
            Hop::Tag(key, tag) => {
                if named(key).and_then(Value::string).is_none_or(|it| parsed.means(&it, tag)) {
                    self.follow(value, rest, path);
                }
                return;
            }
            Hop::Repeat(cycles) => {
                cycles.iter().for_each(|cycle| self.follow(value, &[cycle, hops].concat(), path));
                return self.follow(value, rest, path);
            }
            Hop::Keys => return self.keys(value, path),
        };
        members.into_iter().for_each(|member| self.follow(member, rest, &path.join(member.step())));
    }

    fn string(&mut self, value: Value<'_>, path: &Path) {
        let written = value.string().unwrap_or_else(|| value.json().into());
        let is_given = value.kind().meets(Kinds::STRING | Kinds::NUMBER | Kinds::BOOL);
        if !is_given || !value.is_finished() || self.options.contains(&written) {
            return;
        }
        let meant = find_label(written.trim(), self.options.iter().map(|it| (it, it.as_str())));
        match meant.zip(self.mends.as_mut()) {
            Some(((meant, _), mends)) => mends.push((value.span(), quote(meant), path.clone())),
            None => {
                self.note(format!("{} is not an option now", excerpt(value.json())), path.clone())
            }
        }
    }

    /// The keys of a map, or of its list of pairs.
    fn keys(&mut self, map: Value<'_>, path: &Path) {
        for member in map.members() {
            match member.step() {
                Segment::Key(key) if self.options.iter().any(|option| **option == **key) => {}
                Segment::Key(key) => self.note(
                    format!("the key {} is not an option now", quote(&excerpt(key))),
                    path.clone(),
                ),
                pair => self.follow(member, &[Hop::Key("key".into())], &path.join(pair)),
            }
        }
    }

    /// Several routes can lead to one string.
    fn note(&mut self, message: String, path: Path) {
        let issue = Issue::new(message).at(path).among(self.options.clone());
        if self.issues.len() == MOST_TARGETS {
            self.issues.omitted += 1;
        } else if !self
            .issues
            .iter()
            .any(|noted| noted.path == issue.path && noted.message == issue.message)
        {
            self.issues.push(issue);
        }
    }
}
