//! Why a reply holds no answer.

use crate::issue::excerpt;
use crate::{Issue, Issues};

pub(crate) enum Fault {
    CutOff,
    /// More levels than this limit.
    TooDeep(usize),
    /// What is wrong at this offset.
    Malformed(usize, &'static str),
    Other(String),
}

impl Fault {
    pub fn explain(self, reply: &str) -> Issues {
        let message = match self {
            Self::CutOff => "the JSON stops before it is complete".to_owned(),
            Self::TooDeep(limit) => format!("the JSON is nested more than {limit} levels deep"),
            Self::Malformed(offset, problem) => {
                let (before, after) = reply.split_at(offset);
                let line = before.split('\n').count();
                let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
                let near = excerpt(after);
                format!("malformed JSON at line {line}, column {column}: {problem}, at: {near}")
            }
            Self::Other(message) => message,
        };
        Issues { unreadable: true, ..Issue::new(message).into() }
    }
}
