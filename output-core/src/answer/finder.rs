//! Goes through a reply's thinking, fences and prose, and weighs each value that it meets.

use std::mem;
use std::ops::Range;

use super::layout::{FENCE, Lead, ends_line, is_blank, is_footnote};
use super::tokenizer::{Token, Tokenizer};
use super::{Answer, Expected, Fault};
use crate::RepairKind;
use crate::issue::excerpt;
use crate::read::{find_label, listed};
use crate::shape::Kinds;
use crate::thinking::markers::{Marker, Markers};

const CHECKBOX: &str = "[ ]";
const CLOSED_EARLY: &str = "the value has ended already";

/// What a stream needs to know of the value that is likeliest to be the answer.
pub(crate) enum Event {
    /// Any earlier tokens were not the answer's.
    Restart,
    Token(Token),
}

#[derive(Default)]
enum State {
    #[default]
    Prose,
    Thinking(&'static Markers),
    /// In a value, whose tokens a stream may be following.
    Value {
        is_followed: bool,
    },
    /// In brackets that are not JSON. The fault stands unless they close like `[see below]`.
    Phrase(Fault),
}

pub(crate) struct Finder {
    kinds: Kinds,
    nesting: usize,
    at: usize,
    state: State,
    lead: Lead,
    in_fence: bool,
    /// Where the name of a fence's language may go on.
    language_at: Option<usize>,
    has_thinking: bool,
    /// The latest value, and where it starts.
    value: Tokenizer,
    start: usize,
    found: Found,
}

/// What the reply has held, outside thinking.
#[derive(Default)]
struct Found {
    /// From the first to the last character that is not white space or a fence.
    content: Option<Range<usize>>,
    /// A value of the right kind that stands apart.
    answer: Option<Answer>,
    /// The JSON of the first value of the right kind, even inside a sentence.
    first: Option<String>,
    /// A value of a wrong kind that stands apart. Reading it gives the best issue.
    mismatch: Option<Answer>,
    /// A scalar that opens the reply. It counts if nothing follows, as prose can begin with one.
    scalar: Option<Answer>,
    fault: Option<Fault>,
    /// Some JSON was malformed. A value that comes later could be a part of it, so none is read.
    is_broken: bool,
    /// Why a phrase was not JSON. It is reported if there is nothing better.
    phrase_fault: Option<Fault>,
    /// A stream has followed a list or an object to its end, so no later one can be the answer.
    is_settled: bool,
    is_certain: bool,
}

impl Finder {
    pub fn new(kinds: Kinds, nesting: usize) -> Self {
        let (state, lead, value, found) = Default::default();
        let (at, start, in_fence, has_thinking, language_at) = Default::default();
        Self {
            kinds,
            nesting,
            at,
            state,
            lead,
            in_fence,
            language_at,
            has_thinking,
            value,
            start,
            found,
        }
    }

    /// The strict JSON of the value that the latest token is part of.
    pub fn json(&self) -> &str {
        &self.value.json
    }

    /// Whether the reply opens with JSON of the right kind. No other value can then be its answer.
    pub fn is_certain(&self) -> bool {
        self.found.is_certain
    }

    /// Reads on to the next event, or to the end of `text`. `is_whole` says that no more will come.
    pub fn next(&mut self, text: &str, is_whole: bool) -> Option<Event> {
        loop {
            let event = match self.state {
                State::Value { is_followed } if self.value.is_done() => {
                    self.weigh(text, is_followed);
                    None
                }
                State::Value { is_followed } => match self.value.next(text, is_whole) {
                    Ok(token) => {
                        let token = token?;
                        self.note_certainty(is_followed);
                        is_followed.then_some(Event::Token(token))
                    }
                    Err(fault) => {
                        self.note_certainty(is_followed);
                        self.give_up_value(text, fault)
                    }
                },
                _ => {
                    let next = text[self.at..].chars().next()?;
                    match Marker::starting(&text[self.at..], is_whole) {
                        Some(Marker::Unfinished) => return None,
                        marker => self.outside_values(text, next, marker),
                    }
                }
            };
            if event.is_some() {
                return event;
            }
        }
    }

    fn note_certainty(&mut self, is_followed: bool) {
        let opens_reply = self.found.content.is_none();
        self.found.is_certain |= is_followed && opens_reply && self.value.is_structured;
    }

    fn outside_values(&mut self, text: &str, next: char, marker: Option<Marker>) -> Option<Event> {
        match (&self.state, marker) {
            (State::Thinking(open), Some(Marker::Close(pair))) if pair == *open => {
                self.end_thinking(pair);
            }
            (State::Thinking(_), _) => self.at += next.len_utf8(),
            (State::Prose, Some(Marker::Open(pair))) => {
                (self.state, self.has_thinking) = (State::Thinking(pair), true);
            }
            // The chat template opened the block, so all that came before was thinking.
            (_, Some(Marker::Close(pair))) => {
                self.end_thinking(pair);
                if !self.found.is_certain {
                    (self.found, self.in_fence) = (Found::default(), false);
                    return Some(Event::Restart);
                }
                self.fail(Fault::Other(
                    "the JSON is inside thinking; give the answer after it".into(),
                ));
            }
            (State::Phrase(_), _) => self.in_phrase(text, next),
            _ => return self.in_prose(text, next),
        }
        None
    }

    fn end_thinking(&mut self, pair: &Markers) {
        self.at += pair.close.len();
        (self.state, self.lead, self.has_thinking) = (State::Prose, Lead::Line, true);
    }

    fn in_prose(&mut self, text: &str, next: char) -> Option<Event> {
        let (before, end) = (&text[..self.at], self.at + next.len_utf8());
        let names_language = self.language_at == Some(self.at)
            && (next.is_ascii_alphabetic() || (next.is_ascii_digit() && !before.ends_with('`')));
        let may_be_scalar = (self.found.content.is_none() || self.lead == Lead::Fence)
            && (next.is_ascii_alphanumeric() || "\"'-".contains(next));
        match next {
            '`' if before.ends_with("``") && !before.ends_with(FENCE) => {
                self.in_fence = !self.in_fence;
                self.lead = if self.in_fence { Lead::Fence } else { Lead::Line };
                self.language_at = self.in_fence.then_some(end);
            }
            '`' => self.language_at = self.in_fence.then_some(end),
            _ if names_language => self.language_at = Some(end),
            '\n' | '\r' if self.lead != Lead::Fence => self.lead = Lead::Line,
            _ if is_blank(next) => {}
            _ if (may_be_scalar || "{[".contains(next)) && !self.found.is_broken => {
                let is_followed = self.fits(&text[self.at..])
                    && self.lead != Lead::Words
                    && !self.found.is_settled;
                (self.value, self.start) = (Tokenizer::new(self.at, self.nesting), self.at);
                self.state = State::Value { is_followed };
                return is_followed.then_some(Event::Restart);
            }
            _ => {
                // What looks like prose is the rest of an answer that closed too early.
                if "}]".contains(next) {
                    self.found.is_broken = true;
                    self.fail(Fault::Malformed(self.at, CLOSED_EARLY));
                }
                self.lead = self.lead.after(&text[..end]);
                self.pass_content(end);
            }
        }
        self.at = end;
        None
    }

    /// Moves on to `end`, past text that is part of the content.
    fn pass_content(&mut self, end: usize) {
        self.found.content.get_or_insert(self.at..end).end = end;
        self.at = end;
    }

    fn fits(&self, json: &str) -> bool {
        json.bytes().next().is_some_and(|first| {
            self.kinds.meets(Kinds::starting(if first == b'\'' { b'"' } else { first }))
        })
    }

    fn fail(&mut self, fault: Fault) {
        self.found.fault.get_or_insert(fault);
    }

    fn give_up_value(&mut self, text: &str, fault: Fault) -> Option<Event> {
        self.state = State::Prose;
        if !text[self.start..].starts_with(['{', '[']) {
            // A quote that opens no string is prose, and what follows it is read again.
            if text[self.start..].starts_with('"') && self.kinds.meets(Kinds::STRING) {
                self.found.phrase_fault.get_or_insert(fault);
            }
            self.lead = Lead::Words;
            self.pass_content(self.start + 1);
            return None;
        }
        self.pass_content(if matches!(fault, Fault::CutOff) { text.len() } else { self.value.at });
        match fault {
            Fault::Malformed(..) if !self.value.is_structured => self.state = State::Phrase(fault),
            _ => {
                self.found.is_broken = true;
                self.fail(fault);
            }
        }
        None
    }

    fn in_phrase(&mut self, text: &str, next: char) {
        self.pass_content(self.at + next.len_utf8());
        let is_object = text[self.start..].starts_with('{');
        if !("{}[]\"".contains(next) || (is_object && next == ':')) {
            return;
        }
        let State::Phrase(fault) = mem::take(&mut self.state) else { return };
        let phrase = &text[self.start..self.at];
        let is_like_answer = self.fits(phrase)
            && (phrase.contains(',') || phrase[1..].starts_with(|c: char| c.is_ascii_digit()));
        let stands_apart = self.lead != Lead::Words && ends_line(&text[self.at..]);
        self.found.is_broken = next != (if is_object { '}' } else { ']' });
        if self.found.is_broken || (is_like_answer && (stands_apart || self.found.first.is_some()))
        {
            self.fail(fault);
        } else if stands_apart && self.fits(phrase) {
            self.found.phrase_fault.get_or_insert(fault);
        }
        self.lead = self.lead.after_brackets();
    }

    /// Takes in the value that has just ended. Only a whole reply's verdict counts, so this looks ahead.
    fn weigh(&mut self, text: &str, is_followed: bool) {
        let Tokenizer { at: end, json, slips: mut repairs, .. } = mem::take(&mut self.value);
        let before = &text[self.found.content.clone().unwrap_or_default()];
        let (lead, after) = (self.lead, &text[end..]);
        let (is_scalar, fits) = (!json.starts_with(['{', '[']), self.fits(&json));
        self.state = State::Prose;
        self.lead = if is_scalar { Lead::Words } else { lead.after_brackets() };
        self.found.is_settled |= is_followed && !is_scalar && !is_footnote(&json);
        self.pass_content(end);
        if self.in_fence || text[..self.start].ends_with('`') || after.trim_start().starts_with('`')
        {
            repairs.insert(0, RepairKind::Fence);
        }
        let stands_apart = match is_scalar {
            true => lead == Lead::Fence && after.trim_start().starts_with(FENCE),
            false if lead == Lead::Colon && &text[self.start..end] == CHECKBOX => false,
            false => lead.sets_apart(before, &json, after),
        };
        let value = Answer { json, span: self.start..end, repairs };
        if is_scalar && !stands_apart {
            return self.found.scalar = before.is_empty().then_some(value);
        }
        let more = after.trim_start().strip_prefix(',').map(str::trim_start).unwrap_or_default();
        if more.starts_with(|c| matches!(c, '"' | '\'' | '-' | '0'..='9')) {
            self.fail(Fault::Malformed(end, CLOSED_EARLY));
        }
        let is_citation = is_footnote(&value.json) && !stands_apart && self.found.first.is_none();
        if fits
            && !is_citation
            && *self.found.first.get_or_insert_with(|| value.json.clone()) != value.json
        {
            self.fail(Fault::Other(
                "the reply holds more than one answer; give exactly one".into(),
            ));
        }
        if stands_apart {
            let slot = if fits { &mut self.found.answer } else { &mut self.found.mismatch };
            slot.get_or_insert(value);
        }
    }

    /// The verdict on a whole reply that [`next`](Self::next) has read to its end.
    pub(super) fn finish(self, text: &str, expected: &Expected) -> Result<Answer, Fault> {
        let Found { content, answer, first, mismatch, scalar, mut fault, phrase_fault, .. } =
            self.found;
        let content = content.unwrap_or_default();
        let is_thinking = matches!(self.state, State::Thinking(_));
        if let State::Phrase(unclosed) = self.state {
            fault.get_or_insert(unclosed);
        }
        let scalar = scalar.filter(|scalar| scalar.span == content);
        let found = match (bare_label(text, content.clone(), expected), fault) {
            (Some(label), _) => Some(label),
            (_, Some(fault)) => return Err(fault),
            _ => answer.or(scalar).or(mismatch.filter(|_| first.is_none())),
        };
        let Some(mut answer) = found else {
            let wanted = match expected.labels.is_empty() {
                true => format!("{} in JSON", expected.kinds),
                false => listed(expected.labels.iter().map(String::as_str)),
            };
            return Err(phrase_fault.unwrap_or_else(|| {
                Fault::Other(match &text[content] {
                    _ if is_thinking => "the thinking never ends, so there is no answer".into(),
                    _ if first.is_some() => "the JSON is inside a sentence; give it alone".into(),
                    "" => format!("expected {wanted}, got nothing"),
                    prose => format!("expected {wanted}, got plain text: {}", excerpt(prose)),
                })
            }));
        };
        if self.has_thinking {
            answer.repairs.insert(0, RepairKind::Thinking);
        }
        // If nothing else was removed, it was white space that JSON does not allow.
        if answer.span != content || answer.repairs.is_empty() {
            answer.repairs.push(RepairKind::Prose);
        }
        Ok(answer)
    }
}

/// The content as a JSON string, if it is just a label, perhaps in bold or with a full stop.
fn bare_label(text: &str, content: Range<usize>, expected: &Expected) -> Option<Answer> {
    let whole = &text[content.clone()];
    let labels = expected.labels.iter().map(|label| (label, label.as_str()));
    let label = [whole, whole.trim_end_matches('.').trim_matches(['*', '`']).trim_end_matches('.')]
        .into_iter()
        .find(|written| !written.is_empty() && find_label(written, labels.clone()).is_some())?;
    let json = serde_json::Value::from(label).to_string();
    Some(Answer { json, span: content, repairs: vec![RepairKind::BareLabel] })
}
