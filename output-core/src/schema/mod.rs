//! JSON Schema as one typed [`Tree`]. [`render()`] makes one from a type's shape and [`parse()`] from
//! any schema. It is JSON again only when it is written out.

mod foreign;
mod form;
mod limits;
mod merge;
mod parse;
mod render;
mod rule;
mod tree;
mod write;

#[cfg(feature = "jsonschema")]
pub(crate) use foreign::generator as foreign_generator;
pub(crate) use limits::{Copies, DEEPEST, TOO_DEEP};
pub(crate) use merge::union;
pub(crate) use parse::{Parsed, parse};
#[cfg(feature = "extract")]
pub(crate) use render::{INFERRED, render_with};
pub(crate) use render::{META_SCHEMA, render};
pub(crate) use rule::{Measure, Rule};
pub(crate) use tree::{List, Node, Object, Others, Tree, Type};
