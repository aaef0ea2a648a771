//! Schemas compiled to llguidance grammars, each once.

use std::collections::VecDeque;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use output_runtime::provider::ProviderError;
use serde_json::{Value, json};

use crate::setup_error;

const KEPT: usize = 64;

pub struct Grammars {
    factory: ParserFactory,
    /// By schema text, with the most recently used last.
    compiled: VecDeque<(String, Matcher)>,
}

impl Grammars {
    pub fn new(vocabulary: TokEnv) -> Result<Self, String> {
        let mut factory =
            ParserFactory::new_simple(&vocabulary).map_err(|error| error.to_string())?;
        factory.quiet();
        // Verbose errors quote the whole grammar and the reply so far.
        factory.limits_mut().verbose_errors = false;
        Ok(Self { factory, compiled: VecDeque::new() })
    }

    /// A matcher at the start of an answer that follows `schema`.
    pub fn start(&mut self, schema: &str) -> Result<Matcher, ProviderError> {
        let known = self.compiled.iter().position(|(text, _)| text == schema);
        let entry = match known.and_then(|index| self.compiled.remove(index)) {
            Some(entry) => entry,
            None => (schema.to_owned(), self.compile(schema)?),
        };
        // A shallow clone shares its lexer, so one answer could use up the limits of all the others.
        let matcher = entry.1.deep_clone();
        if self.compiled.len() == KEPT {
            self.compiled.pop_front();
        }
        self.compiled.push_back(entry);
        Ok(matcher)
    }

    fn compile(&self, schema: &str) -> Result<Matcher, ProviderError> {
        let refused = |cause: String| {
            setup_error(format!("the schema can't be made into a grammar: {cause}"))
        };
        let mut schema: Value =
            serde_json::from_str(schema).map_err(|error| refused(error.to_string()))?;
        if let Some(root) = schema.as_object_mut() {
            // With the white space fixed, all that stands between two values is forced.
            let options = json!({
                "whitespace_flexible": false, "item_separator": ", ", "key_separator": ": ", "coerce_one_of": true,
            });
            root.insert("x-guidance".into(), options);
        }
        let matcher =
            Matcher::new(self.factory.create_parser(TopLevelGrammar::from_json_schema(schema)));
        tracing::debug!("compiled a grammar");
        matcher.get_error().map_or(Ok(matcher), |cause| Err(refused(cause)))
    }
}
