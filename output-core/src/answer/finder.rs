//! Goes through a reply's thinking, fences and prose, and weighs each value that it meets.

use std::mem;

use super::found::Found;
use super::layout::{FENCE, Lead, Standing, ends_line, is_blank, is_footnote};
use super::tokenizer::Tokenizer;
use super::{Answer, Expected, Fault};
use crate::RepairKind;
use crate::shape::Kinds;
use crate::thinking::markers::{Marker, Markers};

const CLOSED_EARLY: &str = "the value has ended already";

/// What a stream needs to know of the value that is likeliest to be the answer.
pub(crate) enum Event {
    /// Any earlier tokens were not the answer's.
    Restart,
    /// It has more tokens.
    Tokens,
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

#[derive(Default)]
pub(crate) struct Finder {
    kinds: Kinds,
    nesting: usize,
    /// The text is the whole reply, and not a stream that may go on.
    is_whole: bool,
    at: usize,
    state: State,
    lead: Lead,
    in_fence: bool,
    /// A letter at this offset is part of the fence's language, as in `json`, and is not prose.
    language_at: Option<usize>,
    has_thinking: bool,
    /// The latest value, and where it starts.
    value: Tokenizer,
    start: usize,
    found: Found,
}

impl Finder {
    pub fn new(kinds: Kinds, nesting: usize, is_whole: bool) -> Self {
        Self { kinds, nesting, is_whole, ..Self::default() }
    }

    /// The latest value. It has tokens only while a stream follows it.
    pub fn value(&self) -> &Tokenizer {
        &self.value
    }

    /// Whether no value but the one being followed can be the answer.
    pub fn is_certain(&self) -> bool {
        self.found.is_certain
    }

    /// Reads on to the next event, or to the end of `text`.
    #[inline]
    pub fn next(&mut self, text: &str) -> Option<Event> {
        loop {
            let event = match self.state {
                State::Value { is_followed } if self.value.is_done() => {
                    self.weigh(text, is_followed);
                    None
                }
                State::Value { is_followed } => {
                    let known = self.value.tokens.len();
                    let read = self.value.read(text, self.is_whole);
                    self.note_certainty(is_followed);
                    let event = (self.value.tokens.len() > known).then_some(Event::Tokens);
                    match read {
                        Ok(()) if !self.value.is_done() => return event,
                        Ok(()) => {}
                        Err(fault) => self.give_up_value(text, fault),
                    }
                    event
                }
                _ => {
                    let next = text[self.at..].chars().next()?;
                    match Marker::starting(&text[self.at..], self.is_whole) {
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

    /// A reply that opens with unmistakable JSON of the right kind can have no other answer.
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
                self.found.fail(Fault::Other(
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
                return self.begin_value(text);
            }
            _ => {
                // What looks like prose is the rest of an answer that closed too early.
                if "}]".contains(next) {
                    self.found.is_broken = true;
                    self.found.fail(Fault::Malformed(self.at, CLOSED_EARLY));
                }
                self.lead = self.lead.after(&text[..end]);
                self.pass_content(end);
            }
        }
        self.at = end;
        None
    }

    fn begin_value(&mut self, text: &str) -> Option<Event> {
        let is_followed =
            self.fits(&text[self.at..]) && self.lead != Lead::Words && !self.found.is_settled;
        self.value = Tokenizer::new(self.at, self.nesting, is_followed && !self.is_whole);
        (self.start, self.state) = (self.at, State::Value { is_followed });
        if self.is_whole && self.found.first.is_none() {
            self.value.take_if_strict_and_last(text);
            self.note_certainty(is_followed);
        }
        is_followed.then_some(Event::Restart)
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

    fn give_up_value(&mut self, text: &str, fault: Fault) {
        self.state = State::Prose;
        if !text[self.start..].starts_with(['{', '[']) {
            // A quote that opens no string is prose, and what follows it is read again.
            if text[self.start..].starts_with('"') && self.kinds.meets(Kinds::STRING) {
                self.found.phrase_fault.get_or_insert(fault);
            }
            self.lead = Lead::Words;
            return self.pass_content(self.start + 1);
        }
        self.pass_content(if matches!(fault, Fault::CutOff) { text.len() } else { self.value.at });
        match fault {
            Fault::Malformed(..) if !self.value.is_structured => self.state = State::Phrase(fault),
            _ => {
                self.found.is_broken = true;
                self.found.fail(fault);
            }
        }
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
            self.found.fail(fault);
        } else if stands_apart && self.fits(phrase) {
            self.found.phrase_fault.get_or_insert(fault);
        }
        self.lead = self.lead.after_brackets();
    }

    /// Judges the value that has just ended by the text around it. A stream may not have the text after
    /// it yet, which does no harm, as only a whole reply is asked for its answer.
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
        let standing = lead.standing(before, &text[self.start..end], &json, after);
        let value = Answer { json, span: self.start..end, repairs };
        if is_scalar && standing != Standing::Apart {
            return self.found.scalar = before.is_empty().then_some(value);
        }
        let more = after.trim_start().strip_prefix(',').map(str::trim_start).unwrap_or_default();
        if more.starts_with(|c| matches!(c, '"' | '\'' | '-' | '0'..='9')) {
            self.found.fail(Fault::Malformed(end, CLOSED_EARLY));
        }
        let is_citation =
            standing == Standing::InProse && is_footnote(&value.json) && self.found.first.is_none();
        if fits && !is_citation {
            self.found.claim(&value.json);
        }
        if standing == Standing::Apart {
            let slot = if fits { &mut self.found.answer } else { &mut self.found.mismatch };
            slot.get_or_insert(value);
        }
    }

    /// The answer of a whole reply that [`next`](Self::next) has read to its end.
    pub(super) fn finish(mut self, text: &str, expected: &Expected) -> Result<Answer, Fault> {
        let ends_in_thinking = matches!(self.state, State::Thinking(_));
        if let State::Phrase(unclosed) = self.state {
            self.found.fail(unclosed);
        }
        let mut answer = self.found.verdict(text, expected, ends_in_thinking)?;
        if self.has_thinking {
            answer.repairs.insert(0, RepairKind::Thinking);
        } else if answer.repairs.is_empty() {
            // All that was removed is white space that JSON does not allow.
            answer.repairs.push(RepairKind::Prose);
        }
        Ok(answer)
    }
}
