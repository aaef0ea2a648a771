//! Finds the one answer in a reply, and gives it as strict JSON. Whole replies and streams both do
//! it here. A whole reply that is already strict JSON never needs to.

mod fault;
mod finder;
mod found;
mod layout;
mod lone;
mod tokenizer;

use std::ops::Range;

pub(crate) use fault::Fault;
pub(crate) use finder::{Event, Finder};
use serde_json::Value;
pub(crate) use tokenizer::{TokenKind, Tokenizer};

use crate::RepairKind;
use crate::shape::Kinds;

/// What a format takes as its whole answer.
pub(crate) struct Expected {
    pub kinds: Kinds,
    /// The strings that it lists. Only these are an answer without their quotes.
    labels: Vec<String>,
}

impl Expected {
    /// This is not generic, so that it is not compiled again for each output type.
    pub fn new(kinds: Kinds, schema: &dyn Fn() -> Value) -> Self {
        let mut labels = Vec::new();
        let root = if kinds.meets(Kinds::STRING) { schema() } else { Value::Null };
        let (mut pending, mut followed) = (vec![&root], std::collections::HashSet::new());
        while let Some(node) = pending.pop() {
            let list = |key| node[key].as_array().into_iter().flatten();
            let own = list("enum").chain([&node["const"]]);
            labels.extend(own.filter_map(Value::as_str).map(String::from));
            let target = node["$ref"].as_str().filter(|target| followed.insert(*target));
            pending.extend(target.and_then(|target| root.pointer(target.strip_prefix('#')?)));
            pending.extend(["anyOf", "oneOf", "allOf"].into_iter().flat_map(list));
        }
        Self { kinds, labels }
    }

    pub fn has_labels(&self) -> bool {
        !self.labels.is_empty()
    }
}

/// The answer in a reply.
pub(crate) struct Answer {
    pub json: String,
    /// Its bytes in the reply.
    span: Range<usize>,
    /// What it took to find it and make it JSON.
    pub repairs: Vec<RepairKind>,
}

impl Answer {
    pub fn find(reply: &str, expected: &Expected, nesting: usize) -> Result<Self, Fault> {
        let mut finder = Finder::new(expected.kinds, nesting, true);
        while finder.next(reply).is_some() {}
        finder.finish(reply, expected)
    }
}
