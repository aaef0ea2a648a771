//! Which token comes next: what the grammar allows, and what the model picks among that.

pub mod cursor;
mod fit;
pub mod grammar;
pub mod guide;
pub mod lark;
mod mask;
mod options;
pub mod resumed;
pub mod sampler;
