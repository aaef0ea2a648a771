//! The grammars of replies, each compiled once.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use output_runtime::provider::{Fault, ProviderError};

use super::cursor::Place;
use super::guide::Guide;
use super::lark::Replies;
use crate::vocabulary::Vocabulary;

const KEPT: usize = 64;

pub struct Grammars {
    factory: ParserFactory,
    vocabulary: Arc<Vocabulary>,
    /// The most recently used is last.
    compiled: VecDeque<(Replies, Matcher)>,
}

impl Grammars {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Result<Self, String> {
        let mut factory = ParserFactory::new_simple(&(vocabulary.clone() as TokEnv))
            .map_err(|error| error.to_string())?;
        factory.quiet();
        // Verbose errors quote the whole grammar and the reply so far.
        factory.limits_mut().verbose_errors = false;
        Ok(Self { factory, vocabulary, compiled: VecDeque::new() })
    }

    /// A guide at the start of a reply.
    pub fn start(&mut self, replies: &Replies) -> Result<Guide, ProviderError> {
        let known = self.compiled.iter().position(|(known, _)| known == replies);
        let entry = match known.and_then(|index| self.compiled.remove(index)) {
            Some(entry) => entry,
            None => (
                replies.clone(),
                self.compile(replies).map_err(|cause| refusal(Fault::Setup, cause))?,
            ),
        };
        // A shallow clone shares its lexer, so one answer could use up the limits of all the others.
        let matcher = entry.1.deep_clone();
        if self.compiled.len() == KEPT {
            self.compiled.pop_front();
        }
        self.compiled.push_back(entry);
        let start = if replies.prose { Place::Prose } else { Place::Json };
        Ok(Guide::new(matcher, start, self.vocabulary.clone()))
    }

    fn compile(&self, replies: &Replies) -> Result<Matcher, String> {
        let grammar = replies.grammar(&self.vocabulary).map_err(|error| error.to_string())?;
        let matcher = Matcher::new(self.factory.create_parser(TopLevelGrammar::from_lark(grammar)));
        tracing::debug!("compiled a grammar");
        matcher.get_error().map_or(Ok(matcher), Err)
    }
}

/// llguidance's own message can quote the whole grammar, and means little to a caller, so it is only logged.
pub fn refusal(fault: Fault, cause: impl Display) -> ProviderError {
    tracing::debug!("llguidance failed: {:.500}", cause.to_string());
    ProviderError::new(
        fault,
        "the model can't be held to this schema: either it has too many options, \
         or no value fits it, as when a type always contains itself",
    )
}
