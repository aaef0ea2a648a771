//! A value of a reply, together with its part of the schema.

use super::Parsed;
use super::document::{Document, Value};
use crate::schema::{Measure, Node, Rule, Type};
use crate::shape::{Kinds, Len};
use crate::{Path, Segment};

#[derive(Clone)]
pub(crate) struct Spot<'a> {
    pub path: Path,
    pub value: Value<'a>,
    /// All the forms that a value may have here.
    pub forms: Vec<&'a Node>,
    pub(super) parsed: &'a Parsed,
}

impl<'a> Spot<'a> {
    pub fn root(parsed: &'a Parsed, document: &'a Document) -> Self {
        let (path, forms) = (Path::default(), parsed.tree.options(&parsed.tree.root));
        Self { path, value: document.root(), forms, parsed }
    }

    /// The forms that the value has, going by its kind and any tag.
    pub fn own_forms(&self) -> impl Iterator<Item = &'a Node> {
        self.forms.iter().copied().filter(|form| {
            form.of.kinds().meets(self.value.kind())
                && (self.forms.len() == 1 || !self.has_other_tag(form))
        })
    }

    /// The forms that its member at `step` may have. There are none if it can have no such member.
    pub fn forms_at(&self, step: &Segment) -> Vec<&'a Node> {
        self.nodes_at(step).into_iter().flat_map(|node| self.parsed.tree.options(node)).collect()
    }

    /// The schema that each of its forms has for that member, by any name that the reader takes for it.
    pub fn nodes_at(&self, step: &Segment) -> Vec<&'a Node> {
        let inner = self.own_forms().filter_map(|form| match (&form.of, step) {
            (Type::List(list), Segment::Index(index)) => Some(list.at(*index)),
            (Type::Object(object), Segment::Key(key)) if object.at(key).is_never() => {
                let mut named = object
                    .properties
                    .iter()
                    .filter(|(name, _)| self.parsed.is_other_key(key, name));
                named.next().map(|(_, node)| node)
            }
            (Type::Object(object), Segment::Key(key)) => Some(object.at(key)),
            (Type::Any, _) => Some(form),
            _ => None,
        });
        inner.collect()
    }

    pub fn declares(&self, step: &Segment) -> bool {
        self.own_forms().any(|form| declares(form, step))
    }

    pub fn enter(&self, step: &Segment) -> Option<Self> {
        self.member(self.value.get(step)?)
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.value.members().filter_map(|value| self.member(value))
    }

    /// It and all the values inside it, in order, but for those inside a value that is not `wanted`.
    pub fn walk(self, wanted: impl Fn(&Self) -> bool) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let spot = pending.pop()?;
            pending.extend(spot.members().rev().filter(&wanted));
            Some(spot)
        })
    }

    /// The length that a string or a list may have. A tuple has no such thing.
    pub fn len(&self) -> Option<Len> {
        let len = |form: &Node| {
            let measure = match &form.of {
                Type::List(list)
                    if list.prefix.iter().all(|item| is_item(item, list.rest.as_ref())) =>
                {
                    Measure::Items
                }
                Type::String => Measure::Characters,
                _ => return Len::ANY,
            };
            let [min, max] =
                measure.bounds(&form.rules).map(|bound| Some(bound?.as_f64()? as usize));
            Len { min: min.unwrap_or(0), max: max.unwrap_or(usize::MAX) }
        };
        self.own_forms()
            .map(len)
            .reduce(|a, b| Len { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    /// Whether it is a string that is no option, date or code.
    pub fn is_free_text(&self) -> bool {
        let is_formed = |rule: &Rule| matches!(rule, Rule::Pattern(_) | Rule::Format(_));
        self.value.kind() == Kinds::STRING
            && self
                .own_forms()
                .any(|form| form.choices.is_none() && !form.rules.iter().any(is_formed))
    }

    pub fn member(&self, value: Value<'a>) -> Option<Self> {
        let forms = Some(self.forms_at(value.step())).filter(|forms| !forms.is_empty())?;
        Some(Self { path: self.path.join(value.step()), value, forms, parsed: self.parsed })
    }

    /// A member of which the schema says nothing.
    #[cfg(feature = "extract")]
    pub fn outside(&self, value: Value<'a>) -> Self {
        Self { path: self.path.join(value.step()), value, forms: Vec::new(), parsed: self.parsed }
    }

    fn has_other_tag(&self, form: &Node) -> bool {
        let Type::Object(object) = &form.of else { return false };
        object.properties.iter().any(|(key, node)| {
            let written = || self.value.get(&Segment::Key(key.as_str().into()));
            tag(node).is_some_and(|tag| {
                let written = written().filter(|value| value.is_finished()).and_then(Value::string);
                written.is_some_and(|written| !self.parsed.means(&written, tag))
            })
        })
    }
}

/// A list that has one item limited to some options has its earlier items spelled out too.
fn is_item(item: &Node, rest: Option<&Node>) -> bool {
    rest.is_some_and(|rest| rest.of.kinds().meets(item.of.kinds()))
}

pub(super) fn declares(form: &Node, step: &Segment) -> bool {
    matches!((&form.of, step), (Type::Object(object), Segment::Key(key)) if object.properties.contains_key(&**key))
}

/// The one string that a node takes, if it takes only one.
pub(super) fn tag(node: &Node) -> Option<&str> {
    if let [only] = node.choices.as_deref()? { only.as_str() } else { None }
}
