//! What each dialect takes.

use crate::shape::Kinds;

/// The subset of JSON Schema that a provider accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dialect {
    /// JSON Schema 2020-12, unchanged.
    #[default]
    Standard,
    /// The llguidance grammar engine.
    Llguidance,
    /// llama.cpp's own grammar converter, as in `llama-server`.
    LlamaCpp,
    /// OpenAI's strict mode, which most hosted Chat Completions services follow.
    OpenAi,
    /// OpenAI's strict mode, with the tighter limits that Azure documents.
    Azure,
    /// Anthropic's structured outputs.
    Anthropic,
    /// Gemini's `responseJsonSchema`.
    Gemini,
    /// Ollama: llama.cpp's converter for a format, and fewer keywords in a tool.
    Ollama,
    /// No schema at all. It always goes in the prompt.
    Prompt,
}

/// Where in a request a schema goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The format of the reply.
    Answer,
    /// A tool's parameters, which are an object in every dialect.
    Tool,
}

#[derive(Clone, Copy)]
pub(super) struct Profile {
    /// Objects list all their keys, so a map goes as pairs. A tuple goes as numbered keys, and a root
    /// that is no object goes under the one key of an object.
    pub closed: bool,
    pub optional: Optional,
    /// It has no `$ref`, so each definition is written where it is used.
    pub inlines: bool,
    pub recursion: Recursion,
    /// `$ref` may have no description beside it.
    pub bare_references: bool,
    /// llama.cpp's converter: it reads `{}` as an object, and forces a tuple's length.
    pub gbnf: bool,
    /// The types that an `enum` can have.
    pub enums: &'static [Kinds],
    pub size: Size,
}

/// What becomes of a property that may be left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Optional {
    Kept,
    /// Required if it can be null. It then keeps its place in the order of keys, and counts only
    /// against the limit on unions, not that on optional properties too.
    KeptUnlessNullable,
    /// Required, with null for its absence, unless a rule can tell the two apart.
    Nullable,
    /// The provider takes no optional property.
    AlwaysNullable,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recursion {
    Any,
    ThroughOptional,
    None,
}

/// A provider's limits, or how much of them is used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub levels: usize,
    pub properties: usize,
    pub enum_values: usize,
    /// Over property names, definition names and enum values.
    pub characters: usize,
    /// In one enum of over 250 values.
    pub enum_characters: usize,
    // These three are summed over a request.
    pub tools: usize,
    pub optionals: usize,
    pub unions: usize,
}

const UNLIMITED: Size = Size {
    levels: usize::MAX,
    properties: usize::MAX,
    enum_values: usize::MAX,
    characters: usize::MAX,
    enum_characters: usize::MAX,
    tools: usize::MAX,
    optionals: usize::MAX,
    unions: usize::MAX,
};

const LLGUIDANCE: Profile = Profile {
    closed: false,
    // Where a key may be left out, a model leaves it out unread, and llama.cpp moves it to the end.
    optional: Optional::Nullable,
    inlines: false,
    recursion: Recursion::Any,
    bare_references: false,
    gbnf: false,
    enums: &[Kinds::STRING, Kinds::NUMBER, Kinds::BOOL, Kinds::LIST, Kinds::OBJECT],
    size: UNLIMITED,
};

const LLAMA_CPP: Profile = Profile { gbnf: true, ..LLGUIDANCE };

const GEMINI: Profile = Profile {
    optional: Optional::Kept,
    recursion: Recursion::ThroughOptional,
    bare_references: true,
    enums: &[Kinds::STRING, Kinds::NUMBER],
    ..LLGUIDANCE
};

const OPENAI: Profile = Profile {
    closed: true,
    optional: Optional::AlwaysNullable,
    bare_references: true,
    enums: &[Kinds::STRING, Kinds::NUMBER, Kinds::BOOL],
    size: Size {
        levels: 10,
        properties: 5000,
        enum_values: 1000,
        characters: 120_000,
        enum_characters: 15_000,
        ..UNLIMITED
    },
    ..LLGUIDANCE
};

const AZURE: Profile =
    Profile { size: Size { levels: 5, properties: 100, ..OPENAI.size }, ..OPENAI };

const ANTHROPIC: Profile = Profile {
    optional: Optional::KeptUnlessNullable,
    recursion: Recursion::None,
    bare_references: false,
    size: Size { tools: 20, optionals: 24, unions: 16, ..UNLIMITED },
    ..OPENAI
};

/// Ollama reads a tool into a fixed struct, which drops every other keyword.
const OLLAMA_TOOL: Profile = Profile {
    optional: Optional::Kept,
    inlines: true,
    recursion: Recursion::None,
    size: UNLIMITED,
    ..AZURE
};

impl Dialect {
    /// `None` where the schema is not lowered.
    pub(super) fn profile(self, placement: Placement) -> Option<Profile> {
        Some(match self {
            Self::Standard | Self::Prompt => return None,
            Self::Llguidance => LLGUIDANCE,
            Self::Ollama if placement == Placement::Tool => OLLAMA_TOOL,
            Self::LlamaCpp | Self::Ollama => LLAMA_CPP,
            Self::OpenAi => OPENAI,
            Self::Azure => AZURE,
            Self::Anthropic => ANTHROPIC,
            Self::Gemini => GEMINI,
        })
    }
}
