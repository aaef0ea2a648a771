//! Keeps credentials out of errors, even when a server quotes them back.

use std::cmp::Reverse;
use std::sync::OnceLock;

use output_runtime::provider::Settings;
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};

use crate::transport::Transport;

/// A query's value this long may be a key, whatever its name. API versions are shorter.
const SHORTEST_UNNAMED_SECRET: usize = 16;
/// Hiding a value as short as `1` would garble messages and protect nothing.
const SHORTEST_SECRET: usize = 4;
const LONGEST_MESSAGE: usize = 2000;

pub(crate) struct Secrets {
    values: Vec<String>,
    /// Made for the first error, since most providers never have one.
    pattern: OnceLock<Result<Regex, regex::Error>>,
}

impl Secrets {
    /// Gathers what is in the URL, and in the headers that are marked as sensitive.
    pub fn new(Transport { address, headers, .. }: &Transport) -> Self {
        let query = address.url.query().unwrap_or_default().split('&');
        let query = query.filter_map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            (value.len() >= SHORTEST_UNNAMED_SECRET || Settings::is_secret(name)).then_some(value)
        });
        // With no password, the user name is the credential.
        let login = address.login().map(|(user, word)| if word.is_empty() { user } else { word });
        let in_url = query.chain(login).filter(|value| !value.is_empty());
        let in_headers = (headers.map.values().filter(|value| value.is_sensitive()))
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| [value, value.split_once(' ').map_or("", |(_scheme, token)| token)])
            .filter(|value| value.len() >= SHORTEST_SECRET);
        let in_url = in_url.map(|value| percent_decode_str(value).decode_utf8_lossy().into());
        Self {
            values: in_url.chain(in_headers.map(Into::into)).collect(),
            pattern: OnceLock::new(),
        }
    }

    /// Makes the server's own words fit to log: no secrets, one line, and a bounded length.
    pub fn clean(&self, text: &mut String, settings: &Settings) {
        let mut secrets = settings.secrets();
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        let pattern = match secrets.is_empty() {
            true => self.pattern.get_or_init(|| pattern(self.values.clone())),
            false => &pattern([secrets, self.values.clone()].concat()),
        };
        let hidden = pattern.as_ref().map_or("***".into(), |found| found.replace_all(text, "***"));
        let shown = hidden.chars().take(LONGEST_MESSAGE);
        *text = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
    }
}

/// Matches any of the secrets, however each of its characters is escaped.
fn pattern(mut secrets: Vec<String>) -> Result<Regex, regex::Error> {
    const NOTHING: &str = "[a&&b]";
    // The longest comes first, in case one secret starts with another.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    let each = secrets.iter().map(|secret| secret.chars().map(spellings).collect::<String>());
    let any = Vec::from_iter(each.chain([NOTHING.into()])).join("|");
    RegexBuilder::new(&any).size_limit(usize::MAX).build()
}

/// A pattern for `c` as it stands, or escaped once or more for JSON, a URL or HTML.
fn spellings(c: char) -> String {
    let (code, text) = (u32::from(c), c.to_string());
    let json = String::from_iter(text.encode_utf16().map(|unit| format!(r"\\+u{unit:04x}")));
    let url = String::from_iter(text.bytes().map(|byte| format!("%(?:25)*{byte:02x}")));
    let html = format!("&(?:amp;)*#(?:0*{code}|x0*{code:x});");
    let plain = match c {
        _ if c.is_alphanumeric() => text,
        // A form's encoding writes a space as a plus sign.
        '+' | ' ' => "[+ ]|&plus;".into(),
        _ => format!(r"&[a-z]+;|\\*{}", regex::escape(&text)),
    };
    format!("(?:(?i-u:{json}|{url}|{html})|{plain})")
}
