/// The subset of JSON Schema that a provider accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// JSON Schema 2020-12, unchanged.
    #[default]
    Standard,
    /// The llguidance grammar engine.
    Llguidance,
    /// llama.cpp's own grammar converter, as in `llama-server`.
    LlamaCpp,
}
