//! Hosted providers, against scripted loopback servers and a real `llama-server`.

mod connections;
mod failures;
mod flavours;
mod keys;
mod llama_server;
mod ollama;
mod protocols;
mod rate_limits;
mod replies;
mod requests;
mod responses;
mod retries;
mod server;
#[cfg(target_os = "linux")]
mod tls;

use typed_output::hosted::{HostedBuilder, Retry};
use typed_output::provider::ProviderError;
use typed_output::{ErrorKind, Model, Output};

#[derive(Debug, PartialEq, Output)]
struct City {
    #[describe("The name in English")]
    name: String,
    #[output(range = 1..=5)]
    stars: u8,
}

const PARIS: &str = r#"{"name":"Paris","stars":5}"#;

fn model(builder: HostedBuilder) -> Model {
    Model::new(builder.build().unwrap())
}

/// Tries `attempts` times with next to no backoff.
fn tries(attempts: u32) -> Retry {
    Retry { attempts, first_wait: std::time::Duration::from_millis(1), ..Retry::default() }
}

/// The provider's error from one call that must fail.
async fn failure(builder: HostedBuilder) -> ProviderError {
    let error = model(builder).agent().answer::<City>().ask("A city?").await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Provider | ErrorKind::Setup), "{error:?}");
    error.provider().expect("a provider's error").clone()
}
