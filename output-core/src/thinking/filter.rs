//! Takes the thinking out of prose, and leaves a marker that the prose only mentions.

use std::borrow::Cow;
use std::mem;

use super::markers::{MARKER_STARTS, Marker, Markers};

/// A prose reply without its thinking.
#[doc(hidden)]
pub fn without_thinking(reply: &str) -> Cow<'_, str> {
    if !MARKER_STARTS.iter().any(|&start| reply.contains(start)) {
        return reply.into();
    }
    let mut filter = ThinkingFilter { text: reply.to_owned(), ..ThinkingFilter::default() };
    filter.read(true);
    if filter.prose.len() == reply.len() { reply.into() } else { filter.prose.into() }
}

/// [`without_thinking`] for a reply that comes in pieces.
#[doc(hidden)]
#[derive(Default)]
pub struct ThinkingFilter {
    text: String,
    /// How much of `text` has been read.
    at: usize,
    /// The open block of thinking, and where its opening marker starts.
    block: Option<(&'static Markers, usize)>,
    /// The markers whose opening one the prose has mentioned, so that the closing one ends nothing.
    mentioned: Vec<&'static Markers>,
    code: Code,
    /// White space is being dropped, because it follows a block.
    after_block: bool,
    prose: String,
    /// The prose has more than white space.
    has_begun: bool,
    /// How much of `prose` has been given out.
    given: usize,
    retracted: bool,
}

impl ThinkingFilter {
    /// Takes the next piece of the reply, and gives the prose that is new.
    pub fn push(&mut self, piece: &str) -> String {
        self.text.push_str(piece);
        self.read(false);
        let end = if self.has_begun { self.prose.len() } else { 0 };
        self.prose[mem::replace(&mut self.given, end)..end].to_owned()
    }

    /// Whether the prose from before the last `push` has turned out to be thinking.
    ///
    /// That happens when the chat template opened the block, so the reply has only its closing marker.
    pub fn take_retraction(&mut self) -> bool {
        mem::take(&mut self.retracted)
    }

    /// Gives the prose that was held back in case it was a marker.
    pub fn finish(mut self) -> String {
        self.read(true);
        self.prose.split_off(self.given)
    }

    fn read(&mut self, is_whole: bool) {
        while let Some(next) = self.text[self.at..].chars().next() {
            match (Marker::starting(&self.text[self.at..], is_whole), self.block) {
                (Some(Marker::Unfinished), _) => return,
                (Some(Marker::Close(pair)), Some((open, start))) if pair == open => {
                    let end = self.at + pair.close.len();
                    let may_be_mention = self.may_be_mention(pair, start);
                    if may_be_mention && !is_whole && self.text[end..].chars().nth(1).is_none() {
                        return;
                    }
                    match may_be_mention && continues_sentence(&self.text[end..]) {
                        true => self.keep(start, end),
                        false => self.end_block(end),
                    }
                    self.block = None;
                }
                (_, Some(_)) => self.at += next.len_utf8(),
                (marker, None) => self.read_prose(next, marker),
            }
        }
        if let Some((pair, start)) = self.block.filter(|_| is_whole)
            && self.may_be_mention(pair, start)
        {
            self.keep(start, self.text.len());
        }
    }

    /// Whether the opening marker at `start` could be a word of a sentence, or the text of a link.
    fn may_be_mention(&self, pair: &Markers, start: usize) -> bool {
        let after = &self.text[start + pair.open.len()..];
        continues_sentence(after) || (pair.open.starts_with('[') && after.starts_with('('))
    }

    fn read_prose(&mut self, next: char, marker: Option<Marker>) {
        self.code.read(next);
        let counts =
            marker.is_some() && self.code.opened_by.is_none() && !is_mid_sentence(&self.prose);
        match marker {
            Some(Marker::Open(pair)) if counts => {
                self.block = Some((pair, self.at));
                return self.at += pair.open.len();
            }
            Some(Marker::Open(pair)) if !self.mentioned.contains(&pair) => {
                self.mentioned.push(pair)
            }
            Some(Marker::Close(pair)) if counts && !self.mentioned.contains(&pair) => {
                self.retracted |= self.given > 0;
                (self.has_begun, self.given) = (false, 0);
                return self.end_block(self.at + pair.close.len());
            }
            _ => {}
        }
        match self.after_block && next.is_whitespace() {
            true => self.at += next.len_utf8(),
            false => self.keep(self.at, self.at + next.len_utf8()),
        }
    }

    fn keep(&mut self, start: usize, end: usize) {
        let text = &self.text[start..end];
        self.prose.push_str(text);
        self.has_begun |= !text.trim().is_empty();
        (self.at, self.after_block) = (end, false);
    }

    fn end_block(&mut self, end: usize) {
        if !self.has_begun {
            self.prose.clear();
        }
        self.after_block = !self.has_begun || self.prose.ends_with(char::is_whitespace);
        self.at = end;
    }
}

/// Follows Markdown's code spans and fences.
#[derive(Default)]
struct Code {
    /// The last character, and how many times in a row it has come.
    run: (char, usize),
    opened_by: Option<(char, usize)>,
}

impl Code {
    fn read(&mut self, next: char) {
        if next == self.run.0 {
            return self.run.1 += 1;
        }
        let run = mem::replace(&mut self.run, (next, 1));
        self.opened_by = match self.opened_by {
            None => matches!(run, ('`', _) | ('~', 3..)).then_some(run),
            Some(opener) => (opener != run).then_some(opener),
        };
        self.opened_by.take_if(|(_, len)| *len < 3 && next == '\n');
    }
}

/// Whether a marker after this text is a word of a sentence, quoted, or indented as code.
fn is_mid_sentence(before: &str) -> bool {
    let unquoted = before.trim_end_matches(['"', '\'', '“', '‘', '(', '*', '_']);
    let unspaced = unquoted.trim_end_matches([' ', '\t']);
    let spaces = &unquoted[unspaced.len()..];
    match unspaced.chars().next_back() {
        Some(last) if spaces.is_empty() && last != '\n' => last == '/',
        _ if unquoted.len() < before.len() => true,
        Some('\n') => spaces.len() >= 4 || spaces.contains('\t'),
        last => last.is_some_and(|last| !".!?…。}]".contains(last)),
    }
}

/// Whether the text after a marker goes on with a sentence about that marker.
fn continues_sentence(after: &str) -> bool {
    after.starts_with([',', '.', '…'])
        || after.strip_prefix(' ').is_some_and(|word| word.starts_with(char::is_lowercase))
}
