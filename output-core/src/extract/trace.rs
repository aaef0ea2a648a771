//! Traces each string, number and date of a reply to its place in the input.

use std::collections::HashSet;
use std::ops::Range;

use super::places::is_inferred;
use crate::ground::{Found, Source, Wanted};
use crate::issue::excerpt;
use crate::redo::{Blueprint, Document, Spot};
use crate::schema::Rule;
use crate::shape::{Kinds, written};
use crate::{Issue, Issues, Path, Repair, RepairKind, Segment};

/// How the issue for a required value that the input lacks ends.
pub const NOT_IN_TEXT: &str = "does not stand in the text";
/// How far before an item's longest string its other values may begin.
const LINE: usize = 200;

/// A reply, without the optional values that the input lacks.
#[derive(Default)]
pub struct Traced {
    /// Its JSON.
    pub json: String,
    /// One for each value that was dropped.
    pub repairs: Vec<Repair>,
    /// The bytes of the input at which each value stands, by its path in `json` without any wrapper.
    pub spans: Vec<(Path, Range<usize>)>,
    /// One for each required value that the input lacks, by its path in the reply.
    pub issues: Issues,
    /// Whether the input has one of the values that the type can't do without, and whether it lacks one.
    has_required: bool,
    lacks_required: bool,
    is_wrapped: bool,
    /// The paths of the items that were dropped, as the reply has them and in order.
    dropped_items: Vec<Path>,
}

/// How far a [`Traced`] had come.
#[derive(Clone, Copy)]
struct Mark {
    json: usize,
    repairs: usize,
    spans: usize,
    issues: usize,
    dropped_items: usize,
}

struct Tracer<'a> {
    source: &'a Source,
    text: &'a str,
    traced: Traced,
    /// Where the value before ended. A value that stands twice is looked for after it.
    near: usize,
}

impl Blueprint {
    /// Traces a reply to `text`, of which `source` was made.
    pub fn trace(&self, document: &Document, text: &str, source: &Source) -> Traced {
        let (mut tracer, root) =
            (Tracer { source, text, traced: Traced::default(), near: 0 }, self.root(document));
        if is_inferred(&self.tree().root) {
            return Traced { json: document.text().into(), ..tracer.traced };
        }
        tracer.member(&root, &Path::default(), root.takes_null(), true);
        tracer.traced.is_wrapped = self.has_wrapper(document);
        if tracer.traced.is_wrapped {
            tracer.traced.spans.iter_mut().for_each(|(path, _)| path.0 = path.0.split_off(1));
        }
        if tracer.traced.repairs.is_empty() {
            tracer.traced.json = document.text().into();
        }
        tracer.traced
    }

    /// Makes each issue fatal that is with what the input says, and not with how the model wrote it.
    /// Each then quotes its value, and has the path that the reply had before it was traced.
    pub fn without_bargaining(&self, traced: &Traced, issues: Issues) -> Issues {
        let Some(document) = self.find(&traced.json) else { return issues };
        let judged = |mut issue: Issue| {
            let is_form = issue.message.contains(written::LEAD);
            let said = self.said_at(&document, issue.path()).filter(|_| !is_form);
            issue.path = traced.as_written(issue.path);
            let Some(json) = said else { return issue };
            let (shown, is_scalar) = (excerpt(json), !json.starts_with(['{', '[']));
            if is_scalar && !issue.message.contains(shown.trim_matches(['"', '…'])) {
                issue.message = format!("{}; the text says {shown}", issue.message);
            }
            issue.fatal()
        };
        Issues { list: issues.list.into_iter().map(judged).collect(), ..issues }
    }

    /// The issues of a reply that ended on a string that is none of its options. They are fatal.
    pub fn misfits(&self, json: &str) -> Issues {
        let Some(document) = self.so_far(json.into()) else { return Issues::new() };
        let last =
            self.root(&document).walk(|_| true).last().filter(|spot| spot.value.is_finished());
        let misfit = last.filter(|spot| {
            spot.value.kind() == Kinds::STRING && spot.is_label() && !spot.is_listed()
        });
        let issue = |spot: Spot<'_>| {
            let options = Vec::from_iter(
                spot.forms
                    .iter()
                    .flat_map(|it| it.choices.iter().flatten())
                    .map(|it| it.to_string()),
            );
            let (got, options) = (excerpt(spot.value.json()), excerpt(&options.join(", ")));
            Issue::new(format!("the model reads {got}, which is not one of {options}"))
                .at(spot.path)
                .fatal()
        };
        misfit.map(issue).into_iter().collect()
    }

    /// The JSON at `path`, unless it is missing, inferred, or not of the kind that was asked for.
    fn said_at<'d>(&'d self, document: &'d Document, path: &Path) -> Option<&'d str> {
        let mut spot = self.root(document);
        for step in path.segments() {
            let inner = spot.enter(step).or_else(|| {
                spot.members().next_back().filter(|_| !spot.declares(step))?.enter(step)
            });
            spot = inner.filter(|_| !spot.infers(step))?;
        }
        let has_form = spot.own_forms().next().is_some() && !spot.is_inferred();
        (has_form && spot.value.kind() != Kinds::NULL).then(|| spot.value.json())
    }
}

impl Traced {
    /// Whether the input has none of the values that the type can't do without.
    pub fn has_nothing(&self) -> bool {
        self.lacks_required && !self.has_required
    }

    /// The spans, but for those of values that the reader's `repairs` replaced with their `catch`.
    pub fn into_spans(mut self, repairs: &[Repair]) -> Vec<(Path, Range<usize>)> {
        let caught = repairs.iter().filter(|repair| repair.kind == RepairKind::Caught);
        let caught = HashSet::<_>::from_iter(
            caught.filter_map(|it| it.path.0.get(self.is_wrapped.into()..)),
        );
        self.spans
            .retain(|(path, _)| !(0..=path.0.len()).any(|len| caught.contains(&path.0[..len])));
        self.spans
    }

    fn mark(&self) -> Mark {
        Mark {
            json: self.json.len(),
            repairs: self.repairs.len(),
            spans: self.spans.len(),
            issues: self.issues.len(),
            dropped_items: self.dropped_items.len(),
        }
    }

    /// Takes back all since `mark`, which was of the value at `path`.
    fn drop_since(&mut self, mark: Mark, path: &Path) {
        self.json.truncate(mark.json);
        self.repairs.truncate(mark.repairs);
        self.spans.truncate(mark.spans);
        self.issues.list.truncate(mark.issues);
        self.dropped_items.truncate(mark.dropped_items);
        self.repairs.push(Repair { path: path.clone(), kind: RepairKind::NotInInput });
    }

    fn as_written(&self, mut path: Path) -> Path {
        for dropped in &self.dropped_items {
            if let [list @ .., Segment::Index(gone)] = dropped.segments()
                && path.0.starts_with(list)
                && let Some(Segment::Index(index)) = path.0.get_mut(list.len())
            {
                *index += usize::from(*gone <= *index);
            }
        }
        path
    }
}

impl Tracer<'_> {
    /// Writes a value, which is to be at `path`. One that `is_optional` is null if nothing in it stands in the input.
    fn member(&mut self, spot: &Spot<'_>, path: &Path, is_optional: bool, is_required: bool) {
        let mark = self.traced.mark();
        self.value(spot, path, is_required && !is_optional);
        let traced = &mut self.traced;
        if is_optional && traced.spans.len() == mark.spans && traced.issues.len() > mark.issues {
            traced.drop_since(mark, &spot.path);
            traced.json += "null";
        }
    }

    /// Whether the item since `mark` is invented, or is an earlier one again. One that could be read two ways is neither.
    fn is_spurious(
        &self,
        mark: Mark,
        json: &str,
        earlier: &mut HashSet<(Range<usize>, String)>,
    ) -> bool {
        let (traced, issues) = (&self.traced, &self.traced.issues.list[mark.issues..]);
        match anchor(traced.spans[mark.spans..].iter().map(|(_, span)| span)) {
            _ if issues.iter().any(Issue::is_fatal) => false,
            Some(place) => !earlier.insert((place.clone(), json.into())),
            None => !issues.is_empty() || traced.repairs.len() > mark.repairs,
        }
    }

    fn value(&mut self, spot: &Spot<'_>, path: &Path, is_required: bool) {
        match spot.value.kind() {
            _ if spot.is_inferred() => {}
            Kinds::OBJECT | Kinds::LIST => return self.members(spot, path, is_required),
            Kinds::STRING | Kinds::NUMBER if !spot.is_label() && !spot.is_listed() => {
                self.scalar(spot, path, is_required)
            }
            _ => {}
        }
        self.traced.json += spot.value.json();
    }

    fn members(&mut self, spot: &Spot<'_>, path: &Path, is_required: bool) {
        let (is_list, is_sequence) = (spot.value.kind() == Kinds::LIST, spot.is_sequence());
        let (mut count, mut item_end, mut items) = (0, 0, HashSet::new());
        let item_start =
            matches!(path.segments().last(), Some(Segment::Index(_))).then_some(self.near);
        self.traced.json.push(if is_list { '[' } else { '{' });
        for value in spot.value.members() {
            let (mark, step) = (self.traced.mark(), value.step());
            self.traced.json += if count > 0 { "," } else { "" };
            let inner = path.join(&if is_list { Segment::Index(count) } else { step.clone() });
            if let Segment::Key(key) = step {
                self.traced.json.extend([&crate::read::quote(key), ":"]);
                self.key(spot, key);
            }
            // The reader takes forms that the schema lacks. All that is in those must stand in the input.
            let member = spot
                .member(value)
                .or_else(|| spot.own_forms().next().is_none().then(|| spot.outside(value)));
            let Some(member) = member.filter(|_| !spot.infers(step)) else {
                self.traced.json += value.json();
                count += 1;
                continue;
            };
            if !is_sequence {
                self.near = item_start.unwrap_or(self.near);
                self.member(
                    &member,
                    &inner,
                    member.takes_null() || spot.may_lack(step),
                    is_required,
                );
                count += 1;
                continue;
            }
            self.near = self.item_start(&member, item_end);
            self.value(&member, &inner, false);
            if self.is_spurious(mark, value.json(), &mut items) {
                self.traced.drop_since(mark, &member.path);
                self.traced.dropped_items.push(member.path);
            } else {
                count += 1;
                let spans = self.traced.spans[mark.spans..].iter().map(|(_, span)| span);
                item_end = anchor(spans).map_or(item_end, |it| it.end);
            }
        }
        self.traced.json.push(if is_list { ']' } else { '}' });
    }

    /// A map's keys are data too.
    fn key(&mut self, map: &Spot<'_>, key: &str) {
        let is_data = !map.declares(&Segment::Key(key.into())) && map.has_free_keys();
        if is_data && matches!(self.source.find(Wanted::Text(key), self.near), Found::Absent) {
            let message = format!("the key {:?} {NOT_IN_TEXT}", excerpt(key));
            self.traced.issues.push(Issue::new(message).at(map.path.clone()));
        }
    }

    /// An item's values are looked for from the line of its longest string, since a small number is everywhere.
    fn item_start(&self, item: &Spot<'_>, after: usize) -> usize {
        let texts = item.members().filter(|it| it.is_free_text() && !item.infers(it.value.step()));
        let longest = texts.filter_map(|it| it.value.string()).max_by_key(String::len);
        match longest.map(|text| self.source.find(Wanted::Text(&text), after)) {
            Some(Found::At(span)) => {
                let from =
                    span.start.saturating_sub(LINE).max(if span.start < after { 0 } else { after });
                let before = &self.text.as_bytes()[from..span.start];
                from + before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
            }
            _ => after,
        }
    }

    fn scalar(&mut self, spot: &Spot<'_>, path: &Path, is_required: bool) {
        let text = spot.value.string().unwrap_or_else(|| spot.value.json().into());
        let shown = || excerpt(spot.value.json());
        let issue = match self.source.find(wanted(spot, &text), self.near) {
            Found::At(span) => {
                self.near = span.end;
                self.traced.has_required |= is_required;
                return self.traced.spans.push((path.clone(), span));
            }
            Found::Ambiguous(span) => {
                self.traced.has_required |= is_required;
                Issue::new(format!(
                    "{:?} in the text could be read two ways",
                    excerpt(&self.text[span])
                ))
                .fatal()
            }
            Found::Absent => {
                self.traced.lacks_required |= is_required;
                Issue::new(format!("{} {NOT_IN_TEXT}", shown()))
            }
        };
        self.traced.issues.push(issue.at(spot.path.clone()));
    }
}

/// The longest of an item's spans, which best tells it from other items.
pub(super) fn anchor<'s>(
    spans: impl Iterator<Item = &'s Range<usize>>,
) -> Option<&'s Range<usize>> {
    spans.reduce(|best, span| if span.len() > best.len() { span } else { best })
}

fn forms<'s>(spot: &'s Spot<'_>) -> impl Iterator<Item = &'static str> + 's {
    spot.own_forms().flat_map(|form| &form.rules).filter_map(|rule| match rule {
        Rule::Format(rule) | Rule::Pattern(rule) => {
            written::form(rule).filter(|it| *it != written::DURATION)
        }
        _ => None,
    })
}

/// A date or a number that was copied as the text has it is looked for as text. The reader corrects its form.
fn wanted<'t>(spot: &Spot<'_>, text: &'t str) -> Wanted<'t> {
    let has = |at: usize, sign: u8| {
        text.as_bytes().get(at) == Some(&sign) && text.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_number = || {
        spot.forms.iter().all(|form| !form.of.kinds().meets(Kinds::STRING))
            && text.parse::<f64>().is_ok()
    };
    match forms(spot).next() {
        _ if spot.value.kind() == Kinds::NUMBER || is_number() => Wanted::Number(text),
        Some(written::DATE) if has(4, b'-') && text.len() == 10 => Wanted::Date(text),
        Some(written::TIME | written::TIME_WITH_OFFSET) if has(2, b':') => Wanted::Time(text),
        Some(written::DATE_TIME | written::INSTANT) if has(4, b'-') && has(10, b'T') => {
            Wanted::DateTime(text)
        }
        _ => Wanted::Text(text),
    }
}
