//! What extraction adds to a format: the schema that it asks with, the tracing of each value to the
//! input, and the merging of what several windows of a long input gave.

mod merge;
mod places;
mod schemas;
mod trace;

pub use merge::Merged;
pub use trace::{NOT_IN_TEXT, Traced};

use crate::Segment;
use crate::answer::Expected;
use crate::redo::Blueprint;
use crate::shape::{Field, Kinds, WRAPPER};

/// The one key of a reply that says why the input holds no value.
pub const NOT_FOUND: &str = "not_found";

impl Blueprint {
    /// The model's reason, if its reply says that there is nothing to extract.
    pub fn not_found(&self, reply: &str) -> Option<String> {
        let expected = || Expected::new(Kinds::OBJECT, &Default::default);
        let document = reply.contains(NOT_FOUND).then(|| self.find_as(reply, &expected()))??;
        let (root, key) = (document.root(), |key: &str| Segment::Key(key.into()));
        let reason = root.get(&key(WRAPPER)).unwrap_or(root).get(&key(NOT_FOUND))?;
        let is_own = |field: &&Field| field.name == NOT_FOUND;
        reason.string().filter(|_| !self.parsed().fields.iter().any(is_own))
    }
}
