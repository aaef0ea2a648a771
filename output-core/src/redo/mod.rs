//! What it takes to redo a part of a reply: finding the values at fault, asking for them alone, and
//! splicing in the new ones. It works on JSON and its schema, and accepts nothing: the reader does.

mod choices;
mod document;
mod lengths;
mod narrowing;
mod patch;
mod patched;
mod spot;
mod targets;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

pub use choices::Choices;
use choices::Route;
pub use document::Document;
pub use patch::Patch;
pub use patched::Patched;
use schemars::Schema;
pub(crate) use spot::Spot;
pub use targets::{Need, Target};

use crate::answer::{Answer, Expected};
use crate::dialect::{Allowance, Dialect, Lowered, Placement};
use crate::format::Outline;
use crate::read::find_label;
use crate::schema::{self, Tree, Type};
use crate::shape::{Field, Kinds, Shape, Variant, WRAPPER};
use crate::{Issues, Kind, Segment};

/// A reply with more issues than this, or a list that lacks more items, is written again.
const MOST_TARGETS: usize = 256;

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

/// The schema, and the type's fields and variants for what that does not say.
#[derive(Clone)]
pub(crate) struct Parsed {
    tree: Tree,
    pub fields: Vec<&'static Field>,
    variants: Vec<&'static Variant>,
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

    /// The JSON of a value as a reply has it, in any wrapper.
    pub fn wrap(&self, json: String) -> String {
        if self.outline.wrapped { format!(r#"{{"{WRAPPER}":{json}}}"#) } else { json }
    }

    /// The schema to send, with this turn's choices in it.
    pub fn lower(&self) -> Lowered {
        self.lower_tree(self.tree())
    }

    pub(crate) fn find_as(&self, reply: &str, expected: &Expected) -> Option<Document> {
        let nesting = self.outline.limits.nesting;
        Document::new(Answer::find(reply, expected, nesting).ok()?.json, nesting, true)
    }

    /// Any wrapper is in the tree already.
    fn lower_tree(&self, tree: &Tree) -> Lowered {
        self.dialect.lower(&tree.to_schema(), Placement::Answer, &mut Allowance::default())
    }

    pub(crate) fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| Parsed::new(&self.schema, self.outline.shape))
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.parsed().tree
    }

    /// A server that ignores the schema may leave out the wrapper.
    pub(crate) fn root<'a>(&'a self, document: &'a Document) -> Spot<'a> {
        let root = Spot::root(self.parsed(), document);
        match &self.tree().root.of {
            Type::Object(wrapper) if self.outline.wrapped && !self.has_wrapper(document) => {
                Spot { forms: self.tree().options(wrapper.at(WRAPPER)), ..root }
            }
            _ => root,
        }
    }

    pub(crate) fn has_wrapper(&self, document: &Document) -> bool {
        self.outline.wrapped && document.root().get(&Segment::Key(WRAPPER.into())).is_some()
    }
}

impl Parsed {
    pub fn new(schema: &Schema, root: &'static Shape) -> Self {
        let (tree, fields, variants) =
            (schema::parse(schema.as_value()).tree, Vec::new(), Vec::new());
        let (mut parsed, mut visited, mut pending) =
            (Self { tree, fields, variants }, HashSet::new(), vec![root]);
        while let Some(shape) = pending.pop() {
            match shape {
                Shape::Named(named) if !visited.insert(named.identify()) => continue,
                Shape::Enum(choice) => parsed.variants.extend(choice.variants),
                _ => parsed.fields.extend(shape.fields()),
            }
            pending.extend(shape.children());
        }
        parsed
    }

    /// Whether `other` is an alias or the Rust name of what the schema calls `name`.
    fn is_other_name(&self, other: &str, name: &str) -> bool {
        let mut fields = self.fields.iter().filter(|field| field.name == name);
        fields.any(|field| field.ident == other || field.aliases.contains(&other))
            || self.variants.iter().any(|it| it.name == name && it.aliases.contains(&other))
    }

    /// Whether the reader may take what was `written` for `name`.
    fn means(&self, written: &str, name: &str) -> bool {
        let aliases = self.variants.iter().filter(|it| it.name == name).flat_map(|it| it.aliases);
        let labels = aliases.copied().chain([name]).map(|label| ((), label));
        find_label(written, labels).is_some() || self.is_other_name(written, name)
    }

    /// Whether the reader takes this key for `name`. Only a variant's may be in other letter case.
    fn is_other_key(&self, key: &str, name: &str) -> bool {
        let is_alias = |field: &&Field| field.name == name && field.aliases.contains(&key);
        self.fields.iter().any(is_alias)
            || (self.variants.iter().any(|it| it.name == name) && self.means(key, name))
    }

    /// Whether each field with this key is a string that takes its default when it is left out.
    fn has_default_string(&self, key: &str) -> bool {
        let mut fields = self.fields.iter().filter(|field| field.name == key).peekable();
        fields.peek().is_some()
            && fields.all(|it| it.has_default() && (it.shape)().kinds() == Kinds::STRING)
    }
}
