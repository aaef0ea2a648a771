//! Reads what a model answers when it is asked for some values alone. Models give them as they were
//! asked to, or bare, or in their place in the reply. A reply that could be read two ways is not read.

use std::collections::HashMap;

use super::document::Value;
use super::{Need, Patch, Target};
use crate::answer::Expected;
use crate::schema::{Others, Type};
use crate::shape::{Kinds, WRAPPER};
use crate::{Path, Segment};

/// What a model answered to a [`Patch`].
pub enum Patched {
    /// The earlier reply, with the new values in it.
    Spliced(String),
    /// It wrote the whole reply again.
    Rewritten(String),
}

/// The JSON of new values, by their targets' paths.
type Found<'d> = HashMap<Path, &'d str>;

impl Patch {
    /// `None` if the reply has neither the values nor the whole.
    pub fn read(&self, reply: &str) -> Option<Patched> {
        let lone = if let [only] = &self.targets[..] { Some(only) } else { None };
        let forms = lone.into_iter().flat_map(|only| &only.forms);
        let kinds =
            forms.fold(Kinds::OBJECT | self.document.root().kind(), |all, it| all | it.of.kinds());
        let labels = || serde_json::json!({ "enum": lone.map(|only| &only.options) });
        let written = self.blueprint.find_as(reply, &Expected::new(kinds, &labels))?;
        let new = written.root();

        let asked_for = self.labelled(new).or_else(|| self.in_place(&[], new));
        let values =
            match (asked_for, lone.and_then(|only| self.lone(only, new)), self.is_whole(new)) {
                (Some(values), ..) => values,
                (None, Some(value), false) => vec![value],
                (None, None, true) => return Some(Patched::Rewritten(written.text().into())),
                _ => return None,
            };
        let is_copied = values.iter().any(|json| json.contains(Self::GAP));
        (!is_copied).then(|| Patched::Spliced(self.splice(&values)))
    }

    /// Each under its path, with nothing beside them.
    fn labelled<'d>(&self, new: Value<'d>) -> Option<Vec<&'d str>> {
        let value =
            |target: &Target| Some(new.get(&Segment::Key(target.path.to_string().into()))?.json());
        (new.members().len() == self.targets.len())
            .then(|| self.targets.iter().map(value).collect())?
    }

    /// The one value, in a copy of something around it, under `value`, or by itself.
    fn lone<'d>(&self, target: &Target, new: Value<'d>) -> Option<&'d str> {
        let steps = target.path.segments();
        let fits = |value: &Value<'_>| {
            target.forms.iter().any(|form| match &form.of {
                Type::Object(object)
                    if value.kind() == Kinds::OBJECT && object.others == Others::Forbidden =>
                {
                    value.members().all(|member| super::spot::declares(form, member.step()))
                }
                of => {
                    of.kinds().meets(value.kind()) || (form.nullable && value.kind() == Kinds::NULL)
                }
            })
        };
        let wrapped = new.get(&Segment::Key(WRAPPER.into())).filter(|_| new.members().len() == 1);
        let around =
            (1..steps.len()).rev().find_map(|depth| self.in_place(&steps[..depth], new)?.pop());
        around.or([Some(new), wrapped].into_iter().flatten().find(fits).map(Value::json))
    }

    /// The values, if `new` is a copy of what is at `path` that has changed nothing else.
    fn in_place<'d>(&self, path: &[Segment], new: Value<'d>) -> Option<Vec<&'d str>> {
        let (path, mut found) = (Path(path.to_vec()), Found::new());
        self.compare(self.document.at(&path), new, &path, &mut found)?;
        self.targets.iter().map(|target| found.get(&target.path).copied()).collect()
    }

    /// Gathers the targets' values. Anything else in `new` must be blank, or as it was.
    fn compare<'d>(
        &self,
        old: Option<Value<'_>>,
        new: Value<'d>,
        path: &Path,
        found: &mut Found<'d>,
    ) -> Option<()> {
        if self.targets.iter().any(|target| target.path == *path) {
            return Some(_ = found.insert(path.clone(), new.json()));
        }
        let asked = self.steps_from(path.segments());
        let old = match old {
            _ if asked.is_empty() && new.is_blank() => return Some(()),
            old => old.filter(|old| old.kind() == new.kind())?,
        };
        if !new.kind().meets(Kinds::OBJECT | Kinds::LIST) {
            return old.is_same(new).then_some(());
        }
        let olds = HashMap::<_, _>::from_iter(old.members().map(|member| (member.step(), member)));
        // A list may have only the items that were asked for. One that the list had already is no new one.
        let is_short = new.kind() == Kinds::LIST && new.members().len() == asked.len();
        let is_kept =
            |item| old.members().any(|it| !asked.contains(&it.step()) && it.is_same(item));
        let is_clear = match is_short {
            true => !new.members().any(is_kept),
            false => new.kind() != Kinds::LIST || new.members().len() == self.new_len(old, &asked),
        };
        is_clear.then_some(())?;
        new.members().enumerate().try_for_each(|(at, member)| {
            let step = if is_short { asked[at] } else { member.step() };
            self.compare(olds.get(step).copied(), member, &path.join(step), found)
        })
    }

    /// How many items a list will have.
    fn new_len(&self, old: Value<'_>, asked: &[&Segment]) -> usize {
        let Some(Segment::Index(last)) = asked.last() else { return old.members().len() };
        let start = old.get(&Segment::Index(*last)).map(|item| item.span().start);
        let ends_it =
            |it: &Target| matches!(it.need, Need::Shorten { .. }) && Some(it.span.start) == start;
        if self.targets.iter().any(ends_it) { last + 1 } else { old.members().len().max(last + 1) }
    }

    /// Whether `new` is a whole reply, and not a part of one with something else changed.
    fn is_whole(&self, new: Value<'_>) -> bool {
        let old = self.document.root();
        old.kind() == new.kind() && self.has_all(old, new, &Path::default())
    }

    fn has_all(&self, old: Value<'_>, new: Value<'_>, path: &Path) -> bool {
        let (asked, count) = (self.steps_from(path.segments()), new.members().len());
        if new.kind() == Kinds::LIST && !asked.is_empty() {
            return count > asked.len() || count >= old.members().len();
        }
        let news = HashMap::<_, _>::from_iter(new.members().map(|member| (member.step(), member)));
        old.members().filter(|member| !member.is_blank()).all(|member| {
            let (inner, is_asked) = (path.join(member.step()), asked.contains(&member.step()));
            match news.get(member.step()) {
                _ if self.targets.iter().any(|target| target.path == inner) => true,
                Some(new) if is_asked => self.has_all(member, *new, &inner),
                Some(new) => !(self.is_blanked && new.is_blank()),
                None => false,
            }
        })
    }
}
