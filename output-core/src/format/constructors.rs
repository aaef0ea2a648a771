//! Formats of a type, a range of numbers or a choice of strings.

use std::collections::HashSet;
use std::ops::{Bound, RangeBounds};

use schemars::json_schema;

use super::{Format, FormatError};
use crate::schema::{self, META_SCHEMA};
use crate::shape::{Kinds, Len, Limit, Range, Rules, Shape, ToolName, misplaced_async_refine};
use crate::{Number, Output, Reader};

impl Format<()> {
    /// The format of a type.
    pub fn of<T: Output + 'static>() -> Format<T, T::Kind> {
        let mut format = Format::new(T::schema(), T::SHAPE, |reader| T::read(reader, &Rules::NONE))
            .with_capture(T::capture);
        format.async_refines = T::async_refines();
        let mut defect = T::SHAPE.defect();
        if let Shape::Named(named) = T::SHAPE {
            format.outline.name = ToolName::nearest(named.tool).as_str().into();
            // A pointer has the shape of the type behind it, but not its async refines.
            if named.refines_async && format.async_refines.is_empty() {
                defect = Some(misplaced_async_refine(named.name));
            }
        }
        format.outline.defect = defect.map(FormatError);
        format
    }

    /// A number in a range, such as `0..=topics.len()`. An empty range fails [`check`](Self::check).
    pub fn range<T: Number>(range: impl RangeBounds<T>) -> Format<T> {
        let above = |limit: Limit| Limit::new(limit.int.saturating_add(1), limit.float.next_up());
        let min = match range.start_bound() {
            Bound::Included(min) => Some(min.limit()),
            Bound::Excluded(min) if matches!(T::SHAPE, Shape::Integer(_)) => {
                Some(Limit { float: min.limit().float + 1.0, ..above(min.limit()) })
            }
            Bound::Excluded(min) if matches!(T::SHAPE, Shape::F32) => {
                Some(Limit { float: (min.limit().float as f32).next_up().into(), ..min.limit() })
            }
            Bound::Excluded(min) => Some(above(min.limit())),
            Bound::Unbounded => None,
        };
        let (max, exclusive) = match range.end_bound() {
            Bound::Included(max) => (Some(max.limit()), false),
            Bound::Excluded(max) => (Some(max.limit()), true),
            Bound::Unbounded => (None, false),
        };
        let range = Range { min, max, exclusive };
        let rules = Rules { range: Some(range), ..Rules::NONE };
        let mut format = Format::new(schema::render(T::SHAPE, &rules), T::SHAPE, move |reader| {
            T::read(reader, &rules)
        });
        format.outline.is_range = true;
        format.outline.defect = range.defect(T::SHAPE).map(|defect| FormatError(defect.into()));
        format
    }

    /// One of these strings.
    ///
    /// # Errors
    /// There are none, or one is there twice.
    pub fn choice(
        options: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Format<String>, FormatError> {
        let options = distinct(options)?;
        let schema = json_schema!({ "$schema": META_SCHEMA, "type": "string", "enum": options });
        let read = move |reader: &mut Reader<'_>| reader.one_of(&options);
        Ok(Format::new(schema, &Shape::Any, read).taking(Kinds::STRING))
    }

    /// A list of different ones among these strings, such as `1..=3` of a set of tags.
    ///
    /// # Errors
    /// There are none, one is there twice, or no list of them can have such a length.
    pub fn choices(
        options: impl IntoIterator<Item = impl AsRef<str>>,
        len: impl RangeBounds<usize>,
    ) -> Result<Format<Vec<String>>, FormatError> {
        let options = distinct(options)?;
        let possible = (0..=options.len()).filter(|count| len.contains(count));
        let Some((min, max)) = possible.clone().min().zip(possible.max()) else {
            return Err(FormatError(format!(
                "no list of these {} options has such a length",
                options.len()
            )));
        };
        let schema = json_schema!({
            "$schema": META_SCHEMA, "type": "array", "items": { "type": "string", "enum": options },
            "minItems": min, "maxItems": max, "uniqueItems": true,
        });
        let rules = Rules { len: Len { min, max }, unique: true, ..Rules::NONE };
        let read = move |reader: &mut Reader<'_>| {
            let mut chosen = Vec::new();
            let mut add = |reader: &mut Reader<'_>| {
                chosen.push(reader.one_of(&options)?);
                Some(true)
            };
            reader.passes(|reader| reader.items(&rules, &mut add)).then_some(chosen)
        };
        Ok(Format::new(schema, &Shape::Any, read).taking(Kinds::LIST))
    }
}

fn distinct(
    options: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Vec<String>, FormatError> {
    let options = Vec::from_iter(options.into_iter().map(|option| option.as_ref().to_owned()));
    let mut seen = HashSet::new();
    if let Some(repeated) = options.iter().find(|option| !seen.insert(*option)) {
        return Err(FormatError(format!("the choice has {repeated:?} twice")));
    }
    if options.is_empty() {
        return Err(FormatError("a choice needs at least one option".into()));
    }
    Ok(options)
}
