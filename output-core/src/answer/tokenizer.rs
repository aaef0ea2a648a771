//! Rewrites one value as strict JSON, a token at a time, as its text arrives.
//!
//! jsonc-parser scans the tokens. Strings are stepped through here, since a stream shows one before
//! it ends, and since that crate refuses a raw line break.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::tokens::Token as Scanned;
use jsonc_parser::{Scanner, ScannerOptions};

use super::Fault;
use crate::RepairKind;
use crate::read::strict_len;
use crate::read::string::{escape, plain_len};

/// JSON5's further numbers and escapes stay errors.
const OPTIONS: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// An unfinished comment, word or number is scanned again with each piece of a stream. Past this
/// many bytes the stream is followed no further, which keeps its time linear.
const LONGEST_UNFINISHED: usize = 4096;

pub(crate) struct Token {
    pub kind: TokenKind,
    /// Its bytes in the strict JSON.
    pub json: Range<usize>,
    /// Where it starts in the reply, unless it is a key.
    pub source: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TokenKind {
    /// The bracket or quote that starts an object, a list or a string value.
    Begin,
    /// The one that ends it.
    End,
    /// A run of text or one escape, in a string value.
    Text,
    Key,
    /// A number, `true`, `false` or `null`.
    Scalar,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expects {
    #[default]
    Value,
    /// A key, an item or the closing bracket.
    Member,
    Colon,
    /// A comma or the closing bracket.
    Separator,
}

#[derive(Default)]
pub(crate) struct Tokenizer {
    /// How much of the reply has been read.
    pub at: usize,
    pub json: String,
    /// Empty unless they were asked for.
    pub tokens: Vec<Token>,
    keeps_tokens: bool,
    /// Each kind of slip that was put right, once.
    pub slips: Vec<RepairKind>,
    /// It has a string, a colon or brackets inside its brackets, so it is no phrase like `[see 1]`.
    pub is_structured: bool,
    /// The closing bracket of each open list and object.
    closers: Vec<char>,
    nesting: usize,
    expects: Expects,
    /// A comma was read, and is written once it is known not to be a trailing one.
    has_comma: bool,
    /// The quote of the open string.
    quote: Option<u8>,
    /// Where the open string starts in `json`, if it is a key. A key is one token.
    key: Option<usize>,
    is_stalled: bool,
}

impl Tokenizer {
    pub fn new(at: usize, nesting: usize, keeps_tokens: bool) -> Self {
        Self { at, nesting, keeps_tokens, ..Self::default() }
    }

    /// Takes a list or an object at once, if it is strict JSON and no other follows it.
    ///
    /// That is much faster than tokens. It keeps its white space, so it can't be compared with another.
    pub fn take_if_strict_and_last(&mut self, text: &str) {
        let rest = &text[self.at..];
        if rest.starts_with(['{', '['])
            && let Some((json, after)) =
                strict_len(rest, self.nesting).map(|len| rest.split_at(len))
            && !after.contains(['{', '['])
        {
            self.is_structured = json[1..].contains(['"', '{', '[']);
            (self.at, self.json, self.expects) =
                (self.at + json.len(), json.into(), Expects::Separator);
        }
    }

    pub fn is_done(&self) -> bool {
        self.closers.is_empty() && self.expects == Expects::Separator
    }

    /// Reads to the end of the value, or as far as `text` allows. `is_whole` says that no more will come.
    pub fn read(&mut self, text: &str, is_whole: bool) -> Result<(), Fault> {
        while self.at < text.len() && !self.is_done() {
            let rest = &text[self.at..];
            let len = match self.quote {
                Some(quote) => self.in_string(rest, quote)?,
                None => self.between_strings(rest, is_whole)?,
            };
            if len == 0 {
                break;
            }
            self.at += len;
        }
        if is_whole && !self.is_done() { Err(Fault::CutOff) } else { Ok(()) }
    }

    /// Reads one thing from `rest` and returns its length, which is 0 if it is unfinished.
    fn between_strings(&mut self, rest: &str, is_whole: bool) -> Result<usize, Fault> {
        let blank = rest.len() - rest.trim_start_matches(super::layout::is_blank).len();
        if blank > 0 || self.is_stalled {
            return Ok(blank);
        }
        let (scanned, len) = match rest.as_bytes() {
            [b'"' | b'\'', ..] => (Some(Scanned::String("".into())), 1),
            [b',', ..] => (Some(Scanned::Comma), 1),
            [b':', ..] => (Some(Scanned::Colon), 1),
            // Python's comment.
            [b'#', b' ', ..] => {
                let len = rest.find('\n').unwrap_or(rest.len());
                (Some(Scanned::CommentLine(&rest[1..len])), len)
            }
            _ => {
                let mut scanner = Scanner::new(rest, &OPTIONS);
                match scanner.scan() {
                    Ok(scanned) => (scanned, scanner.token_end()),
                    // The next character may yet put it right, as after `1.` or `/`.
                    Err(error) if !is_whole => (None, error.range().end + 1),
                    Err(error) => (None, error.range().end),
                }
            }
        };
        if len >= rest.len() && !rest.starts_with(['{', '}', '[', ']', ',', ':', '"', '\'']) {
            self.is_stalled = len > LONGEST_UNFINISHED;
            if !is_whole || !self.closers.is_empty() {
                return Ok(0);
            }
        }
        self.accept(scanned.ok_or_else(|| self.unexpected())?, &rest[..len])?;
        Ok(len)
    }

    /// Checks that a token may come here, and writes it.
    fn accept(&mut self, scanned: Scanned<'_>, written: &str) -> Result<(), Fault> {
        use {Expects::*, Scanned::*};
        let closer = self.closers.last().copied();
        let is_key = self.expects == Member && closer == Some('}');
        match (scanned, self.expects) {
            (CommentLine(comment) | CommentBlock(comment), _) => {
                if stands_for_more(comment) {
                    return Err(Fault::Malformed(
                        self.at,
                        "write out what this comment stands for",
                    ));
                }
                self.slipped(RepairKind::Comment);
            }
            (Comma, Separator) => {
                (self.expects, self.has_comma) = (Member, true);
            }
            (Scanned::Colon, Expects::Colon) => {
                self.json.push(':');
                (self.expects, self.is_structured) = (Value, true);
            }
            (_, Member | Separator) if closer.is_some_and(|closer| written.starts_with(closer)) => {
                if std::mem::take(&mut self.has_comma) {
                    self.slipped(RepairKind::TrailingComma);
                }
                self.closers.pop();
                self.write(TokenKind::End, written, Separator)
            }
            (String(_), Member | Value) => {
                if written == "'" {
                    self.slipped(RepairKind::SingleQuotes);
                }
                self.is_structured |= closer.is_some();
                self.quote = Some(written.as_bytes()[0]);
                self.key = is_key.then_some(self.json.len() + usize::from(self.has_comma));
                self.write(TokenKind::Begin, "\"", self.expects)
            }
            (Word(_) | Number(_) | Boolean(_) | Null, _) if is_key => {
                self.slipped(RepairKind::UnquotedKey);
                self.write(TokenKind::Key, &format!("\"{written}\""), Expects::Colon)
            }
            (OpenBrace | OpenBracket, Member | Value) if !is_key => {
                self.is_structured |= closer.is_some();
                if self.closers.len() == self.nesting {
                    return Err(Fault::TooDeep(self.nesting));
                }
                self.closers.push(if written == "{" { '}' } else { ']' });
                self.write(TokenKind::Begin, written, Member)
            }
            (Word(word @ ("True" | "False" | "None")), Member | Value) => {
                self.slipped(RepairKind::PythonWord);
                let json = if word == "None" { "null".into() } else { word.to_lowercase() };
                self.write(TokenKind::Scalar, &json, Separator)
            }
            (Number(_), _)
                if jiter::Jiter::new(written.as_bytes()).next_number_bytes().is_err() =>
            {
                return Err(Fault::Malformed(self.at, "this number is too long"));
            }
            (Number(_) | Boolean(_) | Null, Member | Value) => {
                self.write(TokenKind::Scalar, written, Separator)
            }
            _ => return Err(self.unexpected()),
        }
        Ok(())
    }

    fn in_string(&mut self, rest: &str, quote: u8) -> Result<usize, Fault> {
        let (len, json): (_, Cow<'_, str>) = match rest.as_bytes() {
            [b'\\'] => return Ok(0),
            [byte, ..] if *byte == quote => {
                self.end_string();
                return Ok(1);
            }
            [b'"', ..] => (1, "\\\"".into()),
            [b'\\', b'\'', ..] if quote == b'\'' => (2, "'".into()),
            [b'\\', ..] => match escape(rest) {
                (len, Some(_)) => (len, rest[..len].into()),
                (len, None) if rest.len() < len && !rest.contains(quote as char) => {
                    return Ok(0);
                }
                _ => {
                    return Err(Fault::Malformed(
                        self.at,
                        "this is no JSON escape; double the backslash",
                    ));
                }
            },
            // Spelled as `\n`, it could be taken for the start of a LaTeX command.
            [byte @ (b'\n' | b'\r' | b'\t'), ..] => {
                self.slipped(RepairKind::RawLineBreak);
                (1, format!("\\u{byte:04x}").into())
            }
            [..b' ', ..] => return Err(Fault::Malformed(self.at, "escape this control character")),
            bytes => {
                let len = match quote {
                    b'"' => plain_len(bytes),
                    _ => {
                        rest.find(|c| matches!(c, ..' ' | '"' | '\'' | '\\')).unwrap_or(rest.len())
                    }
                };
                (len, rest[..len].into())
            }
        };
        self.write(TokenKind::Text, &json, self.expects);
        Ok(len)
    }

    fn end_string(&mut self) {
        self.quote = None;
        self.write(TokenKind::End, "\"", Expects::Separator);
        if let Some(start) = self.key.take() {
            self.expects = Expects::Colon;
            self.keep(TokenKind::Key, start);
        }
    }

    #[inline]
    fn write(&mut self, kind: TokenKind, json: &str, next: Expects) {
        if std::mem::take(&mut self.has_comma) {
            self.json.push(',');
        }
        self.json.push_str(json);
        self.expects = next;
        self.keep(kind, self.json.len() - json.len());
    }

    fn keep(&mut self, kind: TokenKind, start: usize) {
        if self.keeps_tokens && self.key.is_none() {
            self.tokens.push(Token { kind, json: start..self.json.len(), source: self.at });
        }
    }

    /// The strict JSON of these tokens.
    #[inline]
    pub fn text(&self, tokens: Range<usize>) -> &str {
        &self.json[self.tokens[tokens.start].json.start..self.tokens[tokens.end - 1].json.end]
    }

    fn slipped(&mut self, slip: RepairKind) {
        if !self.slips.contains(&slip) {
            self.slips.push(slip);
        }
    }

    fn unexpected(&self) -> Fault {
        let problem = match (self.expects, self.closers.last()) {
            (Expects::Member, Some('}')) => "expected a key",
            (Expects::Member | Expects::Value, _) => "expected a value; text needs double quotes",
            (Expects::Colon, _) => "expected `:`",
            (Expects::Separator, Some('}')) => "expected `,` or `}`",
            (Expects::Separator, _) => "expected `,` or `]`",
        };
        Fault::Malformed(self.at, problem)
    }
}

/// Whether a comment takes the place of something left out, as `// ...` and `// and so on` do.
fn stands_for_more(comment: &str) -> bool {
    let words = comment.to_lowercase().replace(|c: char| !c.is_alphabetic(), " ");
    let words = format!(" {words} ");
    let phrases =
        [" etc ", " so on ", " more ", " rest of ", " remaining ", " omitted ", " truncated "];
    comment.contains("...")
        || comment.contains('…')
        || phrases.iter().any(|phrase| words.contains(phrase))
}
