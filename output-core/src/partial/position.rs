//! Where in a reply a walk is, and what it expects there.

use std::borrow::Cow;

use crate::Issues;
use crate::shape::{Enum, Field, Len, Rules, Shape};

/// What is expected of a value.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub shape: &'static Shape,
    pub rules: &'static Rules,
    pub field: &'static Field,
    /// Its object holds an enum's tag too, so it can't be read alone.
    pub beside_tag: bool,
}

/// Each `start` is the index of a token.
pub(super) enum State {
    /// Before the answer's first token.
    Start,
    /// Between the members of the innermost frame.
    Between,
    Value(Place),
    /// In something that is only of use once it is whole.
    Waiting {
        start: usize,
        depth: usize,
        purpose: Purpose,
    },
    Text {
        start: usize,
        rules: Rules,
        trimmer: Trimmer,
    },
    Over,
}

/// What is done with a value once it is whole.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Tag(&'static Enum),
    UnitVariant(&'static Enum),
    Show(Place),
    Pass,
}

/// Why a walk has paused.
pub(super) enum Pause {
    /// The innermost frame is a list, whose latest item is finished.
    Item,
    /// These are about the latest member of this many frames.
    Doomed(Issues, usize),
}

/// An open list or object.
pub(super) struct Frame {
    pub kind: Members,
    pub start: usize,
    /// The length of the route to its own partial value.
    pub depth: usize,
    pub count: usize,
    /// The first token of its latest member.
    pub member_start: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Members {
    Struct(&'static Shape, &'static [Field]),
    Tuple(&'static [Field]),
    List(Place, Len),
    /// An enum's, whose variant is not known yet.
    Undecided(&'static Enum),
    /// Only this key matters, and its value is the frame's own: a wrapper's, or a variant's content.
    Only(&'static str, Place),
}

impl Frame {
    /// How many more members may come. A list with room counts as two.
    pub fn remaining(&self) -> usize {
        match self.kind {
            Members::List(_, len) if self.count != len.max => 2,
            Members::Struct(_, fields) | Members::Tuple(fields) => {
                fields.len().saturating_sub(self.count)
            }
            _ => 0,
        }
    }
}

impl Place {
    pub fn of(shape: &'static Shape, rules: &'static Rules) -> Self {
        Self { shape, rules, field: &Field::NEW, beside_tag: false }
    }

    pub fn of_field(field: &'static Field) -> Self {
        Self { shape: (field.shape)(), rules: field.rules, field, beside_tag: false }
    }
}

/// Holds back the white space that `trim` may yet remove.
#[derive(Default)]
pub(super) struct Trimmer {
    begun: bool,
    held: String,
}

impl Trimmer {
    pub fn pass<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let text = if self.begun { text } else { text.trim_start() };
        let (solid, blank) = text.split_at(text.trim_end().len());
        let shown = if solid.is_empty() || self.held.is_empty() {
            solid.into()
        } else {
            (std::mem::take(&mut self.held) + solid).into()
        };
        self.begun |= !solid.is_empty();
        self.held.push_str(blank);
        shown
    }
}
