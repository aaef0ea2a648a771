//! Limits strings anywhere in a reply to one turn's options.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::document::Value;
use super::spot::tag;
use super::{Blueprint, Document, Parsed, kind};
use crate::read::{find_label, quote};
use crate::schema::{Node, Object, Others, Tree, Type};
use crate::shape::{Field, Kinds, WRAPPER};
use crate::{FormatError, Issue, Issues, Path, Repair, RepairKind, Segment};

/// A list's items up to one that is limited alone are spelled out in the schema.
const LAST_INDEX: usize = 1023;

/// The options that a string has in one turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choices {
    /// The string's place in the type.
    pub path: Path,
    /// What it may be.
    pub options: Vec<String>,
}

impl Choices {
    /// Adds these to `all`, in place of any with the same path.
    #[doc(hidden)]
    pub fn set(
        all: &mut Vec<Self>,
        path: Path,
        options: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let options =
            IndexSet::<String>::from_iter(options.into_iter().map(|it| it.as_ref().into()));
        all.retain(|earlier| earlier.path != path);
        all.push(Self { path, options: options.into_iter().collect() });
    }
}

/// One way from a reply's root to strings that are limited.
#[derive(Clone)]
pub(super) struct Route {
    hops: Vec<Hop>,
    options: Arc<[String]>,
}

#[derive(Clone, PartialEq)]
enum Hop {
    Key(String),
    Index(usize),
    Each,
    /// The key of a wrapper or of a pair's value. The reader takes a reply without those too.
    Wrapper,
}

impl Blueprint {
    /// This blueprint, with some of its strings limited.
    ///
    /// # Errors
    /// A path leads to no string, or it has no options, or one that its type can't be.
    pub fn with_choices(&self, all: &[Choices]) -> Result<Self, FormatError> {
        let Parsed { tree, fields } = self.parsed();
        let (mut root, mut routes) = (tree.root.clone(), self.routes.clone());
        for Choices { path, options } in all {
            let mistake = |what: &str| FormatError(format!("the choices for `{path}` {what}"));
            if options.is_empty() {
                return Err(mistake("have no options"));
            }
            let (hops, followed, found, fitting) = Default::default();
            let mut narrowing = Narrowing { tree, fields, options, hops, followed, found, fitting };
            let is_each =
                |step: &&Segment| matches!(step, Segment::Key(key) if ["", "*"].contains(&&**key));
            let mut steps =
                Vec::from_iter(path.segments().iter().filter(|step| !is_each(step)).cloned());
            if self.outline.wrapped {
                steps.insert(0, Segment::Key(WRAPPER.into()));
            }
            narrowing.node(&mut root, &steps, false);
            if narrowing.found.is_empty() {
                return Err(mistake("lead to no string of the type"));
            } else if let Some(other) = options.iter().find(|it| !narrowing.fitting.contains(it)) {
                return Err(mistake(&format!("have {}, which that value can't be", quote(other))));
            }
            let options = Arc::<[String]>::from(&options[..]);
            for mut hops in narrowing.found {
                hops.iter_mut()
                    .take(self.outline.wrapped.into())
                    .for_each(|hop| *hop = Hop::Wrapper);
                routes.push(Route { hops, options: options.clone() });
            }
        }
        let tree = Tree { root, definitions: tree.definitions.clone() };
        let parsed = Arc::new(OnceLock::from(Parsed { tree, fields: fields.clone() }));
        Ok(Self { parsed, routes, ..self.clone() })
    }

    /// Like [`with_choices`](Self::with_choices), for a path as the model wrote it.
    pub fn with_options(&self, written: &Path, options: &[String]) -> Option<Self> {
        let path = Path(written.segments().get(self.outline.wrapped.into()..)?.to_vec());
        self.with_choices(&[Choices { path, options: options.to_vec() }]).ok()
    }

    /// Whether any string is limited.
    pub fn has_choices(&self) -> bool {
        !self.routes.is_empty()
    }

    /// Gives an issue for each string that is not one of its options. If any differs from one only in
    /// letter case or in white space around it, also gives the JSON with those put right.
    pub fn check_choices(&self, document: &Document) -> (Option<(String, Vec<Repair>)>, Issues) {
        let (mut mends, mut issues) = (Vec::new(), Issues::new());
        for Route { hops, options } in &self.routes {
            self.follow(document.root(), hops, Path::default(), &mut |value, path, is_quoted| {
                let written = value.string().unwrap_or_else(|| value.json().into());
                let is_given = value.kind().meets(Kinds::STRING | Kinds::NUMBER | Kinds::BOOL);
                if !is_given || !value.is_finished() || options.contains(&written) {
                    return;
                }
                match find_label(written.trim(), options.iter().map(|it| (it, it.as_str()))) {
                    Some((meant, _)) if !is_quoted => {
                        mends.push((value.span(), quote(meant), path))
                    }
                    _ => {
                        let message =
                            format!("{} is not an option now", crate::issue::excerpt(value.json()));
                        issues.push(Issue::new(message).at(path).one_of(&**options));
                    }
                }
            });
        }
        issues.list.dedup();
        mends.sort_by_key(|(span, ..)| span.start);
        mends.dedup_by_key(|(span, ..)| span.start);
        let (mut json, mut repairs, mut kept_from) = (String::new(), Vec::new(), 0);
        for (span, meant, path) in mends {
            json.extend([&document.text()[kept_from..span.start], &meant]);
            repairs.push(Repair { path, kind: RepairKind::LetterCase });
            kept_from = span.end;
        }
        ((!repairs.is_empty()).then(|| (json + &document.text()[kept_from..], repairs)), issues)
    }

    /// Visits the values at the end of `hops`, in each form that the reader takes. `visit` is told
    /// whether the value is in JSON that was sent as a string.
    fn follow(
        &self,
        value: Value<'_>,
        hops: &[Hop],
        path: Path,
        visit: &mut dyn FnMut(Value<'_>, Path, bool),
    ) {
        let [hop, rest @ ..] = hops else { return visit(value, path, false) };
        let quoted = value
            .string()
            .filter(|text| kind(text.trim_start()).meets(Kinds::OBJECT | Kinds::LIST));
        if let Some(inner) = quoted.and_then(|text| self.so_far(text)) {
            self.follow(inner.root(), hops, path.clone(), &mut |value, path, _| {
                visit(value, path, true)
            });
        }
        let is_exact = matches!(hop, Hop::Key(name) if value.get(&Segment::Key(name.as_str().into())).is_some());
        let fields = &self.parsed().fields;
        for member in value.members() {
            let is_next = match (hop, member.step()) {
                (Hop::Key(name), Segment::Key(key)) if is_exact => **key == **name,
                (Hop::Key(name), Segment::Key(key)) => {
                    key.eq_ignore_ascii_case(name) || names(fields, name, key)
                }
                (Hop::Key(name), Segment::Index(index)) => *name == index.to_string(),
                (Hop::Index(index), Segment::Key(key)) => **key == index.to_string(),
                (Hop::Index(index), Segment::Index(at)) => index == at,
                (Hop::Wrapper, step) => matches!(step, Segment::Key(key) if &**key == WRAPPER),
                (Hop::Each, _) => true,
            };
            if is_next {
                self.follow(member, rest, path.join(member.step()), visit);
            }
        }
        if *hop == Hop::Wrapper {
            self.follow(value, rest, path, visit);
        }
    }
}

/// Whether `other` is the Rust name or an alias of a field that has this key.
fn names(fields: &[&Field], key: &str, other: &str) -> bool {
    fields.iter().any(|it| it.name == key && (it.ident == other || it.aliases.contains(&other)))
}

/// Follows a user's path through the schema, and makes each string at its end a choice.
///
/// The path need not name a variant, an item of a list or a key of a map.
struct Narrowing<'a> {
    tree: &'a Tree,
    fields: &'a [&'static Field],
    options: &'a [String],
    hops: Vec<Hop>,
    /// The definitions that are being followed, each with how many steps were left then.
    followed: Vec<(String, usize)>,
    found: Vec<Vec<Hop>>,
    /// The options that some string at the path can be.
    fitting: IndexSet<&'a String>,
}

impl Narrowing<'_> {
    /// `is_variant` says that the node is one of several forms.
    fn node(&mut self, node: &mut Node, steps: &[Segment], is_variant: bool) {
        match (&mut node.of, steps) {
            (Type::Ref(name), _) => {
                let (visit, before) = ((name.clone(), steps.len()), self.found.len());
                if self.followed.contains(&visit) {
                    return;
                }
                // Other uses of the definition stay as they are.
                let mut own = self.tree.definitions[&*name].clone().described(&node.description);
                self.followed.push(visit);
                self.node(&mut own, steps, is_variant);
                self.followed.pop();
                if self.found.len() > before {
                    *node = own;
                }
            }
            (Type::AnyOf(forms), _) => {
                let several = forms.iter().filter(|form| form.of != Type::Null).count() > 1;
                forms.iter_mut().for_each(|form| self.node(form, steps, is_variant || several));
                forms.retain(|form| !form.is_never());
            }
            (Type::String, []) => self.string(node),
            (Type::List(list), [Segment::Index(index @ ..=LAST_INDEX), rest @ ..]) => {
                if let Some(item) = list.rest.clone().filter(|_| list.prefix.len() <= *index) {
                    list.prefix.resize(index + 1, item);
                }
                list.prefix
                    .get_mut(*index)
                    .into_iter()
                    .for_each(|item| self.hop(&[Hop::Index(*index)], item, rest));
            }
            (Type::List(list), [] | [Segment::Key(_), ..]) if list.rest.is_some() => {
                let items = list.prefix.iter_mut().chain(&mut list.rest);
                items.for_each(|item| self.hop(&[Hop::Each], item, steps));
            }
            (Type::Object(object), _) => self.object(object, steps, is_variant),
            _ => {}
        }
    }

    fn object(&mut self, object: &mut Object, steps: &[Segment], is_variant: bool) {
        if let [step, rest @ ..] = steps {
            let wanted = match step {
                Segment::Key(key) => key.to_string(),
                Segment::Index(index) => index.to_string(),
            };
            let is_named = |key: &String| names(self.fields, key, &wanted);
            let index = object
                .properties
                .get_index_of(&wanted)
                .or_else(|| object.properties.keys().position(is_named));
            if let Some((key, node)) =
                index.and_then(|index| object.properties.get_index_mut(index))
            {
                return self.hop(&[Hop::Key(key.clone())], node, rest);
            }
        }
        let is_pair =
            self.hops.last() == Some(&Hop::Each) && object.properties.keys().eq(["key", WRAPPER]);
        let mut contents =
            Vec::from_iter(object.properties.iter_mut().filter(|(_, node)| tag(node).is_none()));
        match (&mut object.others, &mut contents[..]) {
            (Others::Each(value), []) => self.hop(&[Hop::Each, Hop::Wrapper], value, steps),
            (_, [_, (_, value)]) if is_pair => self.hop(&[Hop::Wrapper], value, steps),
            (_, [(key, content)]) if is_variant && !steps.is_empty() => {
                self.hop(&[Hop::Key(key.to_string())], content, steps)
            }
            _ => {}
        }
    }

    fn hop(&mut self, hops: &[Hop], node: &mut Node, steps: &[Segment]) {
        self.hops.extend_from_slice(hops);
        self.node(node, steps, false);
        self.hops.truncate(self.hops.len() - hops.len());
    }

    fn string(&mut self, node: &mut Node) {
        let fits = |option: &&String| {
            node.choices.as_ref().is_none_or(|all| all.iter().any(|it| it == *option))
        };
        let options = Vec::from_iter(self.options.iter().filter(fits));
        self.fitting.extend(&options);
        self.found.push(self.hops.clone());
        let choice = match options.is_empty() {
            true => Node::never(),
            false => Node::one_of(Type::String, options.into_iter().cloned())
                .described(&node.description),
        };
        *node = if node.nullable { choice.or_null() } else { choice };
    }
}
