//! The places of a text's numbers, dates or times, by value.

use std::ops::Range;

use super::Found;

/// One way to read some bytes of the text.
pub struct Reading<T> {
    pub value: T,
    pub ambiguous: bool,
    pub bytes: Range<usize>,
}

pub struct Index<T>(Vec<Reading<T>>);

impl<T: Copy + Ord> Index<T> {
    pub fn new(mut readings: Vec<Reading<T>>) -> Self {
        readings.sort_unstable_by(|a, b| {
            a.value
                .cmp(&b.value)
                .then_with(|| (a.ambiguous, a.bytes.start).cmp(&(b.ambiguous, b.bytes.start)))
        });
        Self(readings)
    }

    /// An ambiguous reading is given only if the value has no other.
    pub fn find(&self, value: T, near: usize) -> Option<Found> {
        let nearest = |ambiguous| {
            let key = |it: &Reading<T>| (it.value, it.ambiguous);
            let split =
                self.0.partition_point(|it| (key(it), it.bytes.start) < ((value, ambiguous), near));
            let mut sides = self.0.get(split).into_iter().chain(self.0[..split].last());
            sides.find(|it| key(it) == (value, ambiguous)).map(|it| it.bytes.clone())
        };
        nearest(false).map(Found::At).or_else(|| nearest(true).map(Found::Ambiguous))
    }
}
