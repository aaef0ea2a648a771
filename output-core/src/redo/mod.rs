//! What it takes to redo a part of a reply: finding the values at fault, asking for them alone, and
//! splicing in the new ones. It works on JSON and its schema, and accepts nothing: the reader does.

mod choices;
mod document;
mod lengths;
mod patch;
mod spot;
mod targets;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

pub use choices::Choices;
use choices::Route;
pub use document::Document;
pub use patch::{Patch, Patched};
use schemars::Schema;
use spot::Spot;
pub use targets::{Need, Target};

use crate::answer::{Answer, Expected};
use crate::dialect::{Allowance, Dialect, Lowered, Placement};
use crate::format::Outline;
use crate::schema::{self, Tree};
use crate::shape::{Field, Kinds, Shape};
use crate::{Issues, Kind};

/// A format as a model was asked to write it, whatever its type. Cloning is cheap.
#[derive(Clone)]
pub struct Blueprint {
    outline: Outline,
    dialect: Dialect,
    schema: Arc<Schema>,
    /// Most agents never need it.
    parsed: Arc<OnceLock<Parsed>>,
    /// The strings that are limited to this turn's options.
    routes: Vec<Route>,
}

struct Parsed {
    tree: Tree,
    /// Every field of the type, for what its schema does not say.
    fields: Vec<&'static Field>,
}

impl<T, K: Kind> crate::Format<T, K> {
    /// The blueprint of replies to `lowered`.
    #[doc(hidden)]
    pub fn blueprint(&self, dialect: Dialect, lowered: &Lowered) -> Blueprint {
        Blueprint {
            outline: self.for_wire(lowered).outline,
            dialect,
            schema: lowered.prompt.clone(),
            parsed: Arc::default(),
            routes: Vec::new(),
        }
    }
}

impl Blueprint {
    /// The answer in a finished reply, if it has a well-formed one.
    pub fn find(&self, reply: &str) -> Option<Document> {
        self.find_as(reply, &self.outline.expected())
    }

    /// JSON that is still being written.
    pub fn so_far(&self, json: String) -> Option<Document> {
        Document::new(json, self.outline.limits.nesting, false)
    }

    /// What the type's own checks and the turn's choices find in the values that are finished.
    pub fn issues(&self, document: &Document) -> Issues {
        let mut issues = self.outline.issues_so_far(document.text());
        issues.extend(self.check_choices(document).1);
        issues
    }

    /// The schema to send, with this turn's choices in it.
    pub fn lower(&self) -> Lowered {
        self.lower_tree(self.tree())
    }

    fn find_as(&self, reply: &str, expected: &Expected) -> Option<Document> {
        let nesting = self.outline.limits.nesting;
        Document::new(Answer::find(reply, expected, nesting).ok()?.json, nesting, true)
    }

    /// Any wrapper is in the tree already.
    fn lower_tree(&self, tree: &Tree) -> Lowered {
        self.dialect.lower(&tree.to_schema(), Placement::Answer, &mut Allowance::default())
    }

    fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| Parsed {
            tree: schema::parse(self.schema.as_value()).tree,
            fields: fields(self.outline.shape),
        })
    }

    fn tree(&self) -> &Tree {
        &self.parsed().tree
    }

    fn root<'a>(&'a self, document: &'a Document) -> Spot<'a> {
        Spot::root(self.tree(), document)
    }
}

fn fields(root: &'static Shape) -> Vec<&'static Field> {
    let (mut visited, mut pending, mut fields) = (HashSet::new(), vec![root], Vec::new());
    while let Some(shape) = pending.pop() {
        if !matches!(shape, Shape::Named(named) if !visited.insert(named.identify())) {
            fields.extend(shape.fields());
            pending.extend(shape.children());
        }
    }
    fields
}

fn kind(json: &str) -> Kinds {
    Kinds::starting(json.bytes().next().unwrap_or_default())
}
