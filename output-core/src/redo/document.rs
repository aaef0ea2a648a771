//! Where each value is in some JSON. This is a pass of its own, so reading pays nothing for it.

use std::ops::Range;

use crate::answer::{TokenKind, Tokenizer};
use crate::read::decoded;
use crate::shape::Kinds;
use crate::{Path, Segment};

/// Strict JSON, which may stop short, with the place of each value that has begun.
#[derive(Clone)]
pub struct Document {
    text: String,
    /// In the order in which they begin.
    values: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    step: Segment,
    start: usize,
    end: Option<usize>,
    members: Vec<usize>,
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(crate) struct Value<'d> {
    document: &'d Document,
    entry: &'d Entry,
}

impl Document {
    pub(super) fn new(text: String, nesting: usize, is_whole: bool) -> Option<Self> {
        let mut tokenizer = Tokenizer::new(0, nesting, true);
        tokenizer.read(&text, is_whole).ok()?;
        let (mut values, mut open, mut key) = (Vec::<Entry>::new(), Vec::<usize>::new(), None);
        for token in &tokenizer.tokens {
            let end = Some(token.source + token.json.len());
            match token.kind {
                TokenKind::Key => key = Some(decoded(&tokenizer.json[token.json.clone()])?.into()),
                TokenKind::End => values[open.pop()?].end = end,
                TokenKind::Text => {}
                TokenKind::Begin | TokenKind::Scalar => {
                    let (index, mut position) = (values.len(), 0);
                    if let Some(&parent) = open.last() {
                        let members = &mut values[parent].members;
                        position = members.len();
                        members.push(index);
                    }
                    let step = key.take().map_or(Segment::Index(position), Segment::Key);
                    let end = end.filter(|_| token.kind == TokenKind::Scalar);
                    open.extend(end.is_none().then_some(index));
                    values.push(Entry { step, start: token.source, end, members: Vec::new() });
                }
            }
        }
        (tokenizer.slips.is_empty() && !values.is_empty()).then_some(Self { text, values })
    }

    /// The JSON.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the JSON has come to its end.
    pub fn is_finished(&self) -> bool {
        self.root().is_finished()
    }

    /// Where the value at `path` ends, once it has.
    pub fn end_of(&self, path: &Path) -> Option<usize> {
        self.at(path)?.entry.end
    }

    /// Where the last finished value ends.
    pub fn finished_until(&self) -> usize {
        self.values.iter().filter_map(|entry| entry.end).max().unwrap_or_default()
    }

    pub(crate) fn root(&self) -> Value<'_> {
        Value { document: self, entry: &self.values[0] }
    }

    pub(super) fn at(&self, path: &Path) -> Option<Value<'_>> {
        path.segments().iter().try_fold(self.root(), Value::get)
    }
}

impl<'d> Value<'d> {
    /// Its key or index.
    pub fn step(self) -> &'d Segment {
        &self.entry.step
    }

    pub fn span(self) -> Range<usize> {
        self.entry.start..self.entry.end.unwrap_or(self.document.text.len())
    }

    pub fn json(self) -> &'d str {
        &self.document.text[self.span()]
    }

    pub fn kind(self) -> Kinds {
        Kinds::starting(self.json().as_bytes()[0])
    }

    pub fn is_finished(self) -> bool {
        self.entry.end.is_some()
    }

    /// Whether it is null, or an empty string or list.
    pub fn is_blank(self) -> bool {
        matches!(self.json(), "null" | "\"\"")
            || (self.kind() == Kinds::LIST && self.entry.members.is_empty())
    }

    /// Whether the two are equal, whatever their white space and escapes.
    pub fn is_same(self, other: Value<'_>) -> bool {
        let parse = |json| serde_json::from_str::<serde_json::Value>(json).ok();
        parse(self.json()).is_some_and(|own| Some(own) == parse(other.json()))
    }

    /// A string's text so far. `None` for any other value, and in the middle of an escape.
    pub fn string(self) -> Option<String> {
        let json = Some(self.json()).filter(|json| json.starts_with('"'))?;
        serde_json::from_str(&format!("{json}{}", if self.is_finished() { "" } else { "\"" })).ok()
    }

    pub fn members(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.entry.members.iter().map(move |&index| self.entry(index))
    }

    pub fn get(self, step: &Segment) -> Option<Self> {
        let found = match step {
            Segment::Index(index) => self.entry.members.get(*index).map(|&at| self.entry(at)),
            Segment::Key(_) => self.members().find(|member| member.step() == step),
        };
        found.filter(|member| member.step() == step)
    }

    fn entry(self, index: usize) -> Self {
        Self { entry: &self.document.values[index], ..self }
    }
}
