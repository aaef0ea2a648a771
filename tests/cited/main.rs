//! `CitedReport`: its weave, and its refusal of URLs that the agent never saw.

mod echoes;
mod inert;
mod properties;
mod seen;
mod weave;

use serde_json::{Value, json};
use typed_output::{CitedReport, Output, Source};

fn report(result: &str, sources: &[(&str, &str)]) -> Value {
    json!({ "result": result, "sources": Vec::from_iter(sources.iter().map(|(title, url)| json!({ "title": title, "url": url }))) })
}

fn woven(result: &str, sources: &[(&str, &str)]) -> String {
    let source = |&(title, url): &(&str, &str)| Source { title: title.into(), url: url.into() };
    CitedReport { result: result.into(), sources: sources.iter().map(source).collect() }.capture()
}
