//! Asks for some values of a finished reply alone, and splices them in.

use super::{Blueprint, Document, Spot, Target};
use crate::Segment;
use crate::dialect::Lowered;
use crate::read::quote;
use crate::schema::{Node, Tree, Type, union};
use crate::shape::Kinds;

/// A reply, and the values in it that the model is asked for again.
pub struct Patch {
    pub(super) blueprint: Blueprint,
    pub(super) document: Document,
    pub(super) targets: Vec<Target>,
    /// The values are asked for in a blanked copy of the reply, and not in an object of their own.
    pub(super) is_blanked: bool,
}

impl Patch {
    /// Stands for a new value in the [`form`](Self::form).
    pub const GAP: &str = "<new value>";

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
            return self.blanked(&self.blueprint.root(&self.document));
        }
        let entry = |target: &Target| format!("{}: {}", quote(&target.path.to_string()), Self::GAP);
        format!("{{{}}}", Vec::from_iter(self.targets.iter().map(entry)).join(", "))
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

    /// The reply, with the JSON of one new value for each target.
    pub(super) fn splice(&self, values: &[&str]) -> String {
        let (mut spliced, mut kept_from) = (String::new(), 0);
        for (target, value) in self.targets.iter().zip(values) {
            spliced += &self.reply()[kept_from..target.span.start];
            spliced.extend([target.lead_after(&spliced), value]);
            kept_from = target.span.end;
        }
        spliced + &self.reply()[kept_from..]
    }

    /// The steps that lead from the value at `path` towards a target, in order.
    pub(super) fn steps_from(&self, path: &[Segment]) -> Vec<&Segment> {
        let steps =
            self.targets.iter().filter_map(|it| it.path.segments().strip_prefix(path)?.first());
        let mut steps = Vec::from_iter(steps);
        steps.dedup();
        steps
    }

    /// Free text is emptied, and a list has only the items that hold a target.
    fn blanked(&self, spot: &Spot<'_>) -> String {
        let (asked, kind) = (self.steps_from(spot.path.segments()), spot.value.kind());
        let member = |step: &Segment, kept: Option<Spot<'_>>| {
            let kept =
                kept.filter(|kept| self.targets.iter().all(|target| target.path != kept.path));
            let json = kept.map_or(Self::GAP.into(), |kept| self.blanked(&kept));
            if let Segment::Key(key) = step { format!("{}:{json}", quote(key)) } else { json }
        };
        let added =
            asked.iter().filter(|step| kind == Kinds::LIST || spot.value.get(step).is_none());
        let kept = spot.members().take_while(|_| kind != Kinds::LIST);
        let members = (kept.map(|kept| member(kept.value.step(), Some(kept))))
            .chain(added.map(|step| member(step, spot.enter(step))));
        match kind {
            Kinds::LIST => format!("[{}]", Vec::from_iter(members).join(",")),
            Kinds::OBJECT => format!("{{{}}}", Vec::from_iter(members).join(",")),
            _ if spot.is_free_text() => "\"\"".into(),
            _ => spot.value.json().into(),
        }
    }
}
