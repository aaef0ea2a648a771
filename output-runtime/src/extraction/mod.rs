//! Extraction: a check round the usual ones that traces each value to the input, and a backend round
//! the usual one that reads a long input in windows.

mod judge;
mod windows;

pub(crate) use judge::judge;
pub(crate) use windows::{SharedWindowLog, WindowReader, Windowed};

/// What an agent that extracts has in its plan.
pub(crate) struct Extraction {
    /// The model may say that nothing is there.
    pub can_decline: bool,
    /// Some value must stand in the input, so an image can't be read.
    pub has_traced_values: bool,
    pub window: output_core::Format<()>,
}
