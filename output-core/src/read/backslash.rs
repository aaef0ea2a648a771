//! Backslashes that the model forgot to double, where JSON reads them as escapes all the same.
//!
//! `"\frac"` is valid JSON for a form feed and `rac`. Only the text around an escape can tell such a
//! slip from an honest line break or tab.

/// LaTeX commands that are no word once their first letter is taken for an escape.
const COMMANDS: &[&str] = &[
    "nabla",
    "neq",
    "newcommand",
    "newline",
    "newpage",
    "nexists",
    "ngeq",
    "nleq",
    "nmid",
    "noindent",
    "nolimits",
    "nonumber",
    "normalsize",
    "notin",
    "nparallel",
    "nsubseteq",
    "rangle",
    "rbrace",
    "rbrack",
    "rceil",
    "renewcommand",
    "rfloor",
    "rho",
    "right",
    "rightarrow",
    "rightleftharpoons",
    "rvert",
    "tanh",
    "tau",
    "tbinom",
    "text",
    "textbf",
    "textcolor",
    "textit",
    "textrm",
    "textsc",
    "textsf",
    "textstyle",
    "texttt",
    "tfrac",
    "therefore",
    "theta",
    "tilde",
    "times",
    "triangle",
    "triangleq",
];

/// Commands whose other letters could start a line or a cell. They count only in a formula.
const SHORT_COMMANDS: &[&str] =
    &["ne", "neg", "not", "nu", "ref", "rm", "tag", "tan", "title", "to", "top"];

/// The first backslash in a JSON string that was surely meant as itself, with the word after it.
pub(super) fn undoubled(json: &str) -> Option<&str> {
    let mut escaped = 0;
    memchr::memchr_iter(b'\\', json.as_bytes()).find_map(|at| {
        if at < escaped {
            return None;
        }
        escaped = at + 2;
        match json.as_bytes().get(at + 1..at + 3)? {
            [b'b' | b'f' | b'n' | b'r' | b't', b'!' | b'#'..=b'[' | b'^'..=b'~'] => {
                let len = json[at + 1..].bytes().take_while(u8::is_ascii_alphabetic).count();
                let (word, after) = json[at + 1..].split_at(len);
                is_literal(&json[..at], word, after).then(|| &json[at..=at + len])
            }
            _ => None,
        }
    })
}

/// Whether the backslash between `before` and `word` belongs to a command, a regex or a path.
fn is_literal(before: &str, word: &str, after: &str) -> bool {
    let (letter, rest) = word.split_at(1);
    let is_one_word = rest.starts_with(|c: char| c.is_ascii_lowercase());
    match letter {
        // Nobody writes a backspace before a word, nor a form feed inside one.
        "b" if !rest.is_empty() || after.starts_with(['(', '[']) => true,
        "f" if is_one_word => true,
        _ if !is_one_word => false,
        _ if COMMANDS.contains(&word) => true,
        _ if SHORT_COMMANDS.contains(&word) && is_formula(before, after) => true,
        _ => is_path(before, letter == "n", after),
    }
}

fn is_formula(before: &str, after: &str) -> bool {
    before == "\"" || before.ends_with([' ', '$', '(', '=']) || after.starts_with(['{', '^', '$'])
}

/// A line break needs the most evidence, since lists of paths and lines such as `Plan C:` end in one.
fn is_path(before: &str, is_line_break: bool, after: &str) -> bool {
    // A path is short, and looking further back at each escape would take quadratic time.
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(80))..];
    let line = near.rsplit("\\n").next().unwrap_or_default();
    let mut words = line.rsplit([' ', '"', '\'', '`', '(']);
    let (start, earlier) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let names_a_file = matches!(after.as_bytes(), [b'.', b'a'..=b'z', ..] | [b'\\', b'a'..=b'm' | b'o'..=b'z', ..]);
    match start.as_bytes() {
        b"Q:" => false,
        [b'C'..=b'Z' | b'c', b':'] => {
            !is_line_break || names_a_file || !earlier.starts_with(char::is_uppercase)
        }
        b"." | b".." | b"~" | [b'%', _, .., b'%'] => !is_line_break || names_a_file,
        _ => !is_line_break && start.contains("\\\\") && !start.ends_with('\\'),
    }
}
