//! Merges what the windows of a long input gave into one reply.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;

use super::trace::anchor;
use crate::issue::excerpt;
use crate::read::quote;
use crate::redo::{Blueprint, Spot};
use crate::shape::{Kinds, WRAPPER};
use crate::{Issue, Issues, Path, Segment};

/// What the windows so far have given.
#[derive(Default)]
pub struct Merged {
    value: Part,
    disagreements: Issues,
}

#[derive(Clone, Default)]
enum Part {
    #[default]
    Null,
    /// Its JSON, and its bytes in the whole input if it is no option or bool.
    Scalar(String, Option<Range<usize>>),
    Inferred(String),
    /// Each item has the longest span in it. Those with none come first, and the rest are in order.
    List(Vec<(Range<usize>, Part)>),
    Tuple(Vec<Part>),
    Object(IndexMap<String, Part>),
}

impl Merged {
    /// Takes in a window's reply, whose `spans` are bytes of the whole input. Windows must come in order.
    pub fn add(&mut self, window: &Blueprint, reply: &str, spans: &HashMap<Path, Range<usize>>) {
        let Some(document) = window.find(reply) else { return };
        let mut root = window.root(&document);
        if let Some(inner) =
            root.enter(&Segment::Key(WRAPPER.into())).filter(|_| window.has_wrapper(&document))
        {
            root = inner;
            root.path = Path::default();
        }
        self.value.merge(Part::new(&root, spans), &Path::default(), &mut self.disagreements);
    }

    /// The JSON of the whole.
    ///
    /// # Errors
    /// Two windows gave different values for one field.
    pub fn finish(self) -> Result<String, Issues> {
        self.disagreements.into_result()?;
        Ok(self.value.json())
    }
}

impl Part {
    fn new(spot: &Spot<'_>, spans: &HashMap<Path, Range<usize>>) -> Self {
        let members = spot.members().map(|member| {
            let is_inferred = spot.infers(member.value.step());
            let inferred = |json: &str| Self::Inferred(json.into());
            let part = match member.value.kind() {
                Kinds::LIST if is_inferred => Self::List(
                    member.value.members().map(|it| (0..0, inferred(it.json()))).collect(),
                ),
                kind if is_inferred && kind != Kinds::NULL => inferred(member.value.json()),
                _ => Self::new(&member, spans),
            };
            (member, part)
        });
        match spot.value.kind() {
            Kinds::NULL => Self::Null,
            Kinds::OBJECT => Self::Object(
                members.map(|(it, part)| (it.value.step().name().into(), part)).collect(),
            ),
            Kinds::LIST if spot.is_sequence() => {
                let place = |item: Spot<'_>| {
                    anchor(item.walk(|_| true).filter_map(|it| spans.get(&it.path))).cloned()
                };
                let mut items =
                    Vec::from_iter(members.map(|(it, part)| (place(it).unwrap_or_default(), part)));
                items.sort_by_key(|(place, _)| place.end);
                Self::List(items)
            }
            Kinds::LIST => Self::Tuple(members.map(|(_, part)| part).collect()),
            _ => Self::Scalar(spot.value.json().into(), spans.get(&spot.path).cloned()),
        }
    }

    fn merge(&mut self, new: Self, path: &Path, issues: &mut Issues) {
        match (&mut *self, new) {
            (_, Self::Null) | (Self::Inferred(_), _) => {}
            (Self::Null, new) => *self = new,
            (Self::Object(old), Self::Object(new)) => {
                for (key, part) in new {
                    let inner = path.join(&Segment::Key(key.as_str().into()));
                    old.entry(key).or_default().merge(part, &inner, issues);
                }
            }
            (Self::Tuple(old), Self::Tuple(new)) if old.len() == new.len() => {
                let pairs = old.iter_mut().zip(new).enumerate();
                pairs.for_each(|(at, (old, new))| {
                    old.merge(new, &path.join(&Segment::Index(at)), issues)
                });
            }
            (Self::List(old), Self::List(new)) => merge_items(old, new, path, issues),
            // A window's edge can cut a value short.
            (Self::Scalar(_, Some(old)), Self::Scalar(json, Some(new))) if overlap(old, &new) => {
                if new.len() > old.len() {
                    *self = Self::Scalar(json, Some(new));
                }
            }
            (Self::Scalar(old, _), Self::Scalar(new, _)) if is_same(old, &new) => {}
            (old, new) => {
                let [old, new] = [old.json(), new.json()].map(|json| excerpt(&json));
                let message = format!("one part of the text gives {old}, and another gives {new}");
                issues.push(Issue::new(message).at(path.clone()).fatal());
            }
        }
    }

    /// Whether the two have some string at one place in the input.
    fn shares_text(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(json, Some(own)), Self::Scalar(_, Some(other))) => {
                json.starts_with('"') && overlap(own, other)
            }
            (Self::Object(own), Self::Object(other)) => {
                own.iter().any(|(key, part)| other.get(key).is_some_and(|it| part.shares_text(it)))
            }
            _ => false,
        }
    }

    /// Whether the two could be merged.
    fn agrees(&self, other: &Self) -> bool {
        let mut issues = Issues::new();
        self.clone().merge(other.clone(), &Path::default(), &mut issues);
        issues.is_empty()
    }

    fn json(&self) -> String {
        let list = |items: Vec<String>| format!("[{}]", items.join(","));
        match self {
            Self::Null => "null".into(),
            Self::Scalar(json, _) | Self::Inferred(json) => json.clone(),
            Self::List(items) => list(items.iter().map(|(_, item)| item.json()).collect()),
            Self::Tuple(items) => list(items.iter().map(Self::json).collect()),
            Self::Object(entries) => {
                let entries =
                    entries.iter().map(|(key, part)| format!("{}:{}", quote(key), part.json()));
                format!("{{{}}}", Vec::from_iter(entries).join(","))
            }
        }
    }
}

/// An item that two windows found at one place is one item. So are equal ones that have no place.
fn merge_items(
    old: &mut Vec<(Range<usize>, Part)>,
    new: Vec<(Range<usize>, Part)>,
    path: &Path,
    issues: &mut Issues,
) {
    let (unplaced, before) = (old.partition_point(|(place, _)| place.is_empty()), old.len());
    let mut first_moved = before;
    let known = HashSet::<_>::from_iter(old[..unplaced].iter().map(|(_, item)| item.json()));
    // Items of one window that share a place are matched with the other window's in order.
    let mut next = 0;
    for (place, item) in new {
        if place.is_empty() && known.contains(&item.json()) {
            continue;
        }
        let from = old[..before].partition_point(|(known, _)| known.end <= place.start).max(next);
        // An item that a window's edge cut may lack its longest string there.
        let is_cut = |&at: &usize| old[at].1.shares_text(&item) && old[at].1.agrees(&item);
        let mut beside = from.saturating_sub(1).max(next)..before.min(from + 1);
        let twin = Some(from)
            .filter(|&at| at < before && overlap(&old[at].0, &place))
            .or_else(|| beside.find(is_cut));
        match twin {
            Some(at) => {
                old[at].1.merge(item, &path.join(&Segment::Index(at)), issues);
                next = at + 1;
            }
            None => {
                first_moved = first_moved
                    .min(old[..before].partition_point(|(known, _)| known.end <= place.end));
                old.push((place, item));
            }
        }
    }
    old[first_moved..].sort_by_key(|(place, _)| place.end);
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn is_same(a: &str, b: &str) -> bool {
    let number = |json: &str| json.parse::<f64>().ok().filter(|_| json.len() < 16);
    a.to_lowercase() == b.to_lowercase() || number(a).is_some_and(|a| Some(a) == number(b))
}
