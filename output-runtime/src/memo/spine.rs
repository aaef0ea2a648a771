//! What many calls start with: a model, a brief and a history.
//!
//! A spine that continues a stored one holds only its own messages, so a conversation's files grow
//! no faster than it does.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::files::{Files, SPINES};
use crate::StorageError;
use crate::brief::Brief;
use crate::driver::Identity;
use crate::provider::Settings;
use crate::stored::Digest;

/// The digest of the call's spine, if it had only this many messages.
pub(super) fn digest(call: &Identity, messages: usize) -> Digest {
    let brief = call.brief.digest.get_or_init(|| Digest::of(&stored_brief(&call.brief)));
    Digest::of(&(
        call.provider.name(),
        call.provider.server(),
        brief,
        call.history.digest(messages),
    ))
}

pub(super) fn whole(call: &Identity) -> Map<String, Value> {
    let mut spine = set_fields([
        ("model", call.provider.name().into()),
        ("server", call.provider.server().into()),
    ]);
    spine.extend(stored_brief(&call.brief));
    spine.insert("history".into(), json!(&call.history[..]));
    spine
}

pub(super) fn save(folder: &Path, call: &Identity) -> Result<(), StorageError> {
    let name = |messages| SPINES.name("", digest(call, messages));
    let length = call.history.len();
    match (0..=length).rfind(|&messages| SPINES.path(folder, &name(messages)).exists()) {
        Some(stored) if stored == length => Ok(()),
        Some(stored) => {
            let continued =
                json!({ "follows": digest(call, stored), "history": &call.history[stored..] });
            SPINES.write(folder, &name(length), &continued)
        }
        None => SPINES.write(folder, &name(length), &whole(call)),
    }
}

/// A stored spine with its whole history. Only the explanation of a miss needs it.
pub(super) fn load(
    files: Files,
    folder: &Path,
    digest: &str,
) -> Result<Map<String, Value>, StorageError> {
    #[derive(Default, Deserialize)]
    struct Part {
        follows: Option<String>,
        history: Vec<Value>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    }
    let (mut histories, mut visited) = (Vec::new(), HashSet::new());
    let (mut spine, mut next) = (Map::new(), Some(digest.to_owned()));
    while let Some(digest) = next.filter(|digest| visited.insert(digest.clone())) {
        let part: Part = files.read(folder, &files.name("", digest))?.unwrap_or_default();
        histories.push(part.history);
        (spine, next) = (part.rest, part.follows);
    }
    spine.insert("history".into(), histories.into_iter().rev().flatten().collect());
    Ok(spine)
}

fn stored_brief(
    Brief { system, settings, tools, answer, terminal, extracts, .. }: &Brief,
) -> Map<String, Value> {
    let tools = Some(tools).filter(|tools| !tools.is_empty());
    let mut brief = stored_settings(settings);
    brief.extend(set_fields([
        ("system", json!(system)),
        ("tools", json!(tools)),
        ("answer", json!(answer)),
        ("terminal", json!(terminal)),
        ("extracts", json!(extracts.then_some(true))),
    ]));
    brief
}

fn stored_settings(settings: &Settings) -> Map<String, Value> {
    let Settings { temperature, seed, max_tokens, thinking, extra } = settings;
    // Any field may hold a credential, whatever its name, so only its digest is stored.
    let hidden = |value: &Value| {
        let mut value = value.clone();
        value.sort_all_objects();
        Digest::of(&value)
    };
    let extra = BTreeMap::from_iter(extra.iter().map(|(name, value)| (name, hidden(value))));
    set_fields([
        ("temperature", json!(temperature)),
        ("seed", json!(seed)),
        ("max_tokens", json!(max_tokens)),
        ("thinking", json!(thinking)),
        ("extra", json!(Some(extra).filter(|extra| !extra.is_empty()))),
    ])
}

/// What is not set is left out, so that a new option changes no digest.
fn set_fields<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    fields
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.into(), value))
        .collect()
}
