//! What needs no model: schemas, dialects, the reader and the weave.

use typed_output::{CitedReport, Dialect, Format, Output, Source};

use crate::row;
use crate::spells::{Spell, spells};

macro_rules! book {
    ($name:ident: $($field:ident $n:literal)*) => {
        #[derive(Output)]
        struct $name { $($field: Vec<Spell<$n>>),* }
    };
}

book!(Thin: a 0);
book!(Thick: a 0 b 1 c 2 d 3 e 4 f 5 g 6 h 7 i 8 j 9);

pub fn time() {
    let schema = |size| if size == 12 { Thin::schema } else { Thick::schema };
    row("`schema`", 12, "fields", schema);
    for dialect in [
        Dialect::OpenAi,
        Dialect::Azure,
        Dialect::Anthropic,
        Dialect::Gemini,
        Dialect::Ollama,
        Dialect::LlamaCpp,
        Dialect::Llguidance,
    ] {
        row(&format!("`lower`, {dialect:?}"), 12, "fields", |size| {
            let format = Format::from_schema(schema(size)()).unwrap();
            move || format.lower(dialect)
        });
    }
    row("`parse`", 5, "spells", |size| {
        let reply = spells(size, 1);
        move || <Vec<Spell>>::parse(&reply).unwrap()
    });
    row("`parse`, in prose and a fence", 5, "spells", |size| {
        let reply =
            format!("Here is the list [as asked]:\n```json\n{}\n```\nEnjoy!", spells(size, 1));
        move || <Vec<Spell>>::parse(&reply).unwrap()
    });
    row("`parse`, `from_schema`", 5, "spells", |size| {
        let (format, reply) =
            (Format::from_schema(<Vec<Spell>>::schema()).unwrap(), spells(size, 1));
        move || format.parse(&reply).unwrap()
    });
    row("Weave", 10, "sources", |size| {
        let source = |n| Source {
            title: format!("On *wards*, vol. {n}"),
            url: format!("https://example.org/w?v={n}&p=2"),
        };
        let sources = Vec::from_iter((0..size).map(source));
        let claim = |source: &Source| {
            format!("- **Wards** fade at dawn, unless salt is laid ({}).\n", source.url)
        };
        let report = CitedReport { result: sources.iter().map(claim).collect(), sources };
        move || report.clone().capture()
    });
}
