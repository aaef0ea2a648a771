//! One suite for every wire protocol, against loopback servers that refuse what the vendor refuses.
//! The vendors' own SDK types judge every request and every reply.

/// Runs each case, an `async fn(Vendor)`, as one test for each protocol.
macro_rules! for_every_vendor {
    ($($case:ident),* $(,)?) => {
        for_every_vendor!(@ chat Chat $($case)*);
        for_every_vendor!(@ responses Responses $($case)*);
        for_every_vendor!(@ anthropic Anthropic $($case)*);
        for_every_vendor!(@ gemini Gemini $($case)*);
        for_every_vendor!(@ ollama Ollama $($case)*);
    };
    (@ $module:ident $vendor:ident $($case:ident)*) => {
        mod $module {$(
            #[tokio::test]
            async fn $case() {
                super::$case(&crate::vendors::$vendor).await;
            }
        )*}
    };
}

mod cases;
mod http;
mod judges;
mod script;
mod server;
mod vendors;
#[allow(unused_imports, reason = "the sampler is for other suites")]
#[path = "../zoo/mod.rs"]
mod zoo;
