//! Enums with untagged variants, which are tried in turn.

use std::collections::{BTreeMap, HashSet};
use std::ops::BitOr;

use super::shared::Shared;
use super::variant::Build;
use super::{Checkpoint, Reader};
use crate::shape::{Enum, Kinds};

/// What nested enums chose while an outer one was trying its variants. Without it, each level of a
/// recursive enum would multiply the work.
#[derive(Default)]
pub(super) struct Trials {
    running: usize,
    /// By offset, enum, and how many keys were left if the object was shared.
    chosen: BTreeMap<(usize, Identity, Option<usize>), Choice>,
}

/// The addresses of an enum's code and of its variants. The linker can merge either one alone.
type Identity = (usize, usize);

#[derive(Clone, Copy)]
enum Choice {
    /// The index of an untagged variant. That of a tagged one stands for all the tagged ones.
    Candidate(usize),
    /// The best variant, which has no use for a key that another would read.
    Contested(usize),
    /// Several variants fit once their letter case is corrected.
    Ambiguous,
    WrongKind,
}

/// How badly a variant fits. The least is the best, and the default is a perfect fit.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Penalty {
    failed: bool,
    wrong_kind: bool,
    issues: usize,
    lost_keys: usize,
    repairs: usize,
}

/// The outcome of trying one variant.
struct Fit {
    index: usize,
    penalty: Penalty,
    recased: bool,
    /// The offsets of the keys that it had no use for.
    lost: HashSet<usize>,
}

impl Reader<'_> {
    pub(super) fn untagged(&mut self, choice: &Enum, builder: usize, build: Build<'_>) {
        let identity = (builder, choice.variants.as_ptr().addr());
        let start = self.checkpoint();
        let key = (start.at.offset, identity, start.shared.as_ref().map(Shared::left));
        let worth_keeping = self.trials.running > 0 && matches!(self.cursor.peek(), b'{' | b'[');
        let (chosen, already_read) = match self.trials.chosen.get(&key) {
            Some(&chosen) => (chosen, false),
            None => {
                self.trials.running += 1;
                let outcome = self.try_candidates(choice, &start, build);
                self.trials.running -= 1;
                outcome
            }
        };
        if worth_keeping {
            self.trials.chosen.insert(key, chosen);
        }
        match chosen {
            _ if already_read => {}
            Choice::Candidate(index) => _ = self.candidate(choice, index, build),
            // A sibling may yet take the contested keys.
            Choice::Contested(index) if start.shared.is_some() => {
                self.candidate(choice, index, build);
                self.deny_unknown();
            }
            Choice::Contested(_) | Choice::Ambiguous => {
                self.cursor.skip();
                self.note(
                    start.at.offset,
                    "fits several forms; write exactly one, as the schema has it",
                );
            }
            Choice::WrongKind => {
                let kinds = choice.variants.iter().map(|variant| variant.kinds(choice.layout));
                self.mismatch::<()>(kinds.fold(Kinds::NONE, Kinds::bitor));
            }
        }
    }

    /// Returns the best choice, and whether its reading was kept.
    fn try_candidates(
        &mut self,
        choice: &Enum,
        start: &Checkpoint,
        build: Build<'_>,
    ) -> (Choice, bool) {
        let got = Kinds::starting(self.cursor.peek());
        let tagged = choice.variants.iter().take_while(|variant| !variant.untagged).count();
        let takes_kind = |index: usize| {
            let group = if index < tagged { 0..tagged } else { index..index + 1 };
            choice.variants[group].iter().any(|variant| variant.kinds(choice.layout).meets(got))
        };
        let candidates = tagged.saturating_sub(1)..choice.variants.len();
        let likely =
            candidates.clone().filter(|&index| takes_kind(index)).map(|index| (index, false));
        let unlikely = candidates.filter(|&index| !takes_kind(index)).map(|index| (index, true));
        let mut fits = Vec::new();
        for (index, wrong_kind) in likely.chain(unlikely) {
            let named = self.candidate(choice, index, build);
            let penalty = self.penalty(start, wrong_kind);
            let recased = self.notes.recased > start.tally.recased;
            // A tag settles it, unless it took a repair that an untagged variant may not need.
            if (named && !recased) || penalty == Penalty::default() || self.cursor.broken {
                return (Choice::Candidate(index), true);
            }
            let lost = match penalty.failed {
                true => HashSet::new(),
                false => self.lost_keys(start).concat().into_iter().collect(),
            };
            fits.push(Fit { index, penalty, recased, lost });
            self.restore(start);
        }
        (best_of(&fits), false)
    }

    /// Reads one candidate, and says whether a tag named a variant.
    fn candidate(&mut self, choice: &Enum, index: usize, build: Build<'_>) -> bool {
        if !choice.variants[index].untagged {
            return self.tagged(choice, build);
        }
        self.content(choice, index, build);
        false
    }

    fn penalty(&self, start: &Checkpoint, wrong_kind: bool) -> Penalty {
        let issues = self.notes.issues.count - start.tally.issues;
        Penalty {
            failed: issues > 0,
            wrong_kind: wrong_kind && issues > 0,
            issues,
            lost_keys: self.lost_keys(start).iter().map(|keys| keys.len()).sum(),
            repairs: self.notes.repairs.count - start.tally.repairs,
        }
    }

    /// The offsets of the keys that were dropped, and of those left in the shared object.
    fn lost_keys(&self, start: &Checkpoint) -> [&[usize]; 2] {
        let left = self.shared_at(start.at.offset).map(Shared::left_keys);
        [&self.notes.dropped_keys[start.tally.dropped_keys..], left.unwrap_or_default()]
    }
}

fn best_of(fits: &[Fit]) -> Choice {
    let best = fits.iter().min_by_key(|fit| fit.penalty).filter(|fit| !fit.penalty.wrong_kind);
    let Some(best) = best else { return Choice::WrongKind };
    let mut rivals = fits.iter().filter(|fit| fit.index != best.index && !fit.penalty.failed);
    if rivals.clone().any(|rival| !best.lost.is_subset(&rival.lost)) {
        Choice::Contested(best.index)
    } else if best.recased && rivals.any(|rival| rival.penalty == best.penalty) {
        Choice::Ambiguous
    } else {
        Choice::Candidate(best.index)
    }
}
