//! Follows a user's path through a schema, and makes each string at its end a choice.
//!
//! The path need not name a variant, an item of a list or a key of a map.

use std::mem;

use indexmap::{IndexMap, IndexSet};

use super::Parsed;
use super::spot::tag;
use crate::Segment;
use crate::read::quote;
use crate::schema::{Node, Object, Others, Type};
use crate::shape::WRAPPER;

/// A list's items up to one that is limited alone are spelled out in the schema.
const LAST_INDEX: usize = 1023;
/// The last step of a path to a map's keys. It is their name in a list of pairs too.
const KEY: &str = "key";

/// One step through a reply.
#[derive(Clone, PartialEq)]
pub(super) enum Hop {
    /// To the member with this key or index.
    Key(String),
    /// The same, for a string whose default would be no option.
    Required(String),
    Each,
    Keys,
    /// Through a wrapper or to a pair's value. The reader takes a reply without those too.
    Wrapper,
    /// No further, unless this key has this tag.
    Tag(String, String),
    /// Round any of these, any number of times, in a type that holds itself.
    Repeat(Vec<Vec<Hop>>),
}

pub(super) struct Narrowing<'a> {
    parsed: &'a Parsed,
    options: &'a [String],
    hops: Vec<Hop>,
    /// The definitions that are being followed, each with how many steps were left then.
    followed: Vec<(String, usize)>,
    /// The hops to each string, and to each use of a definition inside itself, with its place in `followed`.
    found: Vec<(Vec<Hop>, Option<usize>)>,
    /// The narrowed copies of definitions that hold themselves.
    copies: IndexMap<String, Node>,
    /// The options that some string at the path can be.
    fitting: IndexSet<&'a String>,
}

impl<'a> Narrowing<'a> {
    /// Narrows the schema, and gives the hops to each string. An error is the rest of a sentence.
    pub fn apply(
        parsed: &mut Parsed,
        steps: &[Segment],
        options: &[String],
    ) -> Result<Vec<Vec<Hop>>, String> {
        let (mut root, (hops, followed, found, copies, fitting)) =
            (parsed.tree.root.clone(), Default::default());
        let mut narrowing = Narrowing { parsed, options, hops, followed, found, copies, fitting };
        narrowing.node(&mut root, steps, false);
        let Narrowing { found, copies, fitting, .. } = narrowing;
        if options.is_empty() {
            return Err("have no options".into());
        } else if found.is_empty() {
            return Err("lead to no string of the type".into());
        } else if let Some(other) = options.iter().find(|option| !fitting.contains(option)) {
            return Err(format!("have {}, which that value can't be", quote(other)));
        }
        parsed.tree.root = root;
        parsed.tree.definitions.extend(copies);
        Ok(found.into_iter().map(|(hops, _)| hops).collect())
    }

    /// `is_variant` says that the node is one of several forms.
    fn node(&mut self, node: &mut Node, steps: &[Segment], is_variant: bool) {
        match (&mut node.of, steps) {
            (Type::Ref(name), _) => {
                let own = self.definition(name, steps, is_variant);
                own.into_iter().for_each(|own| *node = own.described(&node.description));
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
                if let Some(item) = list.prefix.get_mut(*index) {
                    self.hop(&[Hop::Key(index.to_string())], item, rest);
                }
            }
            (Type::List(list), [] | [Segment::Key(_), ..]) if list.rest.is_some() => {
                let is_pairs = list
                    .rest
                    .as_ref()
                    .is_some_and(|item| matches!(&item.of, Type::Object(it) if is_pair(it)));
                if is_pairs && matches!(steps, [step] if step.name() == KEY) {
                    self.found.push(([&self.hops[..], &[Hop::Keys]].concat(), None));
                }
                let items = list.prefix.iter_mut().chain(&mut list.rest);
                items.for_each(|item| self.hop(&[Hop::Each], item, steps));
            }
            (Type::Object(object), _) => {
                let tags = object.properties.iter().filter(|_| is_variant);
                let tags = Vec::from_iter(tags.filter_map(|(key, node)| Some((key, tag(node)?))));
                let names_it = |step: &Segment| {
                    tags.iter().any(|(_, tag)| self.parsed.means(&step.name(), tag))
                };
                let skipped = usize::from(
                    steps
                        .first()
                        .is_some_and(|it| names_it(it) && self.property(object, it).is_none()),
                );
                // A tag that is limited itself must be checked whatever it says.
                let others =
                    tags.iter().filter(|(key, _)| !matches!(steps, [step] if step.name() == **key));
                let before = self.hops.len();
                self.hops
                    .extend(others.map(|(key, tag)| Hop::Tag(key.to_string(), tag.to_string())));
                self.object(
                    object,
                    &steps[skipped..],
                    is_variant && (skipped > 0 || !steps.is_empty()),
                );
                self.hops.truncate(before);
            }
            _ => {}
        }
    }

    /// What takes the place of a reference, if anything in it is limited. Other uses stay as they are.
    fn definition(&mut self, name: &str, steps: &[Segment], is_variant: bool) -> Option<Node> {
        let (visit, definitions) = ((name.to_owned(), steps.len()), &self.parsed.tree.definitions);
        let copy = format!("{name}-{}-{}", definitions.len(), steps.len());
        if let Some(place) = self.followed.iter().position(|known| *known == visit) {
            self.found.push((self.hops.clone(), Some(place)));
            return Some(Node::of(Type::Ref(copy)));
        }
        let (mut own, first, place) =
            (definitions[name].clone(), self.found.len(), self.followed.len());
        self.followed.push(visit);
        self.node(&mut own, steps, is_variant);
        self.followed.pop();

        let (cycles, mut found): (Vec<_>, Vec<_>) =
            self.found.drain(first..).partition(|it| it.1 == Some(place));
        let is_progress =
            |cycle: &Vec<Hop>| cycle.iter().any(|hop| matches!(hop, Hop::Key(_) | Hop::Each));
        let cycles =
            Vec::from_iter(cycles.into_iter().map(|(hops, _)| hops[self.hops.len()..].to_vec()));
        if !cycles.is_empty() && !found.is_empty() {
            let repeat = Hop::Repeat(cycles.into_iter().filter(is_progress).collect());
            found.iter_mut().for_each(|(hops, _)| hops.insert(self.hops.len(), repeat.clone()));
            self.copies.insert(copy, own.clone());
        }
        self.found.append(&mut found);
        (self.found.len() > first).then_some(own)
    }

    fn property(&self, object: &Object, step: &Segment) -> Option<usize> {
        let (wanted, keys) = (step.name(), &object.properties);
        keys.get_index_of(&*wanted)
            .or_else(|| keys.keys().position(|key| self.parsed.is_other_name(&wanted, key)))
    }

    /// `has_content` says that the object may be a variant that holds what the path leads to.
    fn object(&mut self, object: &mut Object, steps: &[Segment], has_content: bool) {
        if let [step, rest @ ..] = steps
            && let Some(index) = self.property(object, step)
            && let Some((key, node)) = object.properties.get_index_mut(index)
        {
            let mut hop = Hop::Key(key.clone());
            if rest.is_empty() && self.parsed.has_default_string(key) {
                object.required.insert(key.clone());
                let forms =
                    self.parsed.tree.options(node).into_iter().filter(|it| it.of != Type::Null);
                *node =
                    Node::any_of(forms.map(|it| Node { nullable: false, ..it.clone() }).collect());
                hop = Hop::Required(key.clone());
            }
            return self.hop(&[hop], node, rest);
        }
        let is_pair = self.hops.last() == Some(&Hop::Each) && is_pair(object);
        let mut contents =
            Vec::from_iter(object.properties.iter_mut().filter(|(_, it)| tag(it).is_none()));
        match (&mut object.others, &mut contents[..]) {
            (Others::Each(_), []) if matches!(steps, [step] if step.name() == KEY) => {
                let keys = object.keys.get_or_insert(Node::of(Type::String));
                self.hop(&[Hop::Keys], keys, &[]);
            }
            (Others::Each(value), []) => self.hop(&[Hop::Each, Hop::Wrapper], value, steps),
            (_, [_, (_, value)]) if is_pair => self.hop(&[Hop::Wrapper], value, steps),
            (_, [(key, content)]) if has_content => {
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
        let options: Vec<&'a String> = self.options.iter().filter(fits).collect();
        self.fitting.extend(&options);
        self.found.push((self.hops.clone(), None));
        let Node { description, nullable, .. } = mem::replace(node, Node::never());
        if !options.is_empty() {
            *node =
                Node::one_of(Type::String, options.into_iter().cloned()).described(&description);
        }
        if nullable {
            *node = mem::take(node).or_null();
        }
    }
}

fn is_pair(object: &Object) -> bool {
    object.properties.keys().eq([KEY, WRAPPER])
}
