//! What a reply has held outside its thinking, and which of that is its answer.

use std::ops::Range;

use super::{Answer, Expected, Fault, lone};
use crate::RepairKind;
use crate::issue::excerpt;
use crate::read::listed;

#[derive(Default)]
pub(super) struct Found {
    /// From the first to the last character that is not white space or a fence.
    pub content: Option<Range<usize>>,
    /// A value of the right kind that stands apart.
    pub answer: Option<Answer>,
    /// The JSON of the first value of the right kind, even inside a sentence.
    pub first: Option<String>,
    /// A value of a wrong kind that stands apart. Reading it gives the best issue.
    pub mismatch: Option<Answer>,
    /// A scalar that opens the reply. It counts if nothing follows, as prose can begin with one.
    pub scalar: Option<Answer>,
    pub fault: Option<Fault>,
    /// Some JSON was malformed. A value that comes later could be a part of it, so none is read.
    pub is_broken: bool,
    /// Why a phrase was not JSON. It is reported if there is nothing better.
    pub phrase_fault: Option<Fault>,
    /// A stream has followed a list or an object to its end, so no later one can be the answer.
    pub is_settled: bool,
    /// The reply opens with JSON of the right kind, so no other value can be its answer.
    pub is_certain: bool,
}

impl Found {
    pub fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    /// Takes in a value of the right kind, which any other must equal.
    pub fn claim(&mut self, json: &str) {
        if self.first.get_or_insert_with(|| json.to_owned()) != json {
            self.fail(Fault::Other(
                "the reply holds more than one answer; give exactly one".into(),
            ));
        }
    }

    /// The answer of a reply that has been read to its end.
    pub fn verdict(
        self,
        text: &str,
        expected: &Expected,
        ends_in_thinking: bool,
    ) -> Result<Answer, Fault> {
        let content = self.content.unwrap_or_default();
        let found = match (lone::label(text, &content, expected), self.fault) {
            (Some(label), _) => Some(label),
            (_, Some(fault)) => return Err(fault),
            _ => (self.answer.or(self.scalar.filter(|scalar| scalar.span == content)))
                .or_else(|| lone::scalar(text, &content, expected.kinds))
                .or(self.mismatch.filter(|_| self.first.is_none())),
        };
        let Some(mut answer) = found else {
            let wanted = match expected.has_labels() {
                true => listed(expected.labels.iter().map(String::as_str)),
                false => format!("{} in JSON", expected.kinds),
            };
            return Err(self.phrase_fault.unwrap_or_else(|| {
                Fault::Other(match &text[content] {
                    _ if ends_in_thinking => {
                        "the thinking never ends, so there is no answer".into()
                    }
                    _ if self.first.is_some() => {
                        "the JSON reads as part of the prose; give the answer alone".into()
                    }
                    "" => format!("expected {wanted}, got nothing"),
                    prose => format!("expected {wanted}, got plain text: {}", excerpt(prose)),
                })
            }));
        };
        answer.repairs.extend((answer.span != content).then_some(RepairKind::Prose));
        Ok(answer)
    }
}
