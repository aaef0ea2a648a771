//! Follows a shape through the tokens of an answer that is still arriving, and turns them into steps.

use std::mem;

use super::Change;
use super::position::{Frame, Members, Pause, Place, Purpose, State, Trimmer};
use super::step::{Action, Step};
use crate::answer::{TokenKind, Tokenizer};
use crate::issue::excerpt;
use crate::read::string::escape;
use crate::read::{decoded, read_json};
use crate::shape::{Enum, Field, Kinds, Layout, Len, Rules, Shape, WRAPPER};
use crate::{Issues, Limits, Path, Segment};

/// Takes a step to the partial value.
type Sink<'p> = &'p mut dyn FnMut(&mut Step<'_>);

pub(super) struct Walk {
    root: Place,
    wrapped: bool,
    limits: Limits,
    /// The index of the next token. It goes back when an object's tag comes late.
    at: usize,
    state: State,
    frames: Vec<Frame>,
    route: Vec<usize>,
    grew: bool,
    pause: Option<Pause>,
}

impl Walk {
    pub fn new(shape: &'static Shape, wrapped: bool, limits: Limits) -> Self {
        let (root, state) = (Place::of(shape, &Rules::NONE), State::Start);
        let (at, frames, route, grew, pause) = Default::default();
        Self { root, wrapped, limits, at, state, frames, route, grew, pause }
    }

    pub fn restarted(&self) -> Self {
        Self::new(self.root.shape, self.wrapped, self.limits)
    }

    /// Walks the tokens that are new, and says whether it paused at a change that must be reported.
    #[inline]
    pub fn catch_up(&mut self, value: &Tokenizer, sink: Sink<'_>) -> bool {
        while self.pause.is_none() && self.at < value.tokens.len() && self.proceed(value, sink) {}
        self.pause.is_some()
    }

    #[inline]
    pub fn take_growth(&mut self) -> Option<Change> {
        mem::take(&mut self.grew).then_some(Change::Grew)
    }

    /// The change that the walk paused at. Growth that came before a doom is reported first.
    pub fn resume(&mut self, value: &Tokenizer) -> Option<Change> {
        let growth = self.take_growth();
        match self.pause.take_if(|pause| growth.is_none() || matches!(pause, Pause::Item)) {
            Some(Pause::Item) => Some(Change::Item(self.path(self.frames.len(), value))),
            Some(Pause::Doomed(mut issues, frames)) => {
                let path = self.path(frames, value);
                issues.list.iter_mut().for_each(|issue| issue.path.prepend(path.segments()));
                let much_remains = self.frames.iter().map(Frame::remaining).sum::<usize>() >= 2;
                Some(Change::Doomed { issues, much_remains })
            }
            None => growth,
        }
    }

    /// Does one thing, or says that the walk is over.
    fn proceed(&mut self, value: &Tokenizer, sink: Sink<'_>) -> bool {
        let token = &value.tokens[self.at];
        let (kind, text) = (token.kind, &value.json[token.json.clone()]);
        match &mut self.state {
            State::Start if self.wrapped && text == "{" => {
                self.open(Members::Only(WRAPPER, self.root))
            }
            State::Start => self.state = State::Value(self.root),
            State::Between if kind == TokenKind::End => self.close(value, sink),
            State::Between => self.member(text, sink),
            &mut State::Value(place) => self.begin(place, text.as_bytes()[0], sink),
            State::Waiting { start, depth, purpose } => {
                self.at += 1;
                *depth += usize::from(kind == TokenKind::Begin);
                *depth -= usize::from(kind == TokenKind::End);
                if let (start, 0, purpose) = (*start, *depth, *purpose) {
                    self.whole(value, start, purpose, sink);
                }
            }
            State::Text { rules, trimmer, .. } if kind == TokenKind::Text => {
                self.at += 1;
                let mut bytes = [0; 4];
                let escaped = text.starts_with('\\').then(|| escape(text).1).flatten();
                let more = escaped.map_or(text, |escaped| escaped.encode_utf8(&mut bytes));
                let shown = if rules.trim { trimmer.pass(more) } else { more.into() };
                self.grew |= !shown.is_empty();
                self.send(Action::Text(&shown), sink);
            }
            &mut State::Text { start, rules, .. } => {
                self.at += 1;
                let string = value.text(start..self.at);
                let can_fail =
                    rules.len != Len::ANY || rules.pattern.is_some() || string.contains('\\');
                let check =
                    || read_json(string, self.limits, &|reader| reader.string(&rules).map(drop));
                match can_fail.then(check) {
                    Some(Err(issues)) => self.doom(issues, self.frames.len()),
                    _ => self.ended(value, sink),
                }
            }
            State::Over => return false,
        }
        true
    }

    /// Sends a step to the partial value, and says whether that takes more steps as it is written.
    fn send(&mut self, action: Action<'_>, sink: Sink<'_>) -> bool {
        let mut step = Step {
            route: &self.route,
            action,
            limits: self.limits,
            grows: false,
            appeared: false,
            issues: None,
        };
        sink(&mut step);
        let Step { grows, appeared, issues, .. } = step;
        self.grew |= appeared;
        if let Some(issues) = issues {
            self.doom(issues, self.frames.len());
        }
        grows
    }

    fn doom(&mut self, issues: Issues, frames: usize) {
        self.pause = Some(Pause::Doomed(issues, frames));
        self.state = State::Over;
    }

    /// The path through the latest member of each of the first `frames` frames.
    fn path(&self, frames: usize, value: &Tokenizer) -> Path {
        let segment = |frame: &Frame| match &value.tokens[frame.member_start] {
            key if key.kind == TokenKind::Key => Segment::Key(
                excerpt(&decoded(&value.json[key.json.clone()]).unwrap_or_default()).into(),
            ),
            _ => Segment::Index(frame.count.saturating_sub(1)),
        };
        Path(self.frames.iter().take(frames).map(segment).collect())
    }

    fn wait(&mut self, purpose: Purpose) {
        self.state = State::Waiting { start: self.at, depth: 0, purpose };
    }

    fn open(&mut self, kind: Members) {
        let (start, depth) = (self.at, self.route.len());
        self.frames.push(Frame { kind, start, depth, count: 0, member_start: start });
        self.at += 1;
        self.state = State::Between;
    }

    fn begin(&mut self, place: Place, byte: u8, sink: Sink<'_>) {
        let (mut shape, mut rules) = (place.shape, *place.rules);
        loop {
            match shape {
                Shape::Named(named) => (shape, rules) = (named.shape, Rules::NONE),
                Shape::Ruled(inner, own) => (shape, rules) = (inner, own.and(&rules)),
                Shape::Option(inner) if byte != b'n' => shape = inner,
                _ => break,
            }
        }
        let may_default = byte == b'n' && place.field.has_default();
        let is_tagged = |choice: &Enum| choice.variants.iter().all(|variant| !variant.untagged);
        let fits = match (shape, byte) {
            (Shape::Enum(Enum { layout: Layout::External, .. }), _) if place.beside_tag => false,
            (Shape::Enum(choice @ Enum { layout: Layout::External, .. }), b'"')
            | (Shape::Enum(choice), b'{') => is_tagged(choice),
            (Shape::String, b'"')
            | (Shape::Struct(_) | Shape::Tuple(_), b'{')
            | (Shape::List(_) | Shape::Tuple(_), b'[') => true,
            // A type can wrap itself.
            (Shape::Newtype(_), _) => {
                self.route.len() < self.limits.nesting.saturating_mul(4) && !may_default
            }
            _ => false,
        };
        match shape {
            _ if may_default && !place.shape.kinds().meets(Kinds::NULL) => self.wait(Purpose::Pass),
            // The format of a choice has its own reader, which may respell the string.
            Shape::Any if self.route.is_empty() && byte == b'"' => self.wait(Purpose::Pass),
            _ if !(fits && self.send(Action::Begin, sink)) => {
                self.wait(if place.beside_tag { Purpose::Pass } else { Purpose::Show(place) })
            }
            Shape::Newtype(field) => {
                self.route.push(0);
                self.state =
                    State::Value(Place { beside_tag: place.beside_tag, ..Place::of_field(field) });
            }
            Shape::Struct(object) => self.open(Members::Struct(shape, object.fields)),
            Shape::Tuple(fields) if byte == b'{' => self.open(Members::Struct(shape, fields)),
            Shape::Tuple(fields) => self.open(Members::Tuple(fields)),
            Shape::List(item) => {
                self.open(Members::List(Place::of(item, rules.items()), rules.len))
            }
            Shape::Enum(choice) if byte == b'{' => self.open(Members::Undecided(choice)),
            Shape::Enum(choice) => self.wait(Purpose::UnitVariant(choice)),
            _ => {
                self.state = State::Text { start: self.at, rules, trimmer: Trimmer::default() };
                self.at += 1;
            }
        }
    }

    /// Starts the next member of the innermost frame, which begins with `token`.
    fn member(&mut self, token: &str, sink: Sink<'_>) {
        let Some(frame) = self.frames.last_mut() else { return self.state = State::Over };
        let index = frame.count;
        (frame.member_start, frame.count) = (self.at, index + 1);
        match frame.kind {
            Members::List(_, len) if index == len.max => {
                self.doom(len.complaint("more", ["item", "items"]).into(), self.frames.len() - 1);
            }
            Members::List(item, _) => self.enter(0, item),
            Members::Tuple(fields) => self.enter_field(fields, index),
            object => {
                self.at += 1;
                self.key(object, &decoded(token).unwrap_or_default(), index == 0, sink);
            }
        }
    }

    fn key(&mut self, object: Members, key: &str, is_first: bool, sink: Sink<'_>) {
        match object {
            Members::Struct(_, fields)
                if let Some(index) = fields.iter().position(|field| field.has_key(key)) =>
            {
                self.enter_field(fields, index);
            }
            Members::Only(wanted, place) if wanted == key => self.state = State::Value(place),
            Members::Undecided(choice) => match choice.layout {
                Layout::Internal(tag) | Layout::Adjacent(tag, _) if tag == key => {
                    self.wait(Purpose::Tag(choice))
                }
                Layout::External
                    if is_first && let Some(content) = self.show_variant(choice, key, sink) =>
                {
                    self.state = State::Value(content);
                }
                _ => self.wait(Purpose::Pass),
            },
            _ => self.wait(Purpose::Pass),
        }
    }

    fn enter_field(&mut self, fields: &'static [Field], index: usize) {
        match fields.get(index) {
            Some(field) => self.enter(index, Place::of_field(field)),
            None => self.wait(Purpose::Pass),
        }
    }

    fn enter(&mut self, index: usize, place: Place) {
        self.route.push(index);
        self.state = State::Value(place);
    }

    fn whole(&mut self, value: &Tokenizer, start: usize, purpose: Purpose, sink: Sink<'_>) {
        let json = value.text(start..self.at);
        match purpose {
            Purpose::Tag(choice) => {
                if let Some(content) =
                    decoded(json).and_then(|name| self.show_variant(choice, &name, sink))
                {
                    return self.restart_as(choice, content);
                }
            }
            Purpose::UnitVariant(choice) => {
                _ = decoded(json).map(|name| self.show_variant(choice, &name, sink))
            }
            // A list reads its own items.
            Purpose::Show(_)
                if self.frames.last().is_some_and(|frame| {
                    matches!(frame.kind, Members::List(..)) && frame.member_start == start
                }) => {}
            Purpose::Show(Place { rules, field, .. }) => {
                _ = self.send(Action::Whole { json, rules, field }, sink)
            }
            Purpose::Pass => {}
        }
        if !matches!(self.state, State::Over) {
            self.ended(value, sink);
        }
    }

    /// Shows the variant with this tag, and returns the place of its content.
    fn show_variant(&mut self, choice: &Enum, tag: &str, sink: Sink<'_>) -> Option<Place> {
        let index = choice.variant_named(tag)?.0;
        self.send(Action::Variant(index), sink);
        Some(Place::of(choice.variants[index].content?, &Rules::NONE))
    }

    /// Goes over the enum's object again, now that the tag has said what its other keys mean.
    fn restart_as(&mut self, choice: &Enum, content: Place) {
        let Some(frame) = self.frames.pop() else { return };
        self.at = frame.start;
        match choice.layout {
            Layout::Adjacent(_, key) => self.open(Members::Only(key, content)),
            _ => self.state = State::Value(Place { beside_tag: true, ..content }),
        }
    }

    fn close(&mut self, value: &Tokenizer, sink: Sink<'_>) {
        self.at += 1;
        let Some(frame) = self.frames.pop() else { return self.state = State::Over };
        match frame.kind {
            Members::List(_, len) if !len.contains(frame.count) => {
                let complaint = len.complaint(frame.count, ["item", "items"]);
                return self.doom(complaint.into(), self.frames.len());
            }
            Members::Struct(object, fields) => {
                // What a flattened map takes depends on its siblings and tags, which only the reader knows.
                let is_shown = |field: &Field| field.flatten && !(field.shape)().is_open();
                let json = value.text(frame.start..self.at);
                for index in (0..fields.len()).filter(|&index| is_shown(&fields[index])) {
                    self.route.push(index);
                    self.send(Action::Flattened { json, object, index }, sink);
                    self.route.pop();
                }
            }
            _ => {}
        }
        self.ended(value, sink);
    }

    /// The current member of the innermost frame is complete.
    fn ended(&mut self, value: &Tokenizer, sink: Sink<'_>) {
        let Some(&Frame { kind, depth, member_start, .. }) = self.frames.last() else {
            return self.state = State::Over;
        };
        self.route.truncate(depth);
        self.state = State::Between;
        if let Members::List(Place { rules, .. }, _) = kind {
            self.send(Action::Item { json: value.text(member_start..self.at), rules }, sink);
            if !matches!(self.state, State::Over) {
                self.pause = Some(Pause::Item);
            }
        }
    }
}
