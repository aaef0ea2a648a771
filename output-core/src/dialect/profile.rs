//! What each dialect takes.

use super::{Dialect, Placement};

#[derive(Clone, Copy)]
pub(super) struct Profile {
    pub object_root: bool,
    /// Objects list all their keys, so a map goes as pairs. Tuples go as numbered keys.
    pub closed: bool,
    pub optional: Optional,
    pub references: References,
    pub recursion: Recursion,
    /// `$ref` may have no description beside it.
    pub bare_references: bool,
    /// llama.cpp's converter: it reads `{}` as an object, and forces a tuple's length.
    pub gbnf: bool,
    /// The types that an `enum` can have.
    pub enums: &'static [&'static str],
    pub size: Size,
}

/// What becomes of a property that may be left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Optional {
    Kept,
    /// Required if it can be null, which keeps its place in the order and counts against one limit.
    KeptUnlessNullable,
    Nullable,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum References {
    Kept,
    Inlined,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recursion {
    Any,
    ThroughOptional,
    None,
}

#[derive(Clone, Copy)]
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
    object_root: false,
    closed: false,
    // Where a key may be left out, a model leaves it out unread, and llama.cpp moves it to the end.
    optional: Optional::Nullable,
    references: References::Kept,
    recursion: Recursion::Any,
    bare_references: false,
    gbnf: false,
    enums: &["string", "integer", "number", "boolean", "array", "object"],
    size: UNLIMITED,
};

const LLAMA_CPP: Profile = Profile { gbnf: true, ..LLGUIDANCE };

const GEMINI: Profile = Profile {
    optional: Optional::Kept,
    recursion: Recursion::ThroughOptional,
    bare_references: true,
    enums: &["string", "integer", "number"],
    ..LLGUIDANCE
};

const OPENAI: Profile = Profile {
    object_root: true,
    closed: true,
    optional: Optional::Nullable,
    bare_references: true,
    enums: &["string", "integer", "number", "boolean"],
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
    references: References::Inlined,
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
