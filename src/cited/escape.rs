//! Writes any text into Markdown so that it stays that text.

/// Only such a source is linked.
pub fn is_web(url: &str) -> bool {
    let starts_with = |scheme: &str| {
        url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    starts_with("http://") || starts_with("https://")
}

/// Whether the character that follows `before` is escaped by a backslash.
pub fn is_escaped(before: &str) -> bool {
    (before.len() - before.trim_end_matches('\\').len()) % 2 == 1
}

pub fn link(title: &str, url: &str) -> String {
    let title = escaped(title, |c| "[]*_~".contains(c), false);
    format!("[{title}]({})", escaped(url, |c| "()".contains(c), true))
}

/// Text that may start a line, where any punctuation could mean something.
pub fn plain(text: &str) -> String {
    escaped(text, |c| c.is_ascii_punctuation(), false)
}

fn escaped(text: &str, is_markup: fn(char) -> bool, is_url: bool) -> String {
    let may_hold_entity = text.contains(';');
    let mut markdown = String::with_capacity(text.len());
    for c in text.chars() {
        // A backslash would not stop these from ending a code span or a tag that the prose left open.
        if "`<>|".contains(c) || c.is_ascii_control() || (is_url && c == ' ') {
            markdown.push_str(&format!("&#{};", u32::from(c)));
            continue;
        }
        if c == '\\' || is_markup(c) || (c == '&' && may_hold_entity) {
            markdown.push('\\');
        }
        markdown.push(c);
    }
    markdown
}
