//! Asks for some values of a finished reply alone, reads them, and splices them in.

use super::document::Value;
use super::spot::declares;
use super::{Blueprint, Document, Need, Target};
use crate::answer::Expected;
use crate::dialect::Lowered;
use crate::read::quote;
use crate::schema::{Node, Tree, Type, union};
use crate::shape::{Kinds, WRAPPER};
use crate::{Path, Segment};

/// Stands for a new value in the form that a model is shown.
const GAP: &str = "<new value>";

/// A reply, and the values in it that the model is asked for again.
pub struct Patch {
    blueprint: Blueprint,
    document: Document,
    targets: Vec<Target>,
    /// The values are asked for in a blanked copy of the reply, and not in an object of their own.
    is_blanked: bool,
}

/// What a model answered to a [`Patch`].
pub enum Patched {
    /// The earlier reply, with the new values in it.
    Spliced(String),
    /// It wrote the whole reply again.
    Rewritten(String),
}

impl Patch {
    /// `is_blanked` is for a provider that has to go on enforcing the whole reply's schema.
    pub fn new(
        blueprint: Blueprint,
        document: Document,
        targets: Vec<Target>,
        is_blanked: bool,
    ) -> Self {
        Self { blueprint, document, targets, is_blanked }
    }

    /// The JSON of the reply.
    pub fn reply(&self) -> &str {
        self.document.text()
    }

    /// The values that are asked for.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// What the model is to write, with a gap for each value.
    pub fn form(&self) -> String {
        if self.is_blanked {
            return self.blanked(self.document.root(), &Path::default());
        }
        let entries =
            self.targets.iter().map(|it| format!("{}: {GAP}", quote(&it.path.to_string())));
        format!("{{{}}}", Vec::from_iter(entries).join(", "))
    }

    /// The schema of the object that holds the values, each under its path.
    pub fn lower(&self) -> Lowered {
        let entry = |target: &Target| match &target.options[..] {
            [] => (target.path.to_string(), union(target.forms.clone())),
            options => (target.path.to_string(), Node::one_of(Type::String, options.to_vec())),
        };
        let root = Node::record(self.targets.iter().map(entry));
        let definitions = self.blueprint.tree().definitions.clone();
        self.blueprint.lower_tree(&Tree { root, definitions })
    }

    /// Reads the values, as they were asked for or as models write them instead. With `is_certain`, the
    /// reply can be nothing else, so one value needs no key. `None` if any is not there.
    pub fn read(&self, reply: &str, is_certain: bool) -> Option<Patched> {
        let lone = if let [only] = &self.targets[..] { Some(only) } else { None };
        let forms = lone.filter(|_| is_certain).into_iter().flat_map(|only| &only.forms);
        let lone_kinds =
            forms.fold(Kinds::NONE, |kinds, form| kinds | self.blueprint.tree().kinds(form));
        let labels = || serde_json::json!({ "enum": lone.map(|only| &only.options) });
        let kinds = Kinds::OBJECT | self.document.root().kind() | lone_kinds;
        let written = self.blueprint.find_as(reply, &Expected::new(kinds, &labels))?;
        let root = written.root();

        if !self.is_blanked && self.is_rewritten(root) {
            return Some(Patched::Rewritten(written.text().into()));
        }
        let value = |target: &Target| {
            let is_own_key = |step: &&Segment| target.forms.iter().any(|form| declares(form, step));
            let keys =
                [target.path.segments().last(), Some(&Segment::Key(WRAPPER.into()))].map(|key| {
                    key.filter(|key| matches!(key, Segment::Key(_)) && !is_own_key(key)).cloned()
                });
            let keyed =
                || keys.iter().flatten().find_map(|key| root.get(key)).filter(|_| lone.is_some());
            (root.get(&Segment::Key(target.path.to_string().into())))
                .or_else(|| self.nested(root, target))
                .or_else(keyed)
                .or(Some(root).filter(|root| root.kind().meets(lone_kinds)))
        };
        let (mut spliced, mut kept_from) = (String::new(), 0);
        for target in &self.targets {
            spliced += &self.reply()[kept_from..target.span.start];
            spliced.extend([target.lead_after(spliced.trim_end()), value(target)?.json()]);
            kept_from = target.span.end;
        }
        Some(Patched::Spliced(spliced + &self.reply()[kept_from..]))
    }

    /// The steps that lead from the value at `path` towards a target.
    fn steps_from(&self, path: &[Segment]) -> Vec<&Segment> {
        let steps =
            self.targets.iter().filter_map(|it| it.path.segments().strip_prefix(path)?.first());
        let mut steps = Vec::from_iter(steps);
        steps.dedup();
        steps
    }

    /// Prose is emptied, and a list has only the items that hold a target.
    fn blanked(&self, value: Value<'_>, path: &Path) -> String {
        let (steps, is_list) = (self.steps_from(path.segments()), value.kind() == Kinds::LIST);
        let member = |step: &Segment| {
            let inner = path.join(step);
            let is_target = self.targets.iter().any(|target| target.path == inner);
            let kept = value.get(step).filter(|_| !is_target);
            let json = kept.map_or(GAP.into(), |kept| self.blanked(kept, &inner));
            if let Segment::Key(key) = step { format!("{}:{json}", quote(key)) } else { json }
        };
        let kept = value.members().map(Value::step).filter(|_| !is_list);
        let others = steps.into_iter().filter(|step| is_list || value.get(step).is_none());
        let members = Vec::from_iter(kept.chain(others).map(member)).join(",");
        match value.kind() {
            Kinds::LIST => format!("[{members}]"),
            Kinds::OBJECT => format!("{{{members}}}"),
            Kinds::STRING if self.is_free_text(path) => "\"\"".into(),
            _ => value.json().into(),
        }
    }

    fn is_free_text(&self, path: &Path) -> bool {
        let root = self.blueprint.root(&self.document);
        let spot = path.segments().iter().try_fold(root, |spot, step| spot.enter(step));
        spot.is_some_and(|spot| spot.is_free_text())
    }

    /// A target's value in a reply that has the whole one's shape. Its lists have only the items that
    /// hold a target, or all of them.
    fn nested<'d>(&self, root: Value<'d>, target: &Target) -> Option<Value<'d>> {
        let steps = target.path.segments();
        steps.iter().enumerate().try_fold(root, |value, (depth, step)| {
            let Segment::Index(index) = step else { return value.get(step) };
            let (asked, count) = (self.steps_from(&steps[..depth]), value.members().len());
            let before = self.document.at(&Path(steps[..depth].to_vec()))?.members().len();
            let expected = match target.need {
                Need::Shorten { .. } if depth + 1 == steps.len() => count == index + 1,
                _ => count >= before,
            };
            match count == asked.len() {
                true => value.get(&Segment::Index(asked.iter().position(|it| *it == step)?)),
                false => value.get(step).filter(|_| expected),
            }
        })
    }

    /// Whether `root` has all that stood beside the targets, so that it is a whole reply.
    fn is_rewritten(&self, root: Value<'_>) -> bool {
        self.targets.iter().all(|target| {
            let (mut old, mut new) = (Some(self.document.root()), Some(root));
            target.path.segments().iter().all(|step| {
                let Some((before, now)) = old.zip(new) else { return false };
                (old, new) = (before.get(step), now.get(step));
                let is_dropped = |member: &Value<'_>| target.span.contains(&member.span().start);
                let mut kept = before.members().filter(|member| !is_dropped(member));
                before.kind() == now.kind() && kept.all(|member| now.get(member.step()).is_some())
            })
        })
    }
}
