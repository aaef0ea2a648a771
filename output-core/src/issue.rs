use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::read::quote;
use crate::{Path, Segment};

/// Up to this many issues are all listed. More are grouped.
const LISTED_IN_FULL: usize = 50;
const GROUPS_SHOWN: usize = 20;
const EXAMPLES_PER_GROUP: usize = 2;
/// How much of a wrong value an issue repeats.
const EXCERPT_CHARS: usize = 60;

/// One thing that is wrong with a reply. The model reads it, so say what would be right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub(crate) path: Path,
    pub(crate) message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    remedy: Option<Box<Remedy>>,
}

/// What is done about an issue, in place of redoing its value freely.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Remedy {
    OneOf(Arc<[String]>),
    Fatal,
}

impl Issue {
    /// An issue with the value that is being refined.
    ///
    /// Line breaks and other control characters are escaped, so that text quoted from a reply can't
    /// add lines of its own to a correction.
    pub fn new(message: impl Into<String>) -> Self {
        let is_control = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        let mut line = String::new();
        for c in message.into().chars() {
            if is_control(c) { line.extend(c.escape_default()) } else { line.push(c) }
        }
        Self { path: Path::default(), message: line, remedy: None }
    }

    /// Points further in: `.at("guests").at(2).at("name")`, or `.at("guests[2].name")`.
    ///
    /// A field's Rust name will do. It is reported under its JSON key.
    #[must_use]
    pub fn at(mut self, inner: impl Into<Path>) -> Self {
        self.path.0.extend(inner.into().0);
        self
    }

    /// Gives the strings that would pass. The value is then redone as a choice among them.
    ///
    /// With none, or on a [`fatal`](Self::fatal) issue, it does nothing.
    #[must_use]
    pub fn one_of(self, options: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let options =
            IndexSet::<String>::from_iter(options.into_iter().map(|it| it.as_ref().into()));
        self.among(options.into_iter().collect())
    }

    pub(crate) fn among(mut self, options: Arc<[String]>) -> Self {
        if !options.is_empty() && !self.is_fatal() {
            self.remedy = Some(Remedy::OneOf(options).into());
        }
        self
    }

    /// Ends the call as `Invalid`, with no retry. It is for what a model could only put right by
    /// changing a fact, such as a total that does not add up.
    #[must_use]
    pub fn fatal(self) -> Self {
        Self { remedy: Some(Remedy::Fatal.into()), ..self }
    }

    /// The strings that would pass, if [`one_of`](Self::one_of) gave any.
    pub fn options(&self) -> &[String] {
        if let Some(Remedy::OneOf(options)) = self.remedy.as_deref() { options } else { &[] }
    }

    /// Whether it is [`fatal`](Self::fatal).
    pub fn is_fatal(&self) -> bool {
        self.remedy.as_deref() == Some(&Remedy::Fatal)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)?;
        match self.options() {
            [] => Ok(()),
            options => {
                let quoted = Vec::from_iter(options.iter().map(|option| quote(option)));
                write!(f, "; expected one of {}", quoted.join(", "))
            }
        }
    }
}

impl std::error::Error for Issue {}

/// Everything that is wrong with a reply.
///
/// Displays as a list, one issue a line. A long list is grouped, with a count of the rest.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issues {
    pub(crate) list: Vec<Issue>,
    pub(crate) omitted: usize,
    pub(crate) unreadable: bool,
}

impl Issues {
    /// No issues yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one.
    pub fn push(&mut self, issue: Issue) {
        self.list.push(issue);
    }

    /// `Ok` if there are none, to end a refine that gathers several.
    ///
    /// # Errors
    /// The issues, if there are any.
    pub fn into_result(self) -> Result<(), Self> {
        if self.is_empty() { Ok(()) } else { Err(self) }
    }

    /// How many [`iter`](Self::iter) yields.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// How many more were counted but not kept. The reader keeps 10,000.
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    /// Whether the reply held no well-formed answer at all.
    pub fn is_unreadable(&self) -> bool {
        self.unreadable
    }

    /// The issues, in the order that they were found.
    pub fn iter(&self) -> std::slice::Iter<'_, Issue> {
        self.list.iter()
    }

    fn grouped_lines(&self) -> Vec<String> {
        let same_place = |a: &Issue, b: &Issue| {
            let (a, b) = (a.path.segments(), b.path.segments());
            let both_items =
                |pair: (&Segment, &Segment)| matches!(pair, (Segment::Index(_), Segment::Index(_)));
            a.len() == b.len() && a.iter().zip(b).all(|pair| pair.0 == pair.1 || both_items(pair))
        };
        let mut groups: Vec<Vec<&Issue>> = Vec::new();
        let mut rest = self.omitted;
        for issue in self {
            match groups.iter().position(|group| same_place(group[0], issue)) {
                Some(group) => groups[group].push(issue),
                None if groups.len() < GROUPS_SHOWN => groups.push(vec![issue]),
                None => rest += 1,
            }
        }
        let (mut lines, mut line) = (Vec::new(), line_writer());
        for group in groups {
            lines.extend(group.iter().copied().take(EXAMPLES_PER_GROUP).map(&mut line));
            if group.len() > EXAMPLES_PER_GROUP {
                lines.push(format!(
                    "  (and {} more at that place in other items)",
                    group.len() - EXAMPLES_PER_GROUP
                ));
            }
        }
        if rest > 0 {
            lines.push(format!("- and {rest} more issues"));
        }
        lines
    }
}

/// Makes the lines of a list. Options that the line before has are not spelled out again.
fn line_writer<'i>() -> impl FnMut(&'i Issue) -> String {
    let mut before: &[String] = &[];
    move |issue| match std::mem::replace(&mut before, issue.options()) {
        options @ [_, ..] if options == issue.options() => {
            format!("- {}; expected one of the same", Issue { remedy: None, ..issue.clone() })
        }
        _ => format!("- {issue}"),
    }
}

impl fmt::Display for Issues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = match self.len() + self.omitted <= LISTED_IN_FULL {
            true => self.iter().map(line_writer()).collect(),
            false => self.grouped_lines(),
        };
        f.write_str(&lines.join("\n"))
    }
}

/// `unwrap` and `main` print this, so it is each issue's message.
impl fmt::Debug for Issues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(Issue::to_string)).finish()
    }
}

impl std::error::Error for Issues {}

impl From<Issue> for Issues {
    fn from(issue: Issue) -> Self {
        vec![issue].into()
    }
}

impl From<Vec<Issue>> for Issues {
    fn from(list: Vec<Issue>) -> Self {
        Self { list, ..Self::default() }
    }
}

impl From<String> for Issues {
    fn from(message: String) -> Self {
        Issue::new(message).into()
    }
}

impl From<&str> for Issues {
    fn from(message: &str) -> Self {
        Issue::new(message).into()
    }
}

impl FromIterator<Issue> for Issues {
    fn from_iter<I: IntoIterator<Item = Issue>>(issues: I) -> Self {
        Vec::from_iter(issues).into()
    }
}

impl Extend<Issue> for Issues {
    fn extend<I: IntoIterator<Item = Issue>>(&mut self, issues: I) {
        self.list.extend(issues);
    }
}

impl IntoIterator for Issues {
    type Item = Issue;
    type IntoIter = std::vec::IntoIter<Issue>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}

impl<'a> IntoIterator for &'a Issues {
    type Item = &'a Issue;
    type IntoIter = std::slice::Iter<'a, Issue>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// What a refine returns: `Result<(), E>`, where `E` is text, an [`Issue`] or [`Issues`].
#[diagnostic::on_unimplemented(
    message = "a refine can't return `{Self}`",
    label = "this refine",
    note = "return `Result<(), E>`, where `E` is a `String`, a `&str`, an `Issue` or `Issues`",
    note = "a `bool` needs its message: `#[refine(f, message = \"...\")]`, or in a closure `.then_some(()).ok_or(\"...\")`",
    note = "for any other error, add `.map_err(|error| error.to_string())`",
    note = "an `async fn` goes on the type, with its keyword: `#[refine(async f)]`"
)]
pub trait Verdict {
    /// The issues, of which a failure has at least one.
    fn into_issues(self) -> Issues;
}

#[diagnostic::do_not_recommend]
impl<E: Into<Issues>> Verdict for Result<(), E> {
    #[inline]
    fn into_issues(self) -> Issues {
        match self.map_err(Into::into) {
            Ok(()) => Issues::new(),
            Err(issues) if issues.is_empty() => "failed a check".into(),
            Err(issues) => issues,
        }
    }
}

/// The start of `text`, short enough to quote.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
