//! How servers that all speak Chat Completions differ.

use output_core::Dialect;

use super::ChatCompletions;
use crate::protocol::openai::LOW_EFFORTS;
use crate::protocol::{Protocol, Vendor};
use crate::transport::Address;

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

/// The variable for a server that has none of its own.
const ANY_KEY: &str = "OUTPUT_API_KEY";

/// A domain, its flavour, and the variables that may hold its key.
type KnownHost = (&'static str, Flavour, [&'static str; 2]);

static KNOWN_HOSTS: [KnownHost; 8] = [
    ("api.openai.com", Flavour::OpenAi, ["OPENAI_API_KEY", ANY_KEY]),
    ("openai.azure.com", Flavour::Azure, ["AZURE_OPENAI_API_KEY", ANY_KEY]),
    ("cognitiveservices.azure.com", Flavour::Azure, ["AZURE_OPENAI_API_KEY", ANY_KEY]),
    ("openai.azure.us", Flavour::Azure, ["AZURE_OPENAI_API_KEY", ANY_KEY]),
    ("openrouter.ai", Flavour::OpenRouter, ["OPENROUTER_API_KEY", ANY_KEY]),
    ("groq.com", Flavour::Groq, ["GROQ_API_KEY", ANY_KEY]),
    ("deepseek.com", Flavour::DeepSeek, ["DEEPSEEK_API_KEY", ANY_KEY]),
    ("mistral.ai", Flavour::Mistral, ["MISTRAL_API_KEY", ANY_KEY]),
];

pub(super) fn known_host(address: &Address) -> Option<&'static KnownHost> {
    let host = format!(".{}", address.host());
    KNOWN_HOSTS.iter().find(|(domain, ..)| host.ends_with(&format!(".{domain}")))
}

impl Flavour {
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

/// What most servers take, given the dialect and the switch.
const fn usual(dialect: Dialect, thinking: Switch) -> ChatCompletions {
    let (scheme, endpoint, key_variables) = (super::SCHEME, "/chat/completions", &[ANY_KEY]);
    ChatCompletions {
        vendor: Vendor { scheme, endpoint, key_variables, dialect, ..Vendor::DEFAULT },
        thinking,
        strict: true,
        json_mode: false,
        max_completion_tokens: false,
        random_seed: false,
        stream_options: true,
        alternates: false,
        replay: Replay::Never,
    }
}

const SELF_HOSTED: ChatCompletions = ChatCompletions {
    strict: false,
    alternates: true,
    replay: Replay::Content,
    ..usual(Dialect::LlamaCpp, Switch::Template)
};

const OPENAI: ChatCompletions = {
    let usual = usual(Dialect::OpenAi, Switch::Effort { on: Some("medium"), off: LOW_EFFORTS });
    let vendor = Vendor { format_with_tools: true, ..usual.vendor };
    ChatCompletions { vendor, max_completion_tokens: true, ..usual }
};

const AZURE: ChatCompletions = ChatCompletions {
    vendor: Vendor { key_header: Some("api-key"), dialect: Dialect::Azure, ..OPENAI.vendor },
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

/// This builds no provider, since a test's provider must be on this machine.
#[test]
fn only_a_whole_domain_picks_a_flavour() {
    for (host, flavour) in [
        ("API.Groq.com", Flavour::Groq),
        ("openrouter.ai", Flavour::OpenRouter),
        ("mine.openai.azure.com", Flavour::Azure),
        ("notgroq.com", Flavour::SelfHosted),
        ("groq.com.example", Flavour::SelfHosted),
    ] {
        let address = Address::parse(&format!("https://{host}")).unwrap();
        assert_eq!(known_host(&address).map_or(Flavour::SelfHosted, |it| it.1), flavour, "{host}");
    }
}
