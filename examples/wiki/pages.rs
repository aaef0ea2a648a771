//! A tiny wiki of invented places, so that no model can know an answer without reading it.

#[derive(serde::Serialize)]
pub struct Page {
    pub title: &'static str,
    pub url: &'static str,
    pub text: &'static str,
}

pub const PAGES: &[Page] = &[
    Page {
        title: "Gullwick Lighthouse",
        url: "https://example.org/lighthouse",
        text: "Gullwick Lighthouse was built in 1847 by the Guild of Netmakers, \
               after eleven ships were wrecked in one winter.",
    },
    Page {
        title: "Port Sorrel",
        url: "https://example.org/sorrel",
        text: "Port Sorrel is a town of 900 people, known for its smoked eel. \
               A ferry leaves for Gullwick every Tuesday.",
    },
    Page {
        title: "Thistlemere Bridge",
        url: "https://example.org/bridge",
        text: "Thistlemere Bridge has seven arches of green stone. Its toll is one egg.",
    },
    Page {
        title: "Mount Harrowdown",
        url: "https://example.org/harrowdown",
        text: "Mount Harrowdown is 2,140 metres high. Its summit holds a library for shepherds.",
    },
];
