//! Typed data from a language model: a value that passed every check, or an error that says why.
//!
//! [`#[derive(Output)]`](derive@Output) gives a type its schema and its validator.
#![cfg_attr(feature = "runtime", doc = include_str!("start.md"))]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "cited")]
mod cited;
#[cfg(feature = "runtime")]
mod connect;

#[cfg(feature = "cited")]
pub use cited::{CitedReport, Source};
#[cfg(feature = "runtime")]
pub use connect::connect;
#[doc(hidden)]
pub use output_core::__private;
pub use output_core::{
    Captured, Change, Choices, Dialect, Format, FormatError, Issue, Issues, Limits, Lowered,
    Origin, Output, Partial, PartialList, Path, Plain, Repair, RepairKind, Schema, Segment,
    Tracker, Transcript,
};
#[doc = include_str!("../docs/attributes.md")]
pub use output_derive::Output;
#[cfg(any(
    feature = "anthropic",
    feature = "compatible",
    feature = "gemini",
    feature = "ollama",
    feature = "openai",
    feature = "reqwest"
))]
pub use output_hosted as hosted;
#[cfg(feature = "llama")]
pub use output_llama as llama;
#[cfg(feature = "runtime")]
pub use output_runtime::{
    Afresh, Agent, AgentBuilder, Attempt, Budget, Call, CallStream, Error, ErrorKind, Mark, Memo,
    Model, Outcome, Outcomes, Pending, Pool, PoolItem, PoolProgress, PoolStream, Record, Redo,
    Reply, Result, Review, Roster, Spent, StorageError, StreamEvent, Tool, Updated, Wait,
    provider::{self, Image, Message, Provider, Usage},
    testing,
};

/// The traits in this crate's signatures. Only generic code of your own has to name them.
pub mod bounds {
    pub use output_core::{AsyncCheck, Kind, Number, Part, Uncaptured, Verdict};
    #[cfg(feature = "runtime")]
    pub use output_runtime::IntoTool;
}

/// What it takes to implement [`Output`](trait@Output) by hand.
pub mod shape {
    pub use output_core::shape::{Rules, Shape};
    pub use output_core::{Growth, Reader, Whole};
}

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
mod manual {
    /// Without the features that it needs, a page is listed as an ignored test that names them.
    macro_rules! pages {
        ($($page:ident),* if $features:meta, else $needs:ident) => {$(
            #[cfg($features)]
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}

            #[cfg(not($features))]
            mod $page {
                /// ```ignore
                /// ```
                mod $needs {}
            }
        )*};
    }

    #[cfg_attr(feature = "runtime", doc = include_str!("../README.md"))]
    #[cfg_attr(not(feature = "runtime"), doc = "```ignore\n```")]
    mod readme {}

    pages!(dialects, reading, zod if feature = "jsonschema", else needs_the_jsonschema_feature);
    pages!(embedded if feature = "llama", else needs_the_llama_feature);
    pages!(
        agents, architecture, extraction, games, inspector, pools, providers, redo, streaming, testing, tools
        if all(feature = "cited", feature = "compatible"), else needs_the_default_features
    );
}
