//! Where an extraction's values stand in its input.

use output_runtime::Record;
use serde::Serialize;

/// A stretch of the input, in the UTF-16 units that the page's script counts in.
#[derive(Serialize)]
pub struct Highlight {
    start: usize,
    end: usize,
    paths: Vec<String>,
}

/// In order and apart: values that overlap share one. A damaged log's stray spans are left out.
pub fn highlights(record: &Record) -> Vec<Highlight> {
    let text = &record.input.text;
    let mut spans = Vec::from_iter(&record.spans);
    spans.retain(|(_, bytes)| text.get(bytes.clone()).is_some_and(|it| !it.is_empty()));
    spans.sort_by_key(|(_, bytes)| bytes.start);

    let (mut byte, mut unit) = (0, 0);
    let mut advance = |to: usize| {
        if to > byte {
            unit += text[byte..to].encode_utf16().count();
            byte = to;
        }
        unit
    };
    let (mut all, mut reached) = (Vec::<Highlight>::new(), 0);
    for (path, bytes) in spans {
        let (start, end) = (advance(bytes.start), advance(bytes.end));
        match all.last_mut().filter(|_| bytes.start < reached) {
            Some(last) => {
                last.end = end;
                last.paths.push(path.to_string());
            }
            None => all.push(Highlight { start, end, paths: vec![path.to_string()] }),
        }
        reached = reached.max(bytes.end);
    }
    all
}
