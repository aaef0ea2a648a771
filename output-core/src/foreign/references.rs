//! Where a schema's references lead, and how long a chain they make.

use std::collections::HashMap;
use std::ptr::from_ref;

use jsonschema::{Draft, ReferencingError, Registry, uri};
use serde_json::Value;

use super::depth::{DEEPEST, children, values};

pub(super) const KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// The base URI of a schema that has no `$id`.
const BASE: &str = "json-schema:///";

/// How many steps a circle counts for. jsonschema tries each way through circles that cross, so a
/// chain may have only a few.
const CIRCLE: usize = 16;

/// What is known of the longest chain from a subschema.
enum Chain {
    /// It is being followed, and may have led back to itself.
    Open {
        is_circle: bool,
    },
    Steps(usize),
}

pub(super) struct References<'s> {
    /// By the address of the reference's text. One that leads out of the schema has no entry.
    targets: HashMap<*const Value, &'s Value>,
}

impl<'s> References<'s> {
    pub fn of(schema: &'s Value) -> Result<Self, ReferencingError> {
        let draft = Draft::default().detect(schema);
        let registry = Registry::new().draft(draft).retrieve_known_draft_meta_schemas(true);
        let registry = registry.add(BASE, schema)?.skip_ignored_conditionals().prepare()?;
        let own: HashMap<_, _> = values(schema).map(|(node, _)| (from_ref(node), node)).collect();
        let mut targets = HashMap::new();
        let mut pending = vec![(schema, registry.resolver(uri::from_str(BASE)?))];
        while let Some((node, mut resolver)) = pending.pop() {
            if let Some(Ok(resource)) = draft.id_of(node).map(|id| resolver.lookup(id)) {
                resolver = resource.resolver().clone();
            }
            for keyword in KEYWORDS {
                let found = match (keyword, node[keyword].as_str()) {
                    (_, None) => continue,
                    ("$ref", Some(text)) => resolver.lookup(text),
                    ("$dynamicRef", Some(text)) => resolver.lookup_dynamic_ref(text),
                    _ => resolver.lookup_recursive_ref(),
                };
                let target = found.ok().and_then(|found| own.get(&from_ref(found.contents())));
                targets.extend(target.map(|&target| (from_ref(&node[keyword]), target)));
            }
            pending.extend(children(node).map(|child| (child, resolver.clone())));
        }
        Ok(Self { targets })
    }

    pub fn target(&self, text: &Value) -> Option<&'s Value> {
        self.targets.get(&from_ref(text)).copied()
    }

    /// The most subschemas that apply to one value, each inside or referred to by the one before.
    /// It stops counting soon after [`DEEPEST`].
    pub fn longest_chain(&self, schema: &'s Value) -> usize {
        let mut known = HashMap::new();
        let objects = values(schema).filter(|(node, _)| node.is_object());
        objects.map(|(node, _)| self.chain(node, 0, &mut known)).max().unwrap_or(0)
    }

    fn chain(&self, node: &Value, taken: usize, known: &mut HashMap<*const Value, Chain>) -> usize {
        match known.get_mut(&from_ref(node)) {
            Some(Chain::Steps(steps)) => return *steps,
            Some(Chain::Open { is_circle }) => {
                *is_circle = true;
                return 0;
            }
            None if taken > DEEPEST => return 0,
            None => known.insert(node, Chain::Open { is_circle: false }),
        };
        let several = ["allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"];
        let steps = (several.iter().flat_map(|keyword| children(&node[keyword])))
            .chain(["not", "if", "then", "else"].iter().filter_map(|keyword| node.get(keyword)))
            .chain(KEYWORDS.iter().filter_map(|keyword| self.target(node.get(keyword)?)))
            .map(|next| 1 + self.chain(next, taken + 1, known))
            .fold(0, usize::max);
        let is_circle = matches!(known[&from_ref(node)], Chain::Open { is_circle: true });
        let steps = if is_circle { steps + CIRCLE } else { steps };
        known.insert(node, Chain::Steps(steps));
        steps
    }
}
