//! The `at` of a refine: from a path as the user wrote it to the one in the reply.

use super::{Enum, Field, Layout, MAX_WRAPPERS, Shape, Variant};
use crate::{AsyncCheck, Issues, Path, Segment, Transcript};

/// An `at`, kept in its type's shape so that [`Format::check`](crate::Format::check) can follow it.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// As the user wrote it.
    pub path: &'static str,
    /// The shape of the field that has the refine, unless the type itself has it.
    pub field: Option<fn() -> &'static Shape>,
}

impl Place {
    /// What is wrong with it in the type with this shape.
    pub(crate) fn defect(&self, owner: &Shape) -> Option<String> {
        let (shape, steps) = (self.field.map_or(owner, |field| field()), Path::from(self.path));
        let variants = match shape {
            Shape::Enum(choice) if self.field.is_none() => {
                Vec::from_iter((0..choice.variants.len()).map(Some))
            }
            _ => vec![None],
        };
        let found = Vec::from_iter(variants.into_iter().map(|it| find(shape, it, &steps.0)));
        // Every refine's path is respelled later, and that must not move it to another field.
        let moves = |path: &Path| {
            let mut respelled = path.clone();
            respelled.respell(shape);
            respelled != *path
        };
        let why = if found.iter().all(Vec::is_empty) {
            "leads to nothing that the model writes: correct the path"
        } else if found.iter().any(|paths| paths.len() > 1) {
            "fits several variants: name one, as in `action.Go.exit`, or refine the enum itself"
        } else if found.iter().flatten().any(moves) {
            "leads to a key that is also another field's Rust name: rename one of the two"
        } else {
            return None;
        };
        Some(format!("`at = {:?}` {why}", self.path))
    }
}

/// Puts `at` before each path that does not begin with it. A variant without that field keeps its
/// issues where they are.
pub fn placed(mut issues: Issues, shape: &Shape, variant: Option<usize>, at: &str) -> Issues {
    let spell = |steps: &[Segment]| find(shape, variant, steps).into_iter().next();
    for issue in &mut issues.list {
        let (at, own) = (Path::from(at).0, &issue.path.0);
        let Some(place) = spell(&at) else { break };
        let repeated = (0..=own.len()).find(|&len| {
            own[..len] == place.0 || spell(&own[..len]).is_some_and(|start| start == place)
        });
        let inner = &own[repeated.unwrap_or(0)..];
        issue.path = spell(&[&at, inner].concat()).unwrap_or(Path([&place.0, inner].concat()));
    }
    issues
}

/// An async refine that has an `at`.
#[derive(Clone)]
pub struct Placed<F, V> {
    /// The refine.
    pub function: F,
    /// The shape of its type.
    pub shape: &'static Shape,
    /// Gives the index of a value's variant.
    pub variant: V,
    /// As the user wrote it.
    pub at: &'static str,
}

impl<'a, T: 'a, F: AsyncCheck<'a, T>> AsyncCheck<'a, T> for Placed<F, fn(&T) -> Option<usize>> {
    fn issues(
        self,
        value: &'a T,
        transcript: &'a Transcript,
    ) -> impl Future<Output = Issues> + Send {
        let Self { function, shape, variant, at } = self;
        let (issues, variant) = (function.issues(value, transcript), variant(value));
        async move { placed(issues.await, shape, variant, at) }
    }
}

/// Each path in a reply that `steps` may stand for. `variant` is that of `shape`, if it is known.
fn find(shape: &Shape, variant: Option<usize>, steps: &[Segment]) -> Vec<Path> {
    let mut search = Search { found: Vec::new(), fuel: MAX_WRAPPERS * MAX_WRAPPERS };
    match (shape, variant) {
        (Shape::Named(named), _) => return find(named.shape, variant, steps),
        (Shape::Enum(choice), Some(index)) if !steps.is_empty() => {
            search.variant(choice, &choice.variants[index], &[], steps);
        }
        _ => search.value(shape, &[], steps),
    }
    search.found
}

struct Search {
    found: Vec<Path>,
    /// Bounds the walk, since a type can wrap itself.
    fuel: usize,
}

impl Search {
    /// Follows `steps` from the value at `here`.
    fn value(&mut self, shape: &Shape, here: &[Segment], steps: &[Segment]) {
        let Some(fuel) = self.fuel.checked_sub(1) else { return };
        self.fuel = fuel;
        let Some((step, rest)) = steps.split_first() else {
            let path = Path(here.into());
            self.found.extend((!self.found.contains(&path)).then_some(path));
            return;
        };
        let name = name(step);
        match shape {
            Shape::Named(named) => self.value(named.shape, here, steps),
            Shape::Option(inner) | Shape::Ruled(inner, _) => self.value(inner, here, steps),
            Shape::Any => self.value(shape, &[here, steps].concat(), &[]),
            Shape::Map(keys, value) if keys.is_key() => self.value(value, &key(here, &name), rest),
            Shape::List(item) => {
                if let Ok(index) = name.parse() {
                    self.value(item, &[here, &[Segment::Index(index)]].concat(), rest);
                }
            }
            Shape::Enum(choice) => {
                choice.variants.iter().for_each(|it| self.variant(choice, it, here, steps));
            }
            _ => self.fields(shape, here, steps),
        }
    }

    fn fields(&mut self, shape: &Shape, here: &[Segment], steps: &[Segment]) {
        let (name, fields) = (name(&steps[0]), shape.fields());
        let has_no_key = |field: &Field| field.flatten || matches!(shape, Shape::Newtype(_));
        let in_rust =
            |field: &Field| [field.ident, field.name][usize::from(field.ident.is_empty())];
        let named = fields.iter().position(|field| in_rust(field) == name.trim_start_matches("r#"));
        if let Some(index) = named.or_else(|| fields.iter().position(|it| it.has_key(&name))) {
            let field = &fields[index];
            let inside = match shape {
                _ if has_no_key(field) => here.into(),
                Shape::Tuple(_) => [here, &[Segment::Index(index)]].concat(),
                _ => key(here, field.name),
            };
            return self.value((field.shape)(), &inside, &steps[1..]);
        }
        // A flattened map takes only the keys that no other part has.
        let before = self.found.len();
        for is_open in [false, true] {
            for inner in fields.iter().filter(|it| has_no_key(it)).map(|it| (it.shape)()) {
                if inner.is_open() == is_open && self.found.len() == before {
                    self.value(inner, here, steps);
                }
            }
        }
    }

    fn variant(&mut self, choice: &Enum, variant: &Variant, here: &[Segment], steps: &[Segment]) {
        let Some(content) = variant.content else { return };
        let inside = match choice.layout {
            Layout::External if !variant.untagged => key(here, variant.name),
            Layout::Adjacent(_, content) if !variant.untagged => key(here, content),
            _ => here.into(),
        };
        let before = self.found.len();
        self.value(content, &inside, steps);
        if self.found.len() == before && name(&steps[0]) == variant.name {
            self.value(content, &inside, &steps[1..]);
        }
    }
}

fn name(step: &Segment) -> String {
    match step {
        Segment::Index(index) => index.to_string(),
        Segment::Key(key) => key.to_string(),
    }
}

fn key(here: &[Segment], key: &str) -> Vec<Segment> {
    [here, &[Segment::Key(key.into())]].concat()
}
