//! The agent loop, tools, pools, records and storage. Use it through the `typed-output` crate.

mod agent;
mod brief;
mod budget;
mod conversation;
mod driver;
mod error;
mod extraction;
mod log;
mod memo;
mod messages;
mod model;
mod options;
mod pool;
mod print;
pub mod provider;
mod record;
mod roster;
mod stored;
pub mod testing;
mod tool;
#[doc(hidden)]
pub mod urls;

pub use agent::{Agent, AgentBuilder, Call, CallStream, Reply, Review, StreamEvent};
pub use budget::{Budget, Spent};
pub use driver::{Pending, Wait};
pub use error::{Error, ErrorKind, Result};
pub use memo::Memo;
pub use model::Model;
pub use pool::{Outcome, Outcomes, Pool, PoolItem, PoolProgress, PoolStream};
pub use print::Mark;
pub use record::{Afresh, Attempt, Record, Redo};
pub use roster::{Roster, Updated};
pub use stored::StorageError;
pub use tool::{IntoTool, Tool};
