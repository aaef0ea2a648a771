//! The grammars of replies, each compiled once.

use std::collections::VecDeque;
use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use output_runtime::provider::ProviderError;

use crate::expected::Expected;
use crate::setup_error;
use crate::vocabulary::Vocabulary;

const KEPT: usize = 64;

pub struct Grammars {
    factory: ParserFactory,
    vocabulary: Arc<Vocabulary>,
    /// The most recently used is last.
    compiled: VecDeque<(Expected, Matcher)>,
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

    /// A matcher at the start of a reply.
    pub fn start(&mut self, expected: Expected) -> Result<Matcher, ProviderError> {
        let known = self.compiled.iter().position(|(known, _)| *known == expected);
        let entry = match known.and_then(|index| self.compiled.remove(index)) {
            Some(entry) => entry,
            None => self.compile(&expected).map(|matcher| (expected, matcher))?,
        };
        // A shallow clone shares its lexer, so one answer could use up the limits of all the others.
        let matcher = entry.1.deep_clone();
        if self.compiled.len() == KEPT {
            self.compiled.pop_front();
        }
        self.compiled.push_back(entry);
        Ok(matcher)
    }

    fn compile(&self, expected: &Expected) -> Result<Matcher, ProviderError> {
        let refused = |cause: String| {
            setup_error(format!("the schema can't be made into a grammar: {cause}"))
        };
        let grammar =
            expected.grammar(&self.vocabulary).map_err(|error| refused(error.to_string()))?;
        let matcher = Matcher::new(self.factory.create_parser(TopLevelGrammar::from_lark(grammar)));
        tracing::debug!("compiled a grammar");
        matcher.get_error().map_or(Ok(matcher), |cause| Err(refused(cause)))
    }
}
