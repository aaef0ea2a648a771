//! Traces each string, number and date of a reply to its place in the input.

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
    /// How many of the values that the type can't do without the input has, and how many it lacks.
    required: [usize; 2],
    /// The paths of the items that were dropped, as the reply has them and in order.
    dropped_items: Vec<Path>,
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
        if self.has_wrapper(document) {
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
            let said = self.said_at(&document, issue.path());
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

    /// The JSON at `path`, unless it is missing, inferred, or not in the form that was asked for.
    fn said_at<'d>(&'d self, document: &'d Document, path: &Path) -> Option<&'d str> {
        let mut spot = self.root(document);
        for step in path.segments() {
            let inner = spot.enter(step).or_else(|| {
                spot.members().next_back().filter(|_| !spot.declares(step))?.enter(step)
            });
            spot = inner.filter(|_| !spot.infers(step))?;
        }
        let is_formed =
            |text: String| matches!(wanted(&spot, &text), Wanted::Text(_)) != is_dated(&spot);
        let has_form =
            spot.own_forms().next().is_some() && spot.value.string().is_none_or(is_formed);
        (has_form && spot.value.kind() != Kinds::NULL).then(|| spot.value.json())
    }
}

impl Traced {
    /// Whether the input has none of the values that the type can't do without.
    pub fn has_nothing(&self) -> bool {
        self.required[0] == 0 && self.required[1] > 0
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
    /// Writes a value, which is to be at `path`. One that `is_optional` is written as null if nothing
    /// in it stands in the input, and false is returned.
    fn member(
        &mut self,
        spot: &Spot<'_>,
        path: &Path,
        is_optional: bool,
        is_required: bool,
    ) -> bool {
        let Traced { json, repairs, spans, issues, dropped_items, .. } = &self.traced;
        let before = (json.len(), repairs.len(), spans.len(), issues.len(), dropped_items.len());
        self.value(spot, path, is_required && !is_optional);
        let traced = &mut self.traced;
        let is_dropped =
            is_optional && traced.spans.len() == before.2 && traced.issues.len() > before.3;
        if is_dropped {
            traced.json.replace_range(before.0.., "null");
            traced.repairs.truncate(before.1);
            traced.repairs.push(Repair { path: spot.path.clone(), kind: RepairKind::NotInInput });
            traced.issues.list.truncate(before.3);
            traced.dropped_items.truncate(before.4);
        }
        !is_dropped
    }

    fn value(&mut self, spot: &Spot<'_>, path: &Path, is_required: bool) {
        match spot.value.kind() {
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
        let (mut count, mut item_end) = (0, 0);
        let item_start =
            matches!(path.segments().last(), Some(Segment::Index(_))).then_some(self.near);
        self.traced.json.push(if is_list { '[' } else { '{' });
        for value in spot.value.members() {
            let (start, spans, step) =
                (self.traced.json.len(), self.traced.spans.len(), value.step());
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
            self.near = match is_sequence {
                true => self.item_start(&member, item_end),
                false => item_start.unwrap_or(self.near),
            };
            let is_optional = is_sequence || member.takes_null() || spot.may_lack(step);
            if self.member(&member, &inner, is_optional, is_required) || !is_sequence {
                count += 1;
            } else {
                self.traced.json.truncate(start);
                self.traced.dropped_items.push(member.path);
            }
            item_end = anchor(self.traced.spans[spans..].iter().map(|(_, span)| span))
                .map_or(item_end, |it| it.end);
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
                self.traced.required[0] += usize::from(is_required);
                return self.traced.spans.push((path.clone(), span));
            }
            Found::Ambiguous(span) => {
                self.traced.required[0] += usize::from(is_required);
                Issue::new(format!(
                    "{:?} in the text could be read two ways",
                    excerpt(&self.text[span])
                ))
                .fatal()
            }
            Found::Absent => {
                self.traced.required[1] += usize::from(is_required);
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

fn is_dated(spot: &Spot<'_>) -> bool {
    forms(spot).next().is_some()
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
        Some(written::TIME | written::TIME_WITH_OFFSET) if has(2, b':') && has(5, b':') => {
            Wanted::Time(text)
        }
        Some(written::DATE_TIME | written::INSTANT) if has(4, b'-') && has(10, b'T') => {
            Wanted::DateTime(text)
        }
        _ => Wanted::Text(text),
    }
}
