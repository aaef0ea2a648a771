//! Which of several labels a model meant. Derived enums, choices and run-time schemas all ask here.

use super::cursor::same;
use crate::RepairKind;

/// The label that was written, or the only one that differs from it just in letter case, with the
/// repair that this takes. Each name comes with what it stands for, since aliases share a meaning.
///
/// A misspelling matches nothing: the nearest label would be a guess.
#[inline]
pub(crate) fn find_label<'n, T: PartialEq>(
    written: &str,
    names: impl Iterator<Item = (T, &'n str)> + Clone,
) -> Option<(T, Option<RepairKind>)> {
    fn lower(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase)
    }
    let exact = names.clone().find(|(_, name)| same(name.as_bytes(), written.as_bytes()));
    if let Some((meaning, _)) = exact {
        return Some((meaning, None));
    }
    let mut alike = names.filter(|(_, name)| lower(name).eq(lower(written)));
    let (meaning, _) = alike.next()?;
    alike.all(|(other, _)| other == meaning).then_some((meaning, Some(RepairKind::LetterCase)))
}
