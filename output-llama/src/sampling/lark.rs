//! What a reply may be, and that as a grammar in llguidance's Lark syntax.

use output_runtime::provider::{Expected, Request, Signature};
use serde_json::{Value, json};

use crate::chat::calls::{self, CALLS_END, CALLS_START};
use crate::chat::reply::CallsBegin;
use crate::vocabulary::Vocabulary;

/// The most calls in one reply. A small model would otherwise repeat one until the context is full.
const MAX_CALLS: usize = 8;

/// The kinds of reply that a request can use. Schemas are JSON text.
#[derive(Clone, PartialEq)]
pub struct Replies {
    pub prose: bool,
    answer: Option<String>,
    tools: Vec<Callable>,
    terminal: Option<Callable>,
}

#[derive(Clone, PartialEq)]
struct Callable {
    name: String,
    schema: String,
}

impl Replies {
    /// `None` is free text, which needs no grammar.
    pub fn new(request: &Request<'_>) -> Option<Self> {
        let schema = |signature: &Signature, any: &str| {
            if signature.strict { signature.schema.get() } else { any }.to_owned()
        };
        let callable = |tool: &Signature| Callable {
            name: tool.name.clone(),
            schema: schema(tool, r#"{"type": "object"}"#),
        };
        let (prose, format, terminal, tools) = match request.expected {
            Expected::Prose { tools } => (true, None, None, tools),
            Expected::Answer { format, tools } => (false, Some(format), None, tools),
            Expected::Terminal { terminal, tools } => (false, None, Some(terminal), tools),
            Expected::TerminalOrProse { terminal, tools } => (true, None, Some(terminal), tools),
        };
        (format.is_some() || !request.tools.is_empty()).then(|| Self {
            prose,
            answer: format.map(|format| schema(format, "{}")),
            tools: tools.iter().map(callable).collect(),
            terminal: terminal.map(callable),
        })
    }

    pub fn terminal(&self) -> Option<&str> {
        self.terminal.as_ref().map(|terminal| &*terminal.name)
    }

    pub fn calls_begin(&self) -> CallsBegin {
        match self.prose {
            _ if self.tools.is_empty() && self.terminal.is_none() => CallsBegin::Nowhere,
            true => CallsBegin::Anywhere,
            false => CallsBegin::AtStart,
        }
    }

    pub fn grammar(&self, vocabulary: &Vocabulary) -> serde_json::Result<String> {
        let mut replies = Vec::from_iter(self.answer.as_deref().map(json_rule).transpose()?);
        let mut rules = vec!["TEXT: /(?s:.*)/".to_owned()];
        let marker = |tag| vocabulary.marker(tag).map(|token| format!("<[{token}]>"));
        let tag = |tag| marker(tag).unwrap_or_else(|| literal(tag));
        match self.calls_begin() {
            CallsBegin::Nowhere if self.prose => {
                // No tool may be called now, so the text can't hold the tag, or begin as it does.
                replies.push("WORDS".into());
                rules.push(format!("WORDS: /[^<]/ TEXT & ~(TEXT {} TEXT)", literal(CALLS_START)));
            }
            CallsBegin::Nowhere => {}
            CallsBegin::AtStart => replies.push(format!("{} calls", tag(CALLS_START))),
            CallsBegin::Anywhere => {
                replies.extend(["/(?s:.+)/".into(), "lead calls".into()]);
                replies.extend(marker(CALLS_START).map(|start| format!("TEXT? {start} calls")));
                rules.push(format!("lead[lazy]: TEXT {}", literal(CALLS_START)));
            }
        }
        // The terminal is called alone: a result can't rest on calls that have not run yet.
        let mut lists = self.terminal.iter().map(Callable::rule).collect::<Result<Vec<_>, _>>()?;
        if !self.tools.is_empty() {
            let tools = self.tools.iter().map(Callable::rule).collect::<Result<Vec<_>, _>>()?;
            rules.push(format!("call: {}", tools.join(" | ")));
            lists.push(format!(r#"call (", " call){{0,{}}}"#, MAX_CALLS - 1));
        }
        if !lists.is_empty() {
            rules.push(format!(r#"calls: "[" ({}) "]" {}"#, lists.join(" | "), tag(CALLS_END)));
        }
        Ok(format!("start: {}\n{}\n", replies.join(" | "), rules.join("\n")))
    }
}

impl Callable {
    fn rule(&self) -> serde_json::Result<String> {
        Ok(format!(r#"{} {} "}}""#, literal(&calls::head(&self.name)), json_rule(&self.schema)?))
    }
}

fn json_rule(schema: &str) -> serde_json::Result<String> {
    let mut schema = match serde_json::from_str(schema)? {
        Value::Object(schema) => Value::Object(schema),
        boolean => json!({ "allOf": [boolean] }),
    };
    // With the white space fixed, all that stands between two values is forced. Without the spaces there
    // would be fewer tokens, but models are not used to that, and write empty strings.
    schema["x-guidance"] = json!({
        "whitespace_flexible": false, "item_separator": ", ", "key_separator": ": ", "coerce_one_of": true,
        "json_allow_general_unicode_escapes": true,
    });
    Ok(format!("%json {schema}"))
}

fn literal(text: &str) -> String {
    Value::from(text).to_string()
}
