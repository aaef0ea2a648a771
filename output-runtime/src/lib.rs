//! The agent loop and the providers that it runs on. Use it through the `typed-output` crate.

mod agent;
mod background;
mod blocking;
mod budget;
mod digest;
mod error;
mod log;
mod memo;
mod model;
mod pool;
mod print;
pub mod provider;
mod record;
mod review;
mod roster;
mod stored;
pub mod testing;
mod tool;
#[doc(hidden)]
pub mod urls;

pub use agent::{Agent, AgentBuilder, Call, CallStream, Reply, StreamEvent};
pub use blocking::{Pending, Wait};
pub use budget::Budget;
pub use error::{Error, ErrorKind, Result};
pub use memo::Memo;
pub use model::Model;
pub use pool::{Outcome, Outcomes, Pool, PoolItem, PoolProgress, PoolStream};
pub use print::Mark;
pub use record::{Attempt, Record};
pub use review::Review;
pub use roster::{Roster, Updated};
pub use tool::{IntoTool, Tool};
