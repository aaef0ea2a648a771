//! Reads a whole reply: as strict JSON if it is that, and otherwise through the answer found in it.

use super::Reader;
use super::cursor::Cursor;
use crate::answer::{Answer, Expected, Fault};
use crate::shape::Kinds;
use crate::{Issues, Path, Repair};

/// Bounds on a reply. Past either, it gets an issue at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most bytes in a reply: 16 MiB by default.
    pub bytes: usize,
    /// The most lists and objects inside each other: 128 by default. Each level takes stack.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 16 << 20, nesting: 128 }
    }
}

type Read<'r, T> = &'r dyn Fn(&mut Reader<'_>) -> Option<T>;

/// Reads the answer in `reply`, adding to `repairs` if they are wanted.
pub(crate) fn read_reply<T>(
    reply: &str,
    limits: Limits,
    expected: &dyn Fn() -> Expected,
    read: Read<'_, T>,
    repairs: Option<&mut Vec<Repair>>,
) -> Result<T, Issues> {
    let mut value = None;
    read_into(reply, limits, expected, &mut |reader| value = read(reader), repairs)?;
    value.ok_or_else(|| "could not be read".into())
}

/// Reads a value that is known to be strict JSON.
pub(crate) fn read_json<T>(json: &str, limits: Limits, read: Read<'_, T>) -> Result<T, Issues> {
    read_reply(json, limits, &|| Expected::new(Kinds::ANY, &Default::default), read, None)
}

/// The issues that come before the end of strict JSON, which may stop short.
pub(crate) fn read_so_far(json: &str, limits: Limits, read: Read<'_, ()>) -> Issues {
    let mut reader = Reader::new(json, limits.nesting);
    read(&mut reader);
    reader.notes.locate(Cursor::new(json, 0, limits.nesting));
    reader.notes.into_issues()
}

/// The part of [`read_reply`] that is compiled once, for all types.
fn read_into(
    reply: &str,
    limits: Limits,
    expected: &dyn Fn() -> Expected,
    read: &mut dyn FnMut(&mut Reader<'_>),
    mut repairs: Option<&mut Vec<Repair>>,
) -> Result<(), Issues> {
    let Limits { bytes, nesting } = limits;
    if reply.len() > bytes {
        let len = reply.len();
        let message = format!("the reply has {len} bytes, over the limit of {bytes}; write less");
        return Err(Fault::Other(message).explain(reply));
    }
    let answer;
    let mut reader = Reader::new(reply.trim_start_matches('\u{feff}'), nesting);
    let first = Kinds::starting(reader.cursor.peek());
    read(&mut reader);
    reader.cursor.finish();
    // A bare label can be JSON of another kind, as `2` is for the label "2".
    let may_be_label = reader.notes.issues.count > 0
        && first.meets(Kinds::NUMBER | Kinds::BOOL | Kinds::NULL)
        && expected().has_labels();
    if reader.cursor.broken || may_be_label {
        answer = Answer::find(reply, &expected(), nesting).map_err(|fault| fault.explain(reply))?;
        reader = Reader::new(&answer.json, nesting);
        read(&mut reader);
        if reader.cursor.broken {
            return Err(Fault::TooDeep(nesting).explain(reply));
        }
        if let Some(repairs) = &mut repairs {
            repairs
                .extend(answer.repairs.iter().map(|&kind| Repair { path: Path::default(), kind }));
        }
    }
    let Reader { cursor, mut notes, .. } = reader;
    if notes.issues.count > 0 || (repairs.is_some() && notes.repairs.count > 0) {
        notes.locate(Cursor::new(cursor.text, 0, nesting));
    }
    if let Some(repairs) = repairs {
        repairs.extend(notes.repairs());
    }
    notes.into_issues().into_result()
}
