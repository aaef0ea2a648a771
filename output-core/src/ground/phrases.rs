//! Finds a string as a run of whole tokens.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::fast::FixedState;

use super::fold::Kind;
use super::tokens::{Cursor, Tokens};

/// The longest run of tokens that is indexed. Even where each word is common, few such runs are.
const RUN: usize = 3;

#[derive(Default)]
pub struct Phrases {
    keys: OnceLock<Vec<Key>>,
    singles: OnceLock<Places>,
    runs: OnceLock<Places>,
}

/// A token's spelling, and whether a space sets it off from the token before.
#[derive(Clone, Copy, PartialEq)]
struct Key(u32, bool);

impl Key {
    fn new(token: Cursor<'_>, spelling: u32) -> Self {
        // A script without spaces may break a line anywhere.
        let is_unspaced = token.kind() == Kind::Glyph || token.back().kind() == Kind::Glyph;
        Self(spelling, !token.is_tight() && !is_unspaced)
    }
}

impl Phrases {
    pub fn find(&self, tokens: &Tokens, text: &str, near: usize) -> Option<Range<usize>> {
        let phrase = Tokens::new(text);
        let wanted = phrase.iter().map(|it| Some(Key::new(it, tokens.spelling(it.text())?)));
        let wanted: Vec<Key> = wanted.collect::<Option<_>>()?;
        let keys = self.keys.get_or_init(|| {
            tokens.iter().filter_map(|it| Some(Key::new(it, it.spelling()?))).collect()
        });

        let (places, width) =
            if wanted.len() < RUN { (&self.singles, 1) } else { (&self.runs, RUN) };
        let places = places.get_or_init(|| Places::new(keys, width));
        let candidates = wanted.windows(width).map(|run| places.of(run)).enumerate();
        let (offset, rarest) = candidates.min_by_key(|(_, places)| places.len())?;

        let is_code = phrase.iter().any(glues);
        let from = tokens.before(near) + offset;
        let (before, after) = rarest.split_at(rarest.partition_point(|&place| place < from));
        after.iter().chain(before.iter().rev()).find_map(|place| {
            let start = place.checked_sub(offset)?;
            let run = start..start + wanted.len();
            let here = keys.get(run.clone())?;
            let is_same = here[0].0 == wanted[0].0 && here[1..] == wanted[1..];
            let is_cut = is_code && (glues(tokens.at(start).back()) || glues(tokens.at(run.end)));
            (is_same && !is_cut && is_whole(tokens.at(start), tokens.at(run.end)))
                .then(|| tokens.bytes(run))
        })
    }
}

fn is_whole(first: Cursor<'_>, after: Cursor<'_>) -> bool {
    let is_unit = first.is_word() && first.next().index == after.index;
    let edges = [first.back(), first, after.back(), after];
    (is_unit || !touches(first)) && !touches(after) && !edges.into_iter().any(links)
}

/// Whether this token and the one before it are parts of one code, such as `A12`.
fn touches(token: Cursor<'_>) -> bool {
    token.is_tight() && [token, token.back()].iter().all(|it| it.is_word() || it.is_digits())
}

/// Whether this mark holds together an address or a code, such as `jo.ada@example.co` or `INV-12-B`.
fn glues(mark: Cursor<'_>) -> bool {
    let is_part = |it: Cursor<'_>| it.is_word() || it.is_digits();
    matches!(mark.text(), "." | "@" | "_" | "-")
        && mark.is_tight()
        && mark.next().is_tight()
        && is_part(mark.back())
        && is_part(mark.next())
}

/// Whether this mark is inside a number, date or time. A lone dash makes a range instead.
fn links(mark: Cursor<'_>) -> bool {
    let is_dash = |it: Cursor<'_>| it.joins(&["-"]);
    mark.joins(&[".", ":", "/", "'"])
        || (mark.joins(&[","]) && mark.next().text().len() <= 3)
        || (is_dash(mark) && (is_dash(mark.back().back()) || is_dash(mark.next().next())))
}

/// Where each run of tokens starts, in order, grouped by a hash of the run.
struct Places {
    /// Where each group starts in `places`, and then where the last one ends.
    groups: Vec<usize>,
    places: Vec<usize>,
}

impl Places {
    fn new(keys: &[Key], width: usize) -> Self {
        // Few enough groups for the counts to stay in the processor's cache.
        let count = (keys.len() / 32).next_power_of_two();
        let mut groups = vec![0; count + 1];
        for run in keys.windows(width) {
            groups[group(run, count)] += 1;
        }
        for index in 1..=count {
            groups[index] += groups[index - 1];
        }
        let mut places = vec![0; groups[count]];
        for (place, run) in keys.windows(width).enumerate().rev() {
            let free = &mut groups[group(run, count)];
            *free -= 1;
            places[*free] = place;
        }
        Self { groups, places }
    }

    /// Every place of this run, among some of other runs.
    fn of(&self, run: &[Key]) -> &[usize] {
        let group = group(run, self.groups.len() - 1);
        &self.places[self.groups[group]..self.groups[group + 1]]
    }
}

fn group(run: &[Key], count: usize) -> usize {
    let hash = run.iter().fold(0, |hash, key| FixedState::default().hash_one((hash, key.0)));
    hash as usize & (count - 1)
}
