//! Enums with untagged variants, which are tried in turn.

use std::collections::BTreeMap;

use super::variant::Build;
use super::{Checkpoint, Reader};
use crate::shape::{Enum, Kinds};
use crate::{Issue, RepairKind};

/// What nested enums chose while an outer one was trying its variants. Without it, each level of a
/// recursive enum would multiply the work.
#[derive(Default)]
pub(super) struct Trials {
    running: usize,
    /// By offset, enum, and whether the object was shared.
    chosen: BTreeMap<(usize, usize, bool), Choice>,
}

#[derive(Clone, Copy)]
enum Choice {
    /// The index of an untagged variant. That of a tagged one stands for all the tagged ones.
    Candidate(usize),
    Ambiguous,
    WrongKind,
}

/// How badly a variant fits. The least is the best, and the default is a perfect fit.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    failed: bool,
    wrong_kind: bool,
    issues: usize,
    lost_keys: usize,
    repairs: usize,
}

impl Reader<'_> {
    pub(super) fn untagged(&mut self, choice: &Enum, identity: usize, build: Build<'_>) {
        let start = self.checkpoint();
        let key = (start.at.offset, identity, start.shared.is_some());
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
            Choice::Ambiguous => {
                self.cursor.skip();
                self.note(
                    start.at.offset,
                    Issue::new("mixes the fields of several forms; give those of exactly one"),
                );
            }
            Choice::WrongKind => {
                let kinds = choice
                    .variants
                    .iter()
                    .fold(Kinds::NONE, |all, variant| all | variant.kinds(choice.layout));
                self.mismatch::<()>(kinds);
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
        let mut best: Option<(Misfit, Choice)> = None;
        for (index, wrong_kind) in likely.chain(unlikely) {
            let named = self.candidate(choice, index, build);
            let misfit = self.misfit(start, wrong_kind);
            // A tag settles it, unless it took a repair that an untagged variant may not need.
            let settled =
                named && !self.repairs_since(start).any(|kind| kind == RepairKind::LetterCase);
            if settled || misfit == Misfit::default() || self.cursor.broken.is_some() {
                return (Choice::Candidate(index), true);
            }
            self.restore(start);
            best = match best {
                Some((least, _))
                    if misfit == least
                        && !misfit.failed
                        && misfit.lost_keys > 0
                        && start.shared.is_none() =>
                {
                    Some((least, Choice::Ambiguous))
                }
                Some((least, _)) if least <= misfit => best,
                _ if misfit.wrong_kind => Some((misfit, Choice::WrongKind)),
                _ => Some((misfit, Choice::Candidate(index))),
            };
        }
        (best.map_or(Choice::WrongKind, |(_, chosen)| chosen), false)
    }

    /// Reads one candidate, and says whether a tag named a variant.
    fn candidate(&mut self, choice: &Enum, index: usize, build: Build<'_>) -> bool {
        if !choice.variants[index].untagged {
            return self.tagged(choice, build);
        }
        self.content(choice, index, build);
        false
    }

    fn misfit(&self, start: &Checkpoint, wrong_kind: bool) -> Misfit {
        let issues = self.notes.issues.count - start.tally.issues;
        let dropped =
            self.repairs_since(start).filter(|kind| *kind == RepairKind::UnknownKey).count();
        Misfit {
            failed: issues > 0,
            wrong_kind: wrong_kind && issues > 0,
            issues,
            lost_keys: dropped + self.shared_at(start.at.offset).map_or(0, |shared| shared.left()),
            repairs: self.notes.repairs.count - start.tally.repairs,
        }
    }

    fn repairs_since(&self, start: &Checkpoint) -> impl Iterator<Item = RepairKind> {
        self.notes.repairs.kept.iter().skip(start.tally.repairs).map(|note| note.what)
    }
}
