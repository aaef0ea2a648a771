//! Backslashes that the model forgot to double, where JSON reads them as escapes all the same.
//!
//! `"\frac"` is valid JSON for a form feed and `rac`. Only the text around an escape can tell such a
//! slip from an honest line break or tab.

/// Whether the backslash between these two parts of a JSON string belongs to a LaTeX command, a
/// regex or a path.
#[inline]
pub(super) fn is_literal(before: &str, after: &str) -> bool {
    match after.as_bytes() {
        // Nobody writes a backspace before a word, nor a form feed inside one.
        [b'b', next, ..] => next.is_ascii_alphabetic() || b"([".contains(next),
        [b'f', b'a'..=b'z', ..] => true,
        [letter @ (b'n' | b'r' | b't'), b'a'..=b'z', ..] => {
            let len = after.bytes().take_while(u8::is_ascii_alphabetic).count();
            let (word, rest) = after.split_at(len);
            is_command(before, word, rest) || is_path(before.as_bytes(), *letter == b'n', rest)
        }
        _ => false,
    }
}

#[rustfmt::skip]
fn is_command(before: &str, word: &str, after: &str) -> bool {
    match word {
        // These are no word once their first letter is taken for an escape.
        "nabla" | "neq" | "newcommand" | "newline" | "newpage" | "nexists" | "ngeq" | "nleq" | "nmid"
        | "noindent" | "nolimits" | "nonumber" | "normalsize" | "notin" | "nparallel" | "nsubseteq"
        | "rangle" | "rbrace" | "rbrack" | "rceil" | "renewcommand" | "rfloor" | "rho" | "right"
        | "rightarrow" | "rightleftharpoons" | "rvert" | "tanh" | "tau" | "tbinom" | "text" | "textbf"
        | "textcolor" | "textit" | "textrm" | "textsc" | "textsf" | "textstyle" | "texttt" | "tfrac"
        | "therefore" | "theta" | "tilde" | "times" | "triangle" | "triangleq" => true,
        // The other letters of these could start a line or a cell, so they count only in a formula.
        "ne" | "neg" | "not" | "nu" | "ref" | "rm" | "tag" | "tan" | "title" | "to" | "top" => {
            before.is_empty() || before.ends_with([' ', '$', '(', '=']) || after.starts_with(['{', '^', '$'])
        }
        _ => false,
    }
}

/// A line break needs the most evidence, since lists of paths and lines such as `Plan C:` end in one.
fn is_path(before: &[u8], is_line_break: bool, after: &str) -> bool {
    if is_line_break && !matches!(before.last(), Some(b':' | b'.' | b'~' | b'%')) {
        return false;
    }
    let names_a_file = matches!(
        after.as_bytes(),
        [b'.', b'a'..=b'z', ..] | [b'\\', b'a'..=b'm' | b'o'..=b'z', ..]
    );
    let start = last_word(before);
    match start {
        b"Q:" => false,
        [b'C'..=b'Z' | b'c', b':'] => {
            let earlier = last_word(&before[..before.len().saturating_sub(3)]);
            !is_line_break || names_a_file || !earlier.first().is_some_and(u8::is_ascii_uppercase)
        }
        b"." | b".." | b"~" | [b'%', _, .., b'%'] => !is_line_break || names_a_file,
        // Its earlier backslashes were doubled.
        [.., last] if !is_line_break && *last != b'\\' => {
            start.windows(2).any(|pair| pair == br"\\")
        }
        _ => false,
    }
}

/// The word that `text` ends in. It is cut short, or a string of escapes would take quadratic time.
fn last_word(text: &[u8]) -> &[u8] {
    let starts_word = |at: &usize| {
        matches!(text[..*at], [] | [.., b' ' | b'"' | b'\'' | b'`' | b'('] | [.., b'\\', b'n'])
    };
    let earliest = text.len().saturating_sub(80);
    &text[(earliest..=text.len()).rfind(starts_word).unwrap_or(earliest)..]
}
