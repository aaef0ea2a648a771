//! Follows a shape through the tokens of an answer that is still arriving, and turns them into steps.

use std::mem;

use super::Change;
use super::position::{Frame, Members, Place, Purpose, State, Trimmer};
use super::step::{Action, Step};
use crate::answer::{Token, TokenKind};
use crate::issue::excerpt;
use crate::read::string::escape;
use crate::read::{decoded, read_json};
use crate::shape::{Enum, Kinds, Layout, Len, Rules, Shape, WRAPPER};
use crate::{Issues, Limits, Path, Segment};

/// Takes a step to the partial value.
type Sink<'p> = &'p mut dyn FnMut(&mut Step<'_>);

pub(super) struct Walk {
    root: Place,
    wrapped: bool,
    limits: Limits,
    /// All are kept, since an object whose tag comes late is walked again.
    tokens: Vec<Token>,
    /// The index of the next token.
    at: usize,
    state: State,
    frames: Vec<Frame>,
    route: Vec<usize>,
    /// No other value can be the reply's answer, so an issue in this one dooms it.
    is_certain: bool,
    grew: bool,
    found: Option<Change>,
}

impl Walk {
    pub fn new(shape: &'static Shape, wrapped: bool, limits: Limits) -> Self {
        let (root, state) = (Place::of(shape, Rules::NONE), State::Start);
        let (tokens, at, frames, route, is_certain, grew, found) = Default::default();
        Self { root, wrapped, limits, tokens, at, state, frames, route, is_certain, grew, found }
    }

    pub fn restarted(&self) -> Self {
        Self::new(self.root.shape, self.wrapped, self.limits)
    }

    pub fn push(&mut self, token: Token, is_certain: bool) {
        self.tokens.extend((!matches!(self.state, State::Over)).then_some(token));
        self.is_certain = is_certain;
    }

    /// Walks the tokens that are new, and says whether it stopped at a change that must be reported.
    pub fn catch_up(&mut self, json: &str, sink: Sink<'_>) -> bool {
        while self.found.is_none() && self.proceed(json, sink) {}
        self.found.is_some()
    }

    pub fn take_change(&mut self) -> Option<Change> {
        let grew = mem::take(&mut self.grew).then_some(Change::Grew);
        match self.found {
            Some(Change::Doomed { .. }) if grew.is_some() => grew,
            _ => self.found.take().or(grew),
        }
    }

    /// Does one thing, or says that it needs another token.
    fn proceed(&mut self, json: &str, sink: Sink<'_>) -> bool {
        let Some(token) = self.tokens.get(self.at) else { return false };
        let (kind, text) = (token.kind, json.get(token.json.clone()).unwrap_or_default());
        match &mut self.state {
            State::Start if self.wrapped && text == "{" => {
                self.open(Members::Only(WRAPPER, self.root))
            }
            State::Start => self.state = State::Value(Some(self.root)),
            State::Between if kind == TokenKind::End => self.close(json, sink),
            State::Between => self.member(text, sink),
            &mut State::Value(Some(place)) => self.begin(place, text.as_bytes()[0], sink),
            State::Value(None) => self.wait(self.purpose_of_other_value()),
            State::Waiting { start, depth, purpose } => {
                self.at += 1;
                *depth += usize::from(kind == TokenKind::Begin);
                *depth -= usize::from(kind == TokenKind::End);
                if let (start, 0, purpose) = (*start, *depth, *purpose) {
                    self.whole(json, start, purpose, sink);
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
                let string = self.since(start, json);
                let can_fail =
                    rules.len != Len::ANY || rules.pattern.is_some() || string.contains('\\');
                let check =
                    || read_json(string, self.limits, &|reader| reader.string(&rules).map(drop));
                match can_fail.then(check) {
                    Some(Err(issues)) => self.doom(issues, self.frames.len()),
                    _ => self.ended(json, sink),
                }
            }
            State::Over => return false,
        }
        true
    }

    /// The JSON from the token at `start` to the last one that was walked.
    fn since<'j>(&self, start: usize, json: &'j str) -> &'j str {
        &json[self.tokens[start].json.start..self.tokens[self.at - 1].json.end]
    }

    /// Says whether the value grows.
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

    /// `issues` are about the current member of the first `frames` frames.
    fn doom(&mut self, mut issues: Issues, frames: usize) {
        let path = self.path(frames);
        issues.list.iter_mut().for_each(|issue| issue.path.prepend(path.segments()));
        let remaining = |frame: &Frame| match frame.kind {
            Members::List(_, rules) if frame.count > rules.len.max => 2,
            Members::List(_, rules) => (rules.len.max - frame.count).min(1) * 2,
            Members::Struct(_, fields) | Members::Tuple(fields) => {
                fields.len().saturating_sub(frame.count)
            }
            _ => 0,
        };
        let much_remains = self.frames.iter().map(remaining).sum::<usize>() >= 2;
        self.found = self.is_certain.then_some(Change::Doomed { issues, much_remains });
        self.state = State::Over;
    }

    fn path(&self, frames: usize) -> Path {
        Path(self.frames.iter().take(frames).map(|frame| frame.member.clone()).collect())
    }

    fn wait(&mut self, purpose: Purpose) {
        self.state = State::Waiting { start: self.at, depth: 0, purpose };
    }

    fn open(&mut self, kind: Members) {
        let (start, depth) = (self.at, self.route.len());
        self.frames.push(Frame {
            kind,
            start,
            depth,
            count: 0,
            member: Segment::Index(0),
            member_start: start,
        });
        self.at += 1;
        self.state = State::Between;
    }

    fn begin(&mut self, place: Place, byte: u8, sink: Sink<'_>) {
        let (mut shape, mut rules) = (place.shape, place.rules);
        loop {
            (shape, rules) = match shape {
                Shape::Named(named) => (named.shape, Rules::NONE),
                Shape::Ruled(inner, own) => (*inner, own.and(&rules)),
                Shape::Option(inner) if byte != b'n' => (*inner, rules),
                _ => break,
            };
        }
        let is_tagged = |choice: &Enum| choice.variants.iter().all(|variant| !variant.untagged);
        let fits = match (shape, byte) {
            (Shape::Enum(Enum { layout: Layout::External, .. }), _) if place.beside_tag => false,
            (Shape::Enum(choice), b'{') => is_tagged(choice),
            (Shape::Enum(choice), b'"') => {
                is_tagged(choice) && matches!(choice.layout, Layout::External)
            }
            (Shape::String, b'"')
            | (Shape::Struct(_), b'{')
            | (Shape::List(_) | Shape::Tuple(_), b'[') => true,
            (Shape::Tuple(_), b'{') => true,
            // A type can wrap itself.
            (Shape::Newtype(_), _) => {
                self.route.len() < self.limits.nesting.saturating_mul(4)
                    && !(byte == b'n' && place.field.has_default())
            }
            _ => false,
        };
        match shape {
            _ if byte == b'n'
                && place.field.has_default()
                && !place.shape.kinds().meets(Kinds::NULL) =>
            {
                self.wait(Purpose::Pass)
            }
            // The format of a choice has its own reader, which may respell the string.
            Shape::Any if self.route.is_empty() && byte == b'"' => self.wait(Purpose::Pass),
            _ if !(fits && self.send(Action::Begin, sink)) => {
                self.wait(if place.beside_tag { Purpose::Pass } else { Purpose::Show(place) })
            }
            Shape::Newtype(field) => {
                self.route.push(0);
                self.state = State::Value(Some(Place {
                    beside_tag: place.beside_tag,
                    ..Place::of_field(field)
                }));
            }
            Shape::Struct(object) => self.open(Members::Struct(shape, object.fields)),
            Shape::Tuple(fields) if byte == b'{' => self.open(Members::Struct(shape, fields)),
            Shape::Tuple(fields) => self.open(Members::Tuple(fields)),
            Shape::List(item) => self.open(Members::List(item, rules)),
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
        (frame.member, frame.member_start, frame.count) =
            (Segment::Index(frame.count), self.at, frame.count + 1);
        let index = frame.count - 1;
        match frame.kind {
            Members::List(_, rules) if index == rules.len.max => {
                let complaint = rules.len.complaint("more", ["item", "items"]);
                self.doom(complaint.into(), self.frames.len() - 1);
            }
            Members::List(item, rules) => self.enter(Some((0, Place::of(item, *rules.items())))),
            Members::Tuple(fields) => {
                self.enter(fields.get(index).map(|field| (index, Place::of_field(field))))
            }
            _ => {
                self.at += 1;
                self.key(&decoded(token).unwrap_or_default(), sink);
            }
        }
    }

    fn enter(&mut self, child: Option<(usize, Place)>) {
        self.route.extend(child.map(|(index, _)| index));
        self.state = State::Value(child.map(|(_, place)| place));
    }

    fn purpose_of_other_value(&self) -> Purpose {
        match self.frames.last() {
            Some(Frame { kind: Members::Undecided(choice), member: Segment::Key(key), .. }) if matches!(choice.layout, Layout::Internal(tag) | Layout::Adjacent(tag, _) if tag == &**key) => {
                Purpose::Tag(choice)
            }
            _ => Purpose::Pass,
        }
    }

    fn whole(&mut self, text: &str, start: usize, purpose: Purpose, sink: Sink<'_>) {
        let json = self.since(start, text);
        let name = || decoded(json);
        match purpose {
            Purpose::Tag(choice) => {
                if let Some(content) =
                    name().and_then(|name| self.show_variant(choice, &name, sink))
                {
                    return self.restart_as(choice, content);
                }
            }
            Purpose::UnitVariant(choice) => {
                _ = name().and_then(|name| self.show_variant(choice, &name, sink))
            }
            // A list reads its own items.
            Purpose::Show(_)
                if self.frames.last().is_some_and(|frame| {
                    matches!(frame.kind, Members::List(..)) && frame.member_start == start
                }) => {}
            Purpose::Show(Place { rules, field, .. }) => {
                _ = self.send(Action::Whole { json, rules: &rules, field }, sink)
            }
            Purpose::Pass => {}
        }
        if !matches!(self.state, State::Over) {
            self.ended(text, sink);
        }
    }

    fn key(&mut self, key: &str, sink: Sink<'_>) {
        let Some(frame) = self.frames.last_mut() else { return };
        frame.member = Segment::Key(excerpt(key).into());
        self.state = State::Value(match frame.kind {
            Members::Struct(_, fields) => {
                let found = fields.iter().enumerate().find(|(_, field)| field.has_key(key));
                return self.enter(found.map(|(index, field)| (index, Place::of_field(field))));
            }
            Members::Only(wanted, place) if wanted == key => Some(place),
            Members::Undecided(choice)
                if matches!(choice.layout, Layout::External) && frame.count == 1 =>
            {
                self.show_variant(choice, key, sink)
            }
            _ => None,
        });
    }

    /// Shows the variant with this tag, and returns the place of its content.
    fn show_variant(&mut self, choice: &Enum, tag: &str, sink: Sink<'_>) -> Option<Place> {
        let index = choice.variant_named(tag)?;
        self.send(Action::Variant(index), sink);
        Some(Place::of(choice.variants[index].content?, Rules::NONE))
    }

    /// Goes over the enum's object again, now that the tag has said what its other keys mean.
    fn restart_as(&mut self, choice: &Enum, content: Place) {
        let Some(frame) = self.frames.pop() else { return };
        self.at = frame.start;
        match choice.layout {
            Layout::Adjacent(_, key) => self.open(Members::Only(key, content)),
            _ => self.state = State::Value(Some(Place { beside_tag: true, ..content })),
        }
    }

    fn close(&mut self, text: &str, sink: Sink<'_>) {
        self.at += 1;
        let Some(frame) = self.frames.pop() else { return self.state = State::Over };
        match frame.kind {
            Members::List(_, rules) if !rules.len.contains(frame.count) => {
                return self.doom(
                    rules.len.complaint(frame.count, ["item", "items"]).into(),
                    self.frames.len(),
                );
            }
            Members::Struct(object, fields) => {
                // What a flattened map takes depends on its siblings and tags, which only the reader knows.
                for (index, _) in fields
                    .iter()
                    .enumerate()
                    .filter(|(_, field)| field.flatten && !(field.shape)().is_open())
                {
                    self.route.push(index);
                    self.send(
                        Action::Flattened { json: self.since(frame.start, text), object, index },
                        sink,
                    );
                    self.route.pop();
                }
            }
            _ => {}
        }
        self.ended(text, sink);
    }

    /// The current member of the innermost frame is complete.
    fn ended(&mut self, text: &str, sink: Sink<'_>) {
        let Some(&Frame { kind, depth, member_start, .. }) = self.frames.last() else {
            return self.state = State::Over;
        };
        self.route.truncate(depth);
        self.state = State::Between;
        if let Members::List(_, rules) = kind {
            self.send(
                Action::Item { json: self.since(member_start, text), rules: rules.items() },
                sink,
            );
            if !matches!(self.state, State::Over) {
                self.found = Some(Change::Item(self.path(self.frames.len())));
            }
        }
    }
}
