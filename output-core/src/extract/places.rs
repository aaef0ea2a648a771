//! What a value's part of the schema says about tracing it.

use crate::Segment;
use crate::read::find_label;
use crate::redo::Spot;
use crate::schema::{INFERRED, Node, Others, Type};
use crate::shape::Kinds;

/// Whether the field that has this schema is `inferred`.
pub(super) fn is_inferred(node: &Node) -> bool {
    node.description.contains(INFERRED)
        || matches!(&node.of, Type::AnyOf(forms) if forms.iter().all(|it| it.of == Type::Null || is_inferred(it)))
}

impl Spot<'_> {
    pub(super) fn infers(&self, step: &Segment) -> bool {
        let nodes = Vec::from_iter(self.nodes_at(step).into_iter().filter(|node| !node.is_never()));
        !nodes.is_empty() && nodes.into_iter().all(is_inferred)
    }

    /// Whether each form that it has is inferred, as a variant or a newtype can be.
    pub(super) fn is_inferred(&self) -> bool {
        self.own_forms().next().is_some() && self.own_forms().all(is_inferred)
    }

    pub(super) fn takes_null(&self) -> bool {
        self.forms.iter().any(|form| form.nullable || form.of == Type::Null)
    }

    /// Whether it is an object that can do without this declared key.
    pub(super) fn may_lack(&self, step: &Segment) -> bool {
        let requires = |form: &Node| matches!(&form.of, Type::Object(it) if it.required.contains(&*step.name()));
        self.declares(step) && !self.own_forms().any(requires)
    }

    /// Whether it is a list, and no tuple.
    pub(super) fn is_sequence(&self) -> bool {
        let is_tuple = |form: &Node| matches!(&form.of, Type::List(it) if it.rest.is_none() && !it.prefix.is_empty());
        self.value.kind() == Kinds::LIST && !self.own_forms().any(is_tuple)
    }

    /// Whether it is a map whose keys are no options.
    pub(super) fn has_free_keys(&self) -> bool {
        let asks_for_pairs =
            |form: &&Node| matches!(&form.of, Type::List(it) if it.prefix.is_empty());
        (self.own_forms().next().is_none() && self.forms.iter().any(asks_for_pairs)) || self.own_forms().any(|form| {
            matches!(&form.of, Type::Object(it) if it.is_map && matches!(it.others, Others::Each(_))
                && it.keys.as_ref().is_none_or(|keys| keys.of == Type::String && keys.choices.is_none()))
        })
    }

    /// Whether it can only be one of some options.
    pub(super) fn is_label(&self) -> bool {
        self.own_forms().next().is_some() && self.own_forms().all(|form| form.choices.is_some())
    }

    /// Whether it is one of its options.
    pub(super) fn is_listed(&self) -> bool {
        let options = Vec::from_iter(self.own_forms().flat_map(|it| it.choices.iter().flatten()));
        let labels = options.iter().filter_map(|option| Some(((), option.as_str()?)));
        self.value.string().is_some_and(|text| find_label(&text, labels).is_some())
    }
}
