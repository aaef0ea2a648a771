//! The JSON of a reply that is redone in place: the text that stands, and the holes that were cut in it.

use std::collections::{HashMap, VecDeque};

use output_core::{Blueprint, Document, Path, Target};

use super::scored::Scored;
use crate::Redo;
use crate::provider::Resume;

/// The JSON of the reply in hand, and what is still to be redone in it.
#[derive(Default)]
pub(super) struct InPlace {
    pub written: Scored,
    /// Of the steps whose text has yet to come.
    pub score: Option<f32>,
    /// The first is being written, or is next.
    pub holes: VecDeque<Hole>,
    /// The values that wait for the reply's end to be corrected, each with its length when it failed.
    pub waiting: HashMap<Path, usize>,
    /// How the rejected values at each path began.
    pub forbidden: HashMap<Path, Vec<String>>,
    pub next_look: usize,
    /// The redos of a correction, until its attempt begins.
    pub planned: Vec<Redo>,
}

/// A value that has been cut out.
pub(super) struct Hole {
    pub path: Path,
    /// How to ask for it, until that has been done.
    pub steering: Option<Steering>,
    /// What follows it, up to the next hole. `None` if the model is to write that too.
    pub after: Option<Scored>,
}

#[derive(Default)]
pub(super) struct Steering {
    pub resume: Resume,
    pub options: Vec<String>,
}

impl InPlace {
    /// The JSON so far, if the reply is being looked over.
    pub fn written(&self) -> Option<&str> {
        Some(self.written.text()).filter(|text| !text.is_empty())
    }

    /// Whether kept text is waiting for a value to close.
    pub fn has_holes(&self) -> bool {
        !self.holes.is_empty()
    }

    /// Puts back what followed each hole that has closed, and says whether any had.
    pub fn close_holes(&mut self, blueprint: &Blueprint) -> bool {
        let before = self.holes.len();
        while let Some(hole) = self.holes.front()
            && let Some(end) = self.document(blueprint).and_then(|json| json.end_of(&hole.path))
        {
            self.written.truncate(end);
            self.written
                .append(self.holes.pop_front().and_then(|hole| hole.after).unwrap_or_default());
        }
        self.holes.len() < before
    }

    pub fn document(&self, blueprint: &Blueprint) -> Option<Document> {
        blueprint.so_far(self.written.text().into())
    }

    /// Whether the text ends where a hole is about to be asked for.
    pub fn ends_at_hole(&self) -> bool {
        self.holes.front().is_some_and(|hole| hole.steering.is_some())
    }

    /// Drops whatever is unfinished after `target`, since a reply can't go on from inside a value.
    pub fn drop_unfinished(&mut self, document: &Document, target: &Target) {
        if !self.ends_at_hole() {
            self.written.truncate(document.finished_until().max(target.span.end));
        }
    }

    /// Cuts the text back to the start of `target`, which must come before any hole.
    pub fn cut(&mut self, target: &Target, steering: Steering, may_write_on: bool) {
        let mut after = Scored::default();
        after.push(target.closer(), None);
        after.append(self.written.split_off(target.span.end));
        let has_only_brackets = after.text().trim_matches([']', '}']).is_empty();
        let writes_on =
            may_write_on && has_only_brackets && target.closer().is_empty() && !self.ends_at_hole();
        self.written.truncate(target.span.start);
        self.written.push(target.lead_after(self.written.text()), None);
        let hole = Hole {
            path: target.path.clone(),
            steering: Some(steering),
            after: (!writes_on).then_some(after),
        };
        self.holes.push_front(hole);
    }
}
