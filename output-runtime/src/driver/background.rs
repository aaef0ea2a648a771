//! The Tokio runtime that serves callers who have none. It starts on first use.

use std::cell::Cell;
use std::future::poll_fn;
use std::sync::OnceLock;

use futures_util::FutureExt;
use tokio::runtime::{Builder, Handle, Runtime};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// # Panics
/// The system has no thread or file descriptor left, as `std::thread::spawn` does.
pub(crate) fn runtime() -> &'static Runtime {
    RUNTIME.get_or_init(|| {
        let built = Builder::new_multi_thread()
            .thread_name("typed-output")
            .on_thread_start(|| IS_OURS.set(true))
            .enable_all()
            .build();
        built.expect("the system should have the threads for a runtime")
    })
}

/// Runs `work`, which blocks, with our runtime as the current one.
pub(crate) fn blocking<T>(work: impl FnOnce() -> T) -> T {
    let _entered = runtime().enter();
    // One of our own workers must first hand its tasks to another, since `work` may be waiting for them.
    if IS_OURS.get() { tokio::task::block_in_place(work) } else { work() }
}

/// Runs `work` where it can make sockets, timers and tasks: on the caller's runtime, or else on ours.
pub(crate) fn with_tokio<F: Future + Unpin>(
    mut work: F,
) -> impl Future<Output = F::Output> + Unpin {
    poll_fn(move |context| {
        let _entered = Handle::try_current().is_err().then(|| runtime().enter());
        work.poll_unpin(context)
    })
}
