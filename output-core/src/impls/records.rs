//! Standard types that serde writes as objects.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::Part;
use crate::shape::{self, Field, Limit, Rules, Shape, Struct};
use crate::{Output, Plain, Reader, Whole};

fn read_both<A: Output, B: Output>(reader: &mut Reader<'_>, shape: &Shape) -> Option<(A, B)> {
    let (mut first, mut second) = (None, None);
    let passed = reader.fields(shape, &mut |reader, index, field| match index {
        0 => first = A::read(reader, field.rules),
        _ => second = B::read(reader, field.rules),
    });
    first.zip(second).filter(|_| passed)
}

const UNDER_A_SECOND: Rules = Rules {
    range: Some(shape::Range {
        min: None,
        max: Some(Limit::new(1_000_000_000, 1e9)),
        exclusive: true,
    }),
    ..Rules::NONE
};

impl Output for Duration {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = &Shape::Struct(Struct {
        fields: &[
            Field { name: "secs", shape: || u64::SHAPE, ..Field::NEW },
            Field { name: "nanos", shape: || u32::SHAPE, rules: &UNDER_A_SECOND, ..Field::NEW },
        ],
        deny_unknown: true,
    });

    fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
        read_both(reader, Self::SHAPE).map(|(secs, nanos)| Self::new(secs, nanos))
    }
}

impl<T: Part> Output for Range<T> {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = &Shape::Struct(Struct {
        fields: &[
            Field { name: "start", shape: || T::SHAPE, ..Field::NEW },
            Field { name: "end", shape: || T::SHAPE, ..Field::NEW },
        ],
        deny_unknown: true,
    });

    fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
        read_both(reader, Self::SHAPE).map(|(start, end)| start..end)
    }
}

impl<T: Part> Output for RangeInclusive<T> {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = Range::<T>::SHAPE;

    fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
        read_both(reader, Self::SHAPE).map(|(start, end)| start..=end)
    }
}
