//! Puts the style, the script and the data in one file.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::view::View;

pub fn render(view: &View<'_>) -> serde_json::Result<String> {
    // Only a `<` can end a script element or change how it is parsed.
    let data = serde_json::to_string(view)?.replace('<', "\\u003c");
    // A browser hashes the text with plain line ends, whatever git checked out.
    let [style, script] =
        [include_str!("page.css"), include_str!("page.js")].map(|text| text.replace('\r', ""));
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
        hash(&style),
        hash(&script),
    );
    Ok(format!(
        include_str!("page.html"),
        policy = policy,
        style = style,
        data = data,
        script = script
    ))
}

fn hash(source: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(source)))
}
