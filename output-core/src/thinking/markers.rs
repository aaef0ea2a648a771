//! The markers that models put around their thinking.

/// The text that opens a block of thinking, and the text that closes it.
#[derive(PartialEq)]
pub(crate) struct Markers {
    pub open: &'static str,
    pub close: &'static str,
}

/// The characters that a marker can start with.
pub(crate) const MARKER_STARTS: [char; 3] = ['<', '[', '◁'];

const KNOWN: &[Markers] = &[
    Markers { open: "<think>", close: "</think>" },
    Markers { open: "<thinking>", close: "</thinking>" },
    Markers { open: "<thought>", close: "</thought>" },
    Markers { open: "<thoughts>", close: "</thoughts>" },
    Markers { open: "<thought_process>", close: "</thought_process>" },
    Markers { open: "<chain_of_thought>", close: "</chain_of_thought>" },
    Markers { open: "<inner_monologue>", close: "</inner_monologue>" },
    Markers { open: "<reasoning>", close: "</reasoning>" },
    Markers { open: "<reflection>", close: "</reflection>" },
    Markers { open: "<scratchpad>", close: "</scratchpad>" },
    Markers { open: "<seed:think>", close: "</seed:think>" },
    Markers { open: "<mm:think>", close: "</mm:think>" },
    Markers { open: "[THINK]", close: "[/THINK]" },
    Markers { open: "[THINKING]", close: "[/THINKING]" },
    Markers { open: "[THOUGHT]", close: "[/THOUGHT]" },
    Markers { open: "[REASONING]", close: "[/REASONING]" },
    Markers { open: "<|think|>", close: "<|/think|>" },
    Markers { open: "<|thinking|>", close: "<|/thinking|>" },
    Markers { open: "◁think▷", close: "◁/think▷" },
    Markers { open: "<|START_THINKING|>", close: "<|END_THINKING|>" },
    Markers { open: "<|begin_of_thought|>", close: "<|end_of_thought|>" },
    Markers { open: "<|channel>thought", close: "<channel|>" },
    Markers { open: "<|channel|>analysis<|message|>", close: "<|channel|>final<|message|>" },
];

/// What the text at some place begins with.
#[derive(Clone, Copy)]
pub(crate) enum Marker {
    Open(&'static Markers),
    Close(&'static Markers),
    /// The text ends in what may become a marker.
    Unfinished,
}

impl Marker {
    /// The marker that `text` begins with, in any letter case. `is_whole` says that no more text will come.
    pub fn starting(text: &str, is_whole: bool) -> Option<Self> {
        if !text.starts_with(MARKER_STARTS) {
            return None;
        }
        let both = |pair: &'static Markers| {
            [(pair.open, Self::Open(pair)), (pair.close, Self::Close(pair))]
        };
        // A pair's two markers start with the same character.
        let alike = KNOWN.iter().filter(|pair| pair.open.bytes().next() == text.bytes().next());
        alike.flat_map(both).find_map(|(name, marker)| {
            let len = name.len().min(text.len());
            let (written, wanted) = (&text.as_bytes()[..len], &name.as_bytes()[..len]);
            let agrees = written.eq_ignore_ascii_case(wanted);
            match len == name.len() {
                true => agrees.then_some(marker),
                false => (agrees && !is_whole).then_some(Self::Unfinished),
            }
        })
    }
}
