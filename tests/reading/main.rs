//! Replies as models really write them.

mod prose;
