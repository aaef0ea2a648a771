use output_runtime::provider::{Fault, ProviderError};
use output_runtime::{Error, Model};

const FORMS: &str = "`compatible:NAME@URL`, `llama:PATH.gguf` or `llama:hf:OWNER/REPO/FILE.gguf`";

/// Connects to a model by name.
///
/// | Name | Feature | Model |
/// |---|---|---|
/// | `compatible:NAME@URL` | `compatible` | A server that speaks OpenAI-style Chat Completions |
/// | `llama:PATH.gguf` | `llama` | A GGUF file, run in this process |
/// | `llama:hf:OWNER/REPO/FILE.gguf` | `llama` | The same, downloaded from Hugging Face |
///
/// # Errors
/// The name has none of these forms, its feature is off, or the model can't be loaded.
pub async fn connect(name: impl AsRef<str>) -> Result<Model, Error> {
    // Only the scheme is ever repeated in an error, since a URL can hold credentials.
    match name.as_ref().trim().split_once(':') {
        #[cfg(feature = "compatible")]
        Some(("compatible", rest)) => {
            // A model's name can hold an `@`, and so can a URL's credentials.
            let scheme = rest.find("://").unwrap_or(rest.len());
            let at = rest[..scheme]
                .rfind('@')
                .ok_or_else(|| setup("write this as `compatible:NAME@URL`"))?;
            Ok(Model::new(
                output_runtime::hosted::Hosted::compatible(&rest[..at], &rest[at + 1..]).build()?,
            ))
        }
        #[cfg(feature = "llama")]
        Some(("llama", source)) => Ok(Model::new(output_llama::Llama::load(source).await?)),
        Some((scheme, _)) if ["compatible", "llama"].contains(&scheme) => Err(setup(format!(
            "`{scheme}:` needs a feature that is off: run `cargo add typed-output --features {scheme}`"
        ))),
        _ => Err(setup(format!("unknown provider: name the model as {FORMS}"))),
    }
}

fn setup(message: impl Into<String>) -> Error {
    ProviderError::new(Fault::Setup, message).into()
}
