//! The schemas that an extraction asks with.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};

use serde_json::Value;

use super::NOT_FOUND;
use super::places::is_inferred;
use crate::redo::Parsed;
use crate::schema::{self, INFERRED, Node, Others, Tree, Type};
use crate::shape::{Kinds, Rules, Shape};
use crate::{Format, Output, Reader};

/// What `#[output(inferred)]` is in a run-time schema.
const KEYWORD: &str = "x-inferred";

impl<T> Format<T> {
    /// The format to ask with. Its schema says which fields are inferred, and lets the model say that
    /// nothing is there if the type itself can't. Also gives whether it does that.
    #[doc(hidden)]
    pub fn for_extraction(&self) -> (Self, bool) {
        let (mut format, marked) = (self.clone(), self.marked_schema());
        let schema::Parsed { mut tree, gap } = schema::parse(marked.as_value());
        let can_decline = gap.is_none() && has_traced(&tree, &tree.root, true, &mut HashSet::new());
        let reason = Node::of(Type::String).described("Why the text holds no such thing");
        tree.root = Node::any_of(vec![tree.root, Node::record([(NOT_FOUND, reason)])]);
        format.outline.schema = Arc::new(if can_decline { tree.to_schema() } else { marked });
        (format, can_decline)
    }

    /// Whether any value of the format must stand in the input.
    #[doc(hidden)]
    pub fn has_traced_values(&self) -> bool {
        let tree = schema::parse(self.marked_schema().as_value()).tree;
        has_traced(&tree, &tree.root, false, &mut HashSet::new())
    }

    /// The format for one window of a long input. Any value may be in another window, so each may be
    /// null and a list may have any length. Rules wait for the merged value.
    #[doc(hidden)]
    pub fn for_window(&self) -> Format<()> {
        let mut tree = schema::parse(self.marked_schema().as_value()).tree;
        let Ok(()) = tree.try_each(|node, _| {
            match &mut node.of {
                Type::List(list) if list.prefix.is_empty() => node.rules.clear(),
                Type::Object(object) => {
                    let is_tag =
                        |node: &Node| node.choices.as_ref().is_some_and(|all| all.len() == 1);
                    object
                        .properties
                        .values_mut()
                        .filter(|node| !is_tag(node))
                        .for_each(allow_null);
                }
                _ => {}
            }
            Ok::<_, std::convert::Infallible>(())
        });
        if !matches!(tree.root.of, Type::Object(_)) {
            allow_null(&mut tree.root);
        }
        let (kinds, read) = (tree.kinds(&tree.root), |reader: &mut Reader<'_>| {
            Value::read(reader, &Rules::NONE).map(drop)
        });
        Format::new(tree.to_schema(), &Shape::Any, read)
            .taking(kinds)
            .name(self.tool_name())
            .limits(self.outline.limits)
    }

    fn marked_schema(&self) -> Schema {
        if Parsed::new(self.schema(), self.outline.shape).fields.iter().any(|field| field.inferred)
        {
            return schema::render_with(self.outline.shape, &Rules::NONE, true);
        }
        let mut schema = self.schema().clone();
        let mark = |node: &mut Schema| {
            if node.remove(KEYWORD).is_some_and(|flag| flag == true) {
                let own = node.get("description").and_then(|it| it.as_str()).unwrap_or_default();
                node.insert("description".into(), format!("{own}\n{INFERRED}").trim().into());
            }
        };
        RecursiveTransform(mark).transform(&mut schema);
        schema
    }
}

fn allow_null(node: &mut Node) {
    let takes_null = node.nullable
        || matches!(&node.of, Type::AnyOf(all) if all.iter().any(|it| it.of == Type::Null));
    if !takes_null && !matches!(node.of, Type::List(_) | Type::Any | Type::Null) {
        let description = std::mem::take(&mut node.description);
        *node = std::mem::take(node).or_null().described(&description);
    }
}

/// Whether a value has a string or a number that must stand in the input. With `is_required`, whether
/// it can't do without one.
fn has_traced<'t>(
    tree: &'t Tree,
    node: &'t Node,
    is_required: bool,
    seen: &mut HashSet<&'t str>,
) -> bool {
    let mut inner = |node| has_traced(tree, node, is_required, seen);
    match &node.of {
        _ if is_inferred(node) || node.choices.is_some() => false,
        _ if is_required && tree.kinds(node).meets(Kinds::NULL) => false,
        Type::String | Type::Integer | Type::Number | Type::Any | Type::Verbatim(_) => true,
        Type::Null | Type::Boolean => false,
        Type::AnyOf(forms) if is_required => forms.iter().all(inner),
        Type::AnyOf(forms) => forms.iter().any(inner),
        Type::List(list) => {
            let may_be_empty = schema::Measure::Items.bounds(&node.rules)[0]
                .is_none_or(|min| min.as_u64() == Some(0));
            !(is_required && may_be_empty) && list.prefix.iter().chain(&list.rest).any(inner)
        }
        Type::Object(object) => {
            let counts = |(key, _): &(&String, _)| !is_required || object.required.contains(*key);
            let others = matches!(&object.others, Others::Each(_)) && !is_required;
            others || object.properties.iter().filter(counts).any(|(_, node)| inner(node))
        }
        Type::Ref(name) => {
            seen.insert(name) && has_traced(tree, &tree.definitions[name], is_required, seen)
        }
    }
}
