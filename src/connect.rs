#[cfg(any(
    feature = "anthropic",
    feature = "compatible",
    feature = "gemini",
    feature = "ollama",
    feature = "openai"
))]
use output_hosted::Hosted;
use output_runtime::provider::{Fault, ProviderError};
use output_runtime::{Error, Model};

/// Each is also the name of its feature.
const SCHEMES: [&str; 6] = ["anthropic", "compatible", "gemini", "llama", "ollama", "openai"];
const FORMS: &str = "`openai:NAME`, `anthropic:NAME`, `gemini:NAME`, `ollama:NAME`, \
                     `compatible:NAME@URL`, `llama:PATH.gguf` or `llama:hf:OWNER/REPO/FILE.gguf`";

/// Connects to a model by name. Each prefix has a feature of the same name.
///
/// | Name | Model | Key |
/// |---|---|---|
/// | `openai:NAME` | On OpenAI's Responses API | `OPENAI_API_KEY` |
/// | `anthropic:NAME` | On Anthropic's Messages API | `ANTHROPIC_API_KEY` |
/// | `gemini:NAME` | On the Gemini API | `GOOGLE_API_KEY` or `GEMINI_API_KEY` |
/// | `ollama:NAME` | On an Ollama server | `OLLAMA_API_KEY`, if it needs one |
/// | `compatible:NAME@URL` | On a Chat Completions server | A known vendor's own variable or `OUTPUT_API_KEY`, if it needs one |
/// | `llama:PATH.gguf` | A GGUF file, run in this process | |
/// | `llama:hf:OWNER/REPO/FILE.gguf` | The same, downloaded from Hugging Face | |
///
/// # Errors
/// The name has none of these forms, its feature is off, its key is missing, or the model can't
/// be loaded.
pub async fn connect(name: impl AsRef<str>) -> Result<Model, Error> {
    // Only the scheme is ever repeated in an error, since a URL can hold credentials.
    match name.as_ref().trim().split_once(':') {
        Some((scheme @ ("anthropic" | "gemini" | "ollama" | "openai"), rest))
            if rest.contains("@http") =>
        {
            Err(setup(format!(
                "`{scheme}:` takes no URL: set its base URL in the environment or with \
                 `Hosted::{scheme}`, or use `compatible:NAME@URL`"
            )))
        }
        #[cfg(feature = "openai")]
        Some(("openai", model)) => Ok(Model::new(Hosted::openai(model).build()?)),
        #[cfg(feature = "anthropic")]
        Some(("anthropic", model)) => Ok(Model::new(Hosted::anthropic(model).build()?)),
        #[cfg(feature = "gemini")]
        Some(("gemini", model)) => Ok(Model::new(Hosted::gemini(model).build()?)),
        #[cfg(feature = "ollama")]
        Some(("ollama", model)) => Ok(Model::new(Hosted::ollama(model).build()?)),
        #[cfg(feature = "compatible")]
        Some(("compatible", rest)) => {
            // A model's name can hold an `@`, and so can a URL's credentials.
            let scheme = rest.find("://").unwrap_or(rest.len());
            let at = rest[..scheme]
                .rfind('@')
                .ok_or_else(|| setup("write this as `compatible:NAME@URL`, such as `compatible:qwen3@http://localhost:8080/v1`"))?;
            Ok(Model::new(Hosted::compatible(&rest[..at], &rest[at + 1..]).build()?))
        }
        #[cfg(feature = "llama")]
        Some(("llama", source)) => Ok(Model::new(output_llama::Llama::load(source).await?)),
        Some((scheme, _)) if SCHEMES.contains(&scheme) => Err(setup(format!(
            "`{scheme}:` needs a feature that is off: run `cargo add typed-output --features {scheme}`"
        ))),
        Some((scheme, rest))
            if scheme.len() < 16
                && scheme.chars().all(char::is_alphabetic)
                && !rest.contains('@') =>
        {
            Err(setup(format!("unknown provider `{scheme}:`: name the model as {FORMS}")))
        }
        _ => Err(setup(format!("unknown provider: name the model as {FORMS}"))),
    }
}

fn setup(message: impl Into<String>) -> Error {
    ProviderError::new(Fault::Setup, message).into()
}
