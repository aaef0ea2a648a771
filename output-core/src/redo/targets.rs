//! Picks the smallest values to redo for some issues.

use std::ops::Range;

use super::spot::{Spot, tag};
use super::{Blueprint, Document, MOST_TARGETS};
use crate::read::quote;
use crate::schema::Node;
use crate::shape::Kinds;
use crate::{Issue, Issues, Path, Segment};

/// One value to redo.
#[derive(Clone)]
pub struct Target {
    /// Where it is, or is to be.
    pub path: Path,
    /// What is wrong with it.
    pub issues: Issues,
    /// What the new value does to the reply.
    pub need: Need,
    /// The bytes that the new value takes the place of.
    pub span: Range<usize>,
    /// What goes before the new value: the comma and the key of one that was missing.
    pub lead: String,
    /// The strings that it may be, if it is a choice.
    pub options: Vec<String>,
    /// The most characters, if it is a string that had more.
    pub room: Option<usize>,
    /// The text and the bytes of each free string in it, or in its list if that has the wrong length.
    pub texts: Vec<(String, Range<usize>)>,
    /// It holds a number, a bool, an option or a date, which the new value would take the place of.
    pub has_facts: bool,
    pub(super) forms: Vec<Node>,
}

/// What a [`Target`]'s new value does to the reply.
#[derive(Clone, PartialEq)]
pub enum Need {
    /// It takes the place of the old one.
    Replace,
    /// It was missing.
    Add,
    /// It ends a list that is too long, in place of the last item that fits and all the later ones.
    Shorten {
        /// Where the last item that fits ends.
        fits_until: usize,
        /// The first item that does not.
        surplus: Path,
        /// Whether the list had been closed.
        is_closed: bool,
    },
}

impl Blueprint {
    /// The values to redo, in order and none inside another. `None` means the whole reply.
    ///
    /// `widen` says how many steps to go outwards from a value. A list of the wrong length that
    /// is under `short_list` bytes is redone whole, so that the model decides what is in it.
    pub fn targets(
        &self,
        document: &Document,
        issues: &Issues,
        widen: impl Fn(&Path) -> usize,
        short_list: usize,
    ) -> Option<Vec<Target>> {
        if issues.len() + issues.omitted() > MOST_TARGETS {
            return None;
        }
        let (root, mut all) = (self.root(document), Vec::new());
        for issue in issues {
            let mut found = locate(root.clone(), issue, short_list);
            let path = &found.first()?.path;
            if let steps @ 1.. = widen(path) {
                let outer = &path.segments()[..path.segments().len().saturating_sub(steps)];
                let spot = outer.iter().try_fold(root.clone(), |spot, step| spot.enter(step))?;
                found = vec![Target::replace(&spot, issue, false)];
            }
            all.extend(found);
        }
        // An outer value begins before those inside it, and one that is added goes at its parent's end.
        all.sort_by_key(|target| (target.span.start, usize::MAX - target.span.end));
        let mut targets: Vec<Target> = Vec::new();
        for target in all {
            match targets.iter_mut().rfind(|outer| outer.covers(&target)) {
                Some(outer) => outer.absorb(target),
                None => targets.push(target),
            }
        }
        let is_part = |target: &Target| !target.path.is_root();
        (targets.len() <= MOST_TARGETS && targets.iter().all(is_part)).then_some(targets)
    }
}

/// Follows an issue's path for as far as the reply and the schema both have it.
fn locate(mut spot: Spot<'_>, issue: &Issue, short_list: usize) -> Vec<Target> {
    let mut steps = issue.path().segments();
    while let [step, rest @ ..] = steps {
        // A refine on an enum names a variant's field without the variant.
        let in_variant = || {
            let holds = |inner: &Spot<'_>| !spot.declares(step) && inner.declares(step);
            spot.members().next_back().filter(holds)
        };
        match spot.enter(step) {
            // No new value mends a key that is there twice.
            Some(_)
                if spot.value.kind() == Kinds::OBJECT
                    && spot.value.members().filter(|it| it.step() == step).nth(1).is_some() =>
            {
                break;
            }
            // Another tag would need other fields.
            Some(inner) if inner.forms.iter().all(|form| tag(form).is_some()) => break,
            Some(inner) => (spot, steps) = (inner, rest),
            None if let Some(content) = in_variant() => spot = content,
            None if spot.declares(step) && spot.value.is_finished() => {
                return vec![Target::add(&spot, step, issue, rest.is_empty())];
            }
            None => break,
        }
    }
    let is_long_list = spot.value.kind() == Kinds::LIST && spot.value.span().len() >= short_list;
    let resized = (steps.is_empty() && is_long_list).then(|| resize(&spot, issue)).flatten();
    resized.unwrap_or_else(|| vec![Target::replace(&spot, issue, steps.is_empty())])
}

/// The items to redo, if the list has the wrong length.
fn resize(list: &Spot<'_>, issue: &Issue) -> Option<Vec<Target>> {
    let (len, count) = (list.len()?, list.value.members().len());
    let mut targets = if count > len.max {
        let last = list.enter(&Segment::Index(len.max.checked_sub(1)?))?;
        let (is_closed, span) = (list.value.is_finished(), last.value.span());
        let end = if is_closed { list.value.members().next_back()? } else { list.value }.span().end;
        let need = Need::Shorten {
            fits_until: span.end,
            surplus: list.path.join(&Segment::Index(len.max)),
            is_closed,
        };
        vec![Target { need, span: span.start..end, ..Target::replace(&last, issue, false) }]
    } else if count < len.min && len.min - count <= MOST_TARGETS && list.value.is_finished() {
        (count..len.min).map(|at| Target::add(list, &Segment::Index(at), issue, false)).collect()
    } else {
        return None;
    };
    let first = targets.first_mut()?;
    (first.texts, first.has_facts) = (contents(list).0, false);
    Some(targets)
}

/// The free strings in a value, and whether it holds any other scalar but null.
fn contents(spot: &Spot<'_>) -> (Vec<(String, Range<usize>)>, bool) {
    let scalars = Kinds::STRING | Kinds::NUMBER | Kinds::BOOL;
    let (mut texts, mut has_facts) = (Vec::new(), false);
    for inner in spot.clone().walk(|_| true).filter(|inner| inner.value.kind().meets(scalars)) {
        match inner.is_free_text() {
            true => texts.push((inner.value.string().unwrap_or_default(), inner.value.span())),
            false => has_facts = true,
        }
    }
    (texts, has_facts)
}

impl Target {
    /// `is_exact` says that the issue is with this very value, and not with one inside it.
    fn replace(spot: &Spot<'_>, issue: &Issue, is_exact: bool) -> Self {
        let ((texts, has_facts), written) = (contents(spot), spot.value.string());
        let is_over = |most: &usize| written.as_ref().is_some_and(|it| it.chars().count() > *most);
        Self {
            path: spot.path.clone(),
            issues: issue.clone().into(),
            need: Need::Replace,
            span: spot.value.span(),
            lead: String::new(),
            options: if is_exact {
                options(&spot.forms, issue, written.as_deref())
            } else {
                Vec::new()
            },
            room: spot.len().map(|len| len.max).filter(is_over),
            texts,
            has_facts,
            forms: spot.forms.iter().copied().cloned().collect(),
        }
    }

    fn add(parent: &Spot<'_>, step: &Segment, issue: &Issue, is_exact: bool) -> Self {
        let (last, forms) = (parent.value.members().next_back(), parent.forms_at(step));
        let at = last.map_or(parent.value.span().start + 1, |last| last.span().end);
        Self {
            path: parent.path.join(step),
            issues: issue.clone().into(),
            need: Need::Add,
            span: at..at,
            lead: match step {
                Segment::Key(key) => format!(", {}: ", quote(key)),
                Segment::Index(_) => ", ".into(),
            },
            options: if is_exact { options(&forms, issue, None) } else { Vec::new() },
            room: None,
            texts: Vec::new(),
            has_facts: false,
            forms: forms.into_iter().cloned().collect(),
        }
    }

    /// What leads up to the new value after the text `before`. A first member has no comma.
    pub fn lead_after(&self, before: &str) -> &str {
        let is_first = before.ends_with(['[', '{'])
            && !matches!(self.path.segments().last(), Some(Segment::Index(1..)));
        self.lead.strip_prefix(", ").filter(|_| is_first).unwrap_or(&self.lead)
    }

    /// What must follow the new value: the bracket of a list that was stopped for being too long.
    pub fn closer(&self) -> &'static str {
        if matches!(self.need, Need::Shorten { is_closed: false, .. }) { "]" } else { "" }
    }

    fn covers(&self, other: &Self) -> bool {
        other.path.starts_with(&self.path)
            || (self.span.contains(&other.span.start) && other.span.end <= self.span.end)
    }

    fn absorb(&mut self, inner: Self) {
        let is_same = self.path == inner.path;
        match (self.options.is_empty(), inner.options.is_empty()) {
            (true, _) if is_same => self.options = inner.options,
            (false, false) if is_same => self.options.retain(|it| inner.options.contains(it)),
            _ => {}
        }
        let new = inner.issues.into_iter().filter(|new| self.issues.iter().all(|old| old != new));
        self.issues.extend(Vec::from_iter(new));
    }
}

/// The strings that both the schema and the issue allow, without the one that was rejected.
fn options(forms: &[&Node], issue: &Issue, rejected: Option<&str>) -> Vec<String> {
    let strings = forms.iter().filter(|form| form.of.kinds().meets(Kinds::STRING));
    let listed: Option<Vec<_>> = strings.map(|form| form.choices.as_deref()).collect();
    let listed =
        listed.map(|all| Vec::from_iter(all.into_iter().flatten().filter_map(|it| it.as_str())));
    let is_only_labels = forms.iter().all(|form| form.choices.is_some());
    let options = match (issue.options(), listed) {
        ([], Some(listed)) if is_only_labels => listed,
        (given, listed) => {
            let is_listed = |option: &&str| listed.as_ref().is_none_or(|all| all.contains(option));
            given.iter().map(String::as_str).filter(is_listed).collect()
        }
    };
    options.into_iter().filter(|option| Some(*option) != rejected).map(String::from).collect()
}
