//! The `unique` rule. Items are compared as JSON, so their type needs no `Eq` or `Hash`.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use smallvec::SmallVec;

use super::Reader;
use super::cursor::{Cursor, Mark, same};
use super::number::whole_digits;
use super::scalar::quote;
use crate::shape::Kinds;

/// The items so far. The first few are compared directly, which is faster than hashing them.
#[derive(Default)]
pub(super) struct Distinct<'a> {
    first: SmallVec<[Cow<'a, str>; 8]>,
    rest: Option<HashSet<Cow<'a, str>>>,
}

impl<'a> Distinct<'a> {
    #[inline]
    pub fn insert(&mut self, item: Cow<'a, str>) -> bool {
        if self.first.iter().any(|earlier| same(earlier.as_bytes(), item.as_bytes())) {
            return false;
        }
        if self.first.len() < self.first.inline_size() {
            self.first.push(item);
            return true;
        }
        self.rest.get_or_insert_default().insert(item)
    }
}

impl<'a> Reader<'a> {
    /// Notes that the JSON at `offset` was read as other JSON, so that `"a "` trimmed equals `"a"`.
    #[inline]
    pub(super) fn respelled(&mut self, offset: usize, json: impl FnOnce() -> String) {
        if self.comparing > 0 {
            self.notes.respellings.push((offset, json()));
        }
    }

    /// One spelling for the value that was just read from `start`.
    pub(super) fn canonical(&self, start: Mark, respellings_before: usize) -> Cow<'a, str> {
        let text = self.cursor.since(start);
        let respellings = self.notes.respellings.get(respellings_before..).unwrap_or_default();
        let is_plain = match text.starts_with('"') {
            true => !text.contains('\\'),
            false => text.bytes().all(|byte| byte.is_ascii_digit()) && text.len() < 39,
        };
        if is_plain && respellings.is_empty() {
            return text.into();
        }
        let respellings =
            respellings.iter().map(|(offset, json)| (*offset, json.as_str())).collect();
        canonical(&mut Cursor::new(self.cursor.text, start.offset, start.room), &respellings).into()
    }
}

fn canonical(cursor: &mut Cursor<'_>, respellings: &HashMap<usize, &str>) -> String {
    let start = cursor.start();
    if let Some(&json) = respellings.get(&start.offset) {
        cursor.skip();
        return match json {
            "" => String::new(),
            _ => canonical(&mut Cursor::new(json, 0, start.room), &HashMap::new()),
        };
    }
    let mut parts = Vec::new();
    match Kinds::starting(cursor.peek()) {
        Kinds::OBJECT => {
            let mut entries = cursor.open(b'}');
            while entries.next(cursor) {
                let key = canonical(cursor, respellings);
                cursor.colon();
                let value = canonical(cursor, respellings);
                parts.extend((!key.is_empty()).then(|| format!("{key}:{value}")));
            }
            parts.sort_unstable();
            format!("{{{}}}", parts.join(","))
        }
        Kinds::LIST => {
            let mut items = cursor.open(b']');
            while items.next(cursor) {
                parts.push(canonical(cursor, respellings));
            }
            format!("[{}]", parts.join(","))
        }
        Kinds::STRING => quote(&cursor.string().unwrap_or_default()),
        _ => {
            cursor.skip();
            let text = cursor.since(start);
            let number = text.parse::<f64>().ok();
            number.map_or_else(
                || text.to_owned(),
                |float| whole_digits(text).unwrap_or_else(|| float.to_string()),
            )
        }
    }
}
