//! Explains a miss by what differs from the nearest recording.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::files::{CALLS, Files, SPINES, STEPS, name_start};
use super::recording::{CallId, Recording};
use super::{Memo, spine, v1};
use crate::StorageError;
use crate::driver::Identity;
use crate::stored::{differences, listed};

/// How many files are read. They are chosen by their names, so a large memo costs little more.
const CANDIDATES: usize = 16;

/// The names of a replay-only memo's files, which are listed once.
pub(super) struct Listing {
    calls: Vec<String>,
    v1_calls: Vec<String>,
    steps: Vec<String>,
}

/// A recording that might have been meant.
struct Candidate {
    has_other_key: bool,
    changes: Vec<String>,
    path: PathBuf,
}

pub(super) fn call(memo: &Memo, identity: &Identity, id: &CallId) -> Result<String, StorageError> {
    let view = |mut spine: Map<_, _>, id: CallId| {
        let parts = [
            ("key", json!(id.key)),
            ("sample", json!(id.sample)),
            ("input", json!(id.input)),
            ("reviewed", json!(id.reviewed)),
            ("choices", json!(id.choices)),
        ];
        spine.extend(parts.map(|(name, part)| (name.into(), part)));
        Value::Object(spine)
    };
    let (folder, listing, whole) = (&*memo.folder, listing(memo), spine::whole(identity));
    let (wanted, wanted_v1) =
        (view(whole.clone(), id.clone()), view(v1::comparable(whole), id.clone()));
    let mut candidates = Vec::new();
    for name in likeliest(&listing.calls, &id.label(), &id.spine_hint()) {
        let Some(Recording { call, .. }) = CALLS.read(folder, name)? else { continue };
        let found = view(spine::load(SPINES, folder, &call.spine)?, call);
        candidates.push(compare(memo, CALLS, name, &found, &wanted));
    }
    for name in likeliest(&listing.v1_calls, &id.label(), "") {
        let Some(call) = CALLS.v1().read(folder, name)?.map(|old: v1::Recording| old.id()) else {
            continue;
        };
        let found = view(v1::comparable(spine::load(SPINES.v1(), folder, &call.spine)?), call);
        candidates.push(compare(memo, CALLS.v1(), name, &found, &wanted_v1));
    }
    Ok(explain(memo, candidates))
}

pub(super) fn step(memo: &Memo, key: &str, input: &Value) -> Result<String, StorageError> {
    let view = |key: &Value, input: &Value| json!({ "key": key, "input": input });
    let mut candidates = Vec::new();
    for name in likeliest(&listing(memo).steps, key, "") {
        let step: Value = STEPS.read(&memo.folder, name)?.unwrap_or_default();
        candidates.push(compare(
            memo,
            STEPS,
            name,
            &view(&step["key"], &step["input"]),
            &view(&key.into(), input),
        ));
    }
    Ok(explain(memo, candidates))
}

fn listing(memo: &Memo) -> &Listing {
    memo.listing.get_or_init(|| {
        let [calls, v1_calls, steps] =
            [CALLS, CALLS.v1(), STEPS].map(|files| files.names(&memo.folder));
        Listing { calls, v1_calls, steps }
    })
}

/// The names with this label, or else those with the hint in them, or else any.
fn likeliest<'a>(names: &'a [String], label: &str, hint: &str) -> Vec<&'a String> {
    let start = name_start(label);
    let from_label = &names[names.partition_point(|name| *name < start)..];
    let labelled = from_label.iter().take_while(|name| name.starts_with(&start));
    let hinted = names.iter().filter(|name| name.contains(hint));
    labelled.take(CANDIDATES / 2).chain(hinted).chain(names).take(CANDIDATES).collect()
}

fn compare(memo: &Memo, files: Files, name: &str, found: &Value, wanted: &Value) -> Candidate {
    let (has_other_key, changes) = (found["key"] != wanted["key"], differences(found, wanted));
    Candidate { has_other_key, changes, path: files.path(&memo.folder, name) }
}

/// The nearest has the same key if any does, and then the fewest differences.
fn explain(memo: &Memo, candidates: Vec<Candidate>) -> String {
    let Some(Candidate { changes, path, .. }) = candidates
        .into_iter()
        .min_by_key(|candidate| (candidate.has_other_key, candidate.changes.len()))
    else {
        return format!(
            "{} has no recording of this or of anything like it",
            memo.folder.display()
        );
    };
    let changes = if changes.is_empty() {
        " its options, tools or schema differ".into()
    } else {
        listed(&changes)
    };
    format!("this was never recorded. The nearest recording is {}:{changes}", path.display())
}
