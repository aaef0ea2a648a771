//! Where in a reply a walk is, and what it expects there.

use super::scan::{Extent, Preamble, Trimmer};
use crate::Segment;
use crate::shape::{Enum, Field, Rules, Shape};

/// What is expected of a value.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub shape: &'static Shape,
    pub rules: Rules,
    pub field: &'static Field,
    /// Its object holds an enum's tag too, so it can't be read alone.
    pub beside_tag: bool,
}

pub(super) enum State {
    Preamble(Preamble),
    /// Between the members of the innermost frame.
    Between,
    Value(Option<Place>),
    /// In something that is only of use once it is whole.
    Waiting {
        start: usize,
        extent: Extent,
        purpose: Purpose,
    },
    Text {
        start: usize,
        rules: Rules,
        trimmer: Trimmer,
    },
    Over,
}

pub(super) enum Purpose {
    Key,
    Tag(&'static Enum),
    UnitVariant(&'static Enum),
    Show(Place),
    Pass,
}

/// An open list or object.
pub(super) struct Frame {
    pub kind: Members,
    pub start: usize,
    /// The length of the route to its own partial value.
    pub depth: usize,
    pub count: usize,
    pub member: Segment,
    pub member_start: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Members {
    Struct(&'static Shape, &'static [Field]),
    Tuple(&'static [Field]),
    List(&'static Shape, Rules),
    /// An enum's, whose variant is not known yet.
    Untold(&'static Enum),
    /// Only this key matters, and its value is the frame's own: a wrapper's, or a variant's content.
    Only(&'static str, Place),
}

impl Place {
    pub fn of(shape: &'static Shape, rules: Rules) -> Self {
        Self { shape, rules, field: &Field::NEW, beside_tag: false }
    }

    pub fn of_field(field: &'static Field) -> Self {
        Self { shape: (field.shape)(), rules: *field.rules, field, beside_tag: false }
    }
}
