#![cfg_attr(feature = "runtime", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "runtime"), doc = "Typed, checked data from a language model's reply.")]

#[cfg(feature = "runtime")]
mod connect;

#[cfg(feature = "runtime")]
pub use connect::connect;
pub use output_core::*;
pub use output_derive::Output;
#[cfg(feature = "llama")]
pub use output_llama as llama;
#[cfg(feature = "runtime")]
pub use output_runtime::provider::{Image, Message, Provider, Usage};
#[cfg(feature = "runtime")]
pub use output_runtime::*;

/// Compiles and runs the manual's examples.
#[cfg(all(doctest, feature = "compatible", feature = "jsonschema", feature = "llama"))]
mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}
        )*};
    }

    pages!(agents attributes dialects embedded games inspector pools providers reading streaming testing tools);
}
