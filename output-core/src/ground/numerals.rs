//! Numbers that are written in digits, with no sign or scale.

use smallvec::SmallVec;

use super::decimal::Decimal;
use super::tokens::{Cursor, Gap, Tokens};

/// More groups of digits than this are a row of a table, not one number.
const MOST_GROUPS: usize = 8;

/// Runs of digits with marks or spaces between them.
#[derive(Clone)]
pub struct Numeral<'a> {
    groups: SmallVec<[Cursor<'a>; 4]>,
}

impl<'a> Numeral<'a> {
    /// The digits at `first`, with all that are joined to them.
    fn new(first: Cursor<'a>, is_free: impl Fn(Cursor<'a>) -> bool) -> Self {
        let groups = std::iter::successors(Some(first), |&group| {
            let next = group.next();
            // "000" is no number by itself.
            let is_bound = next.gap() == Gap::Thin || next.text().starts_with('0');
            let joined = next.joins(&[".", ",", "'"]).then(|| next.next());
            joined.or((is_thousands(next) && is_bound).then_some(next)).filter(|&it| is_free(it))
        });
        Self { groups: groups.collect() }
    }

    pub fn first(&self) -> Cursor<'a> {
        self.groups[0]
    }

    pub fn end(&self) -> Cursor<'a> {
        self.groups[self.groups.len() - 1].next()
    }

    /// Its value, if it is well formed for that decimal mark.
    pub fn value(&self, mark: &str) -> Option<Decimal> {
        let (whole, fraction) = match &self.groups[..] {
            [whole @ .., last] if !whole.is_empty() && separator(*last) == mark => {
                (whole, last.text())
            }
            whole => (whole, ""),
        };
        if let [first, middle @ .., last] = whole {
            let all_have = |length| middle.iter().all(|it| it.text().len() == length);
            let is_grouped = first.text().len() <= 3
                && !first.text().starts_with('0')
                && (all_have(3) || (all_have(2) && first.text().len() <= 2))
                && last.text().len() == 3
                && separator(*last) != mark
                && middle.iter().all(|&it| separator(it) == separator(*last));
            is_grouped.then_some(())?;
        }
        Decimal::from_parts(whole.iter().map(|it| it.text()), fraction)
    }

    /// The decimal mark that it shows the text to have.
    pub fn mark(&self) -> Option<&'static str> {
        (self.groups.len() > 1).then_some(())?;
        match (self.value("."), self.value(",")) {
            (Some(_), None) => Some("."),
            (None, Some(_)) => Some(","),
            _ => None,
        }
    }

    /// The one number that it makes with those beside it, as "2" does in "2 500".
    pub fn widened(&self, is_free: impl Fn(Cursor<'a>) -> bool + Copy) -> Option<Self> {
        is_thousands(self.end()).then_some(())?;
        let mut wide = self.clone();
        while is_thousands(wide.end()) && is_free(wide.end()) {
            wide.groups.extend(Self::new(wide.end(), is_free).groups);
            (wide.groups.len() <= MOST_GROUPS).then_some(())?;
        }
        (wide.groups.len() > self.groups.len()).then_some(wide)
    }
}

/// The mark before a group that is not the first. A space is empty.
fn separator(group: Cursor<'_>) -> &str {
    if group.is_tight() { group.back().text() } else { "" }
}

/// Whether it is three digits that could go on from the whole number before them.
fn is_thousands(group: Cursor<'_>) -> bool {
    let before = group.back();
    matches!(group.gap(), Gap::Space | Gap::Thin)
        && group.digits(3..=3).is_some()
        && before.digits(1..=3).is_some()
        && !before.back().joins(&[".", ","])
}

/// Calls `visit` with each numeral that is made of free tokens.
pub fn each<'a>(
    tokens: &'a Tokens,
    is_free: impl Fn(Cursor<'a>) -> bool + Copy,
    mut visit: impl FnMut(Numeral<'a>),
) {
    let mut at = tokens.at(0);
    while at.index < tokens.len() {
        if !at.is_digits() || !is_free(at) {
            at = at.next();
            continue;
        }
        let numeral = Numeral::new(at, is_free);
        at = numeral.end();
        if numeral.groups.len() == 1 {
            visit(numeral);
            continue;
        }
        // After a bare comma, as in "Ann,42,7", commas part the cells of a row.
        let is_cell = numeral.first().is_tight() && numeral.first().back().text() == ",";
        let is_number = numeral.value(".").is_some() || (!is_cell && numeral.value(",").is_some());
        if is_cell || !is_number {
            let items = numeral.groups.chunk_by(|_, &next| !matches!(separator(next), "," | ""));
            items.for_each(|groups| visit(Numeral { groups: groups.into() }));
        }
        if is_number {
            visit(numeral);
        }
    }
}

/// The decimal mark, if the text's numbers show one and only one.
pub fn decimal_mark<'a>(
    tokens: &'a Tokens,
    is_free: impl Fn(Cursor<'a>) -> bool + Copy,
) -> Option<&'static str> {
    let (mut point, mut comma) = (false, false);
    each(tokens, is_free, |numeral| match numeral.mark() {
        Some(".") => point = true,
        Some(_) => comma = true,
        None => {}
    });
    (point != comma).then_some(if point { "." } else { "," })
}
