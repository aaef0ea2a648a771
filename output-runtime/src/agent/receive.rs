//! Gathers one reply from a provider's events.

use std::time::Instant;

use futures_util::StreamExt;
use output_core::{Issues, Limits};

use crate::Attempt;
use crate::provider::{Event, Fault, Finish, Provider, ProviderError, Request, Stop, Usage};

/// Under a grammar that allows white space anywhere, a model can get stuck writing it.
const MAX_BLANK_RUN: usize = 2048;

pub(super) async fn receive(
    provider: &dyn Provider,
    request: Request<'_>,
    limits: Limits,
) -> Result<Attempt, ProviderError> {
    let started = Instant::now();
    let mut events = provider.generate(request);
    let mut text = String::new();
    let mut blank_run = 0;
    let mut issues = Issues::new();
    let cut_off = |limit| Finish::new(Stop::CutOff(limit), Usage::default());
    let finish = loop {
        match events.next().await.transpose()? {
            Some(Event::Text(more)) => {
                let blank = more.len() - more.trim_ascii_end().len();
                blank_run = if blank == more.len() { blank_run + blank } else { blank };
                if text.is_empty() {
                    text = more
                } else {
                    text.push_str(&more)
                }
                if text.len() > limits.bytes {
                    break cut_off(format!("the limit of {} bytes", limits.bytes));
                }
                if blank_run > MAX_BLANK_RUN {
                    break cut_off(format!(
                        "the limit of {MAX_BLANK_RUN} blank characters in a row"
                    ));
                }
            }
            Some(Event::Call(_)) => issues = "there are no tools to call; answer directly".into(),
            Some(Event::Restart) => text.clear(),
            Some(Event::Finish(finish)) => break finish,
            None => {
                return Err(ProviderError::new(
                    Fault::Transient,
                    "the reply ended before its final event",
                ));
            }
        }
    };
    let Finish { stop, usage, .. } = finish;
    Ok(Attempt {
        text,
        stop,
        issues,
        correction: None,
        repairs: Vec::new(),
        usage,
        elapsed: started.elapsed(),
    })
}
