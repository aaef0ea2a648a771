//! How servers that all speak Chat Completions differ.

use output_core::Dialect;

use super::ChatCompletions;
use crate::protocol::{Auth, Framing, Protocol, Vendor};

/// A kind of Chat Completions server. It decides the dialect and how options are spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flavour {
    /// `llama-server`, vLLM, and any host that is not listed here.
    SelfHosted,
    /// `api.openai.com`, and gateways that pass its requests on.
    OpenAi,
    /// Azure OpenAI, such as `RESOURCE.openai.azure.com`.
    Azure,
    /// `openrouter.ai`.
    OpenRouter,
    /// `groq.com`.
    Groq,
    /// `deepseek.com`.
    DeepSeek,
    /// `mistral.ai`.
    Mistral,
}

const DOMAINS: [(&str, Flavour); 8] = [
    ("api.openai.com", Flavour::OpenAi),
    ("openai.azure.com", Flavour::Azure),
    ("cognitiveservices.azure.com", Flavour::Azure),
    ("openai.azure.us", Flavour::Azure),
    ("openrouter.ai", Flavour::OpenRouter),
    ("groq.com", Flavour::Groq),
    ("deepseek.com", Flavour::DeepSeek),
    ("mistral.ai", Flavour::Mistral),
];

impl Flavour {
    pub(super) fn of_host(host: &str) -> Self {
        let host = format!(".{}", host.to_ascii_lowercase());
        let is_under = |domain| host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'));
        DOMAINS.iter().find(|(domain, _)| is_under(domain)).map_or(Self::SelfHosted, |row| row.1)
    }

    pub(crate) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::SelfHosted => &SELF_HOSTED,
            Self::OpenAi => &OPENAI,
            Self::Azure => &AZURE,
            Self::OpenRouter => &OPENROUTER,
            Self::Groq => &GROQ,
            Self::DeepSeek => &DEEPSEEK,
            Self::Mistral => &MISTRAL,
        }
    }
}

/// The field that turns thinking on or off. Efforts are listed from the least, and one more step
/// sends none, for models that have no such setting.
#[derive(Clone, Copy)]
pub(super) enum Switch {
    /// `chat_template_kwargs.enable_thinking`
    Template,
    /// `thinking.type`
    Type,
    /// `reasoning_effort`
    Effort { on: Option<&'static str>, off: &'static [&'static str] },
    /// `reasoning.effort`
    Nested { on: Option<&'static str>, off: &'static [&'static str] },
}

/// How a turn's thinking is given back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Replay {
    Never,
    /// `reasoning_content`, while there are tools, if the server sent it.
    Content,
    /// The same, but it must be there even if empty.
    RequiredContent,
    /// `reasoning_details`, which may be signed.
    Details,
}

const fn vendor(auth: Auth, thinking: Switch) -> Vendor {
    Vendor {
        scheme: super::SCHEME,
        base_url: "",
        base_url_variable: None,
        key_variables: &["OUTPUT_API_KEY"],
        needs_key: false,
        auth,
        headers: &[],
        header_variables: &[],
        framing: Framing::ServerSentEvents,
        thinking_steps: match thinking {
            Switch::Template | Switch::Type => 1,
            Switch::Effort { off, .. } | Switch::Nested { off, .. } => off.len() as u8 + 1,
        },
    }
}

/// What most servers take, given the dialect and the switch.
const fn usual(dialect: Dialect, thinking: Switch) -> ChatCompletions {
    ChatCompletions {
        vendor: vendor(Auth::Bearer, thinking),
        dialect,
        thinking,
        strict: true,
        format_with_tools: false,
        json_mode: false,
        max_completion_tokens: false,
        random_seed: false,
        stream_options: true,
        alternates: false,
        replay: Replay::Never,
    }
}

const LOW_EFFORTS: &[&str] = &["none", "minimal", "low"];

const SELF_HOSTED: ChatCompletions = ChatCompletions {
    strict: false,
    alternates: true,
    replay: Replay::Content,
    ..usual(Dialect::LlamaCpp, Switch::Template)
};

const OPENAI: ChatCompletions = ChatCompletions {
    format_with_tools: true,
    max_completion_tokens: true,
    ..usual(Dialect::OpenAi, Switch::Effort { on: Some("medium"), off: LOW_EFFORTS })
};

const AZURE: ChatCompletions = ChatCompletions {
    vendor: vendor(Auth::Header("api-key"), OPENAI.thinking),
    dialect: Dialect::Azure,
    ..OPENAI
};

const OPENROUTER: ChatCompletions = ChatCompletions {
    replay: Replay::Details,
    ..usual(Dialect::OpenAi, Switch::Nested { on: Some("medium"), off: LOW_EFFORTS })
};

/// Groq takes a schema on few models, and documents none in a stream.
const GROQ: ChatCompletions = ChatCompletions {
    max_completion_tokens: true,
    ..usual(Dialect::Prompt, Switch::Effort { on: None, off: &["none", "low"] })
};

const DEEPSEEK: ChatCompletions = ChatCompletions {
    json_mode: true,
    replay: Replay::RequiredContent,
    ..usual(Dialect::Prompt, Switch::Type)
};

const MISTRAL: ChatCompletions = ChatCompletions {
    random_seed: true,
    alternates: true,
    stream_options: false,
    ..usual(Dialect::OpenAi, Switch::Effort { on: Some("high"), off: &["none"] })
};
