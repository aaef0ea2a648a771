//! The thread that owns a model: it loads the file, then serves orders until the provider is dropped.

mod cache;
mod draft;
mod intake;
mod job;
#[cfg(kernels)]
mod kernels;
mod native;
mod scheduler;
mod start;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use futures_util::{StreamExt, stream};
use llama_cpp_2::context::params::{KvCacheType, LlamaContextParams};
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use output_runtime::provider::{Events, ProviderError, Request};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::source::{Identity, ProgressHook, Source};
use cache::Cache;
use intake::{Intake, Order};
use scheduler::Scheduler;
pub use scheduler::WIDTH;

const DEFAULT_CONTEXT: u32 = 8192;
/// Sequences that keep finished conversations while a pool runs. More would slow every token's attention.
const SPARE_SEQUENCES: usize = 8;
/// llama.cpp's tokenizers recurse once for each character of a word.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub context: Option<u32>,
    pub threads: usize,
    pub drafts: bool,
}

pub struct Engine {
    running: Option<(mpsc::Sender<Order>, JoinHandle<()>)>,
    /// Setting this interrupts the batch in hand.
    stop: Arc<AtomicBool>,
}

type Ready = UnboundedSender<Result<Identity, ProviderError>>;

impl Engine {
    pub async fn start(
        source: Source,
        progress: ProgressHook,
        options: Options,
    ) -> Result<(Self, Identity), ProviderError> {
        let (orders, inbox) = mpsc::channel();
        let (ready, mut outcome) = unbounded_channel();
        let stop = Arc::<AtomicBool>::default();
        let stopped = stop.clone();
        let work = move || {
            let serve = |path| serve(&source, path, options, &ready, &inbox, &stopped);
            if let Err(error) = source.fetch(progress).and_then(serve) {
                let _ = ready.send(Err(error));
            }
        };
        let thread =
            thread::Builder::new().name("llama".into()).stack_size(STACK_BYTES).spawn(work);
        let thread = thread.map_err(|error| {
            ProviderError::setup(format!("could not start the model's thread: {error}"))
        })?;
        let identity = outcome.recv().await.ok_or_else(thread_stopped)??;
        Ok((Self { running: Some((orders, thread)), stop }, identity))
    }

    pub fn submit(&self, request: Request<'_>) -> Events<'static> {
        let (listener, mut events) = unbounded_channel();
        match Order::new(request, listener.clone()) {
            Ok(order) => _ = self.running.as_ref().map(|(orders, _)| orders.send(order).is_ok()),
            Err(error) => _ = listener.send(Err(error)),
        }
        // The events run out before a finish or an error only if the thread has died.
        let died = stream::once(async { Err(thread_stopped()) });
        stream::poll_fn(move |context| events.poll_recv(context)).chain(died).boxed()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Some((orders, thread)) = self.running.take() {
            drop(orders);
            let _ = thread.join();
        }
    }
}

fn thread_stopped() -> ProviderError {
    ProviderError::setup("the model's thread has stopped")
}

fn serve(
    source: &Source,
    path: PathBuf,
    options: Options,
    ready: &Ready,
    inbox: &mpsc::Receiver<Order>,
    stop: &AtomicBool,
) -> Result<(), ProviderError> {
    if ready.is_closed() {
        return Ok(());
    }
    let shown = path.display().to_string();
    let failed = move |cause: String| {
        ProviderError::setup(format!("could not load the model {shown}: {cause}"))
    };
    let report = || {
        let (ready, failed) = (ready.clone(), failed.clone());
        move |check: &str| _ = ready.send(Err(failed(damaged(check))))
    };
    let model = native::without_abort(|| load(&path), report()).map_err(&failed)?;
    let scheduler =
        native::without_abort(|| prepare(&model, options, stop), report()).map_err(&failed)?;
    let identity = source.identify(&path).map_err(|error| failed(error.to_string()))?;
    if ready.send(Ok(identity)).is_ok() {
        scheduler.run(inbox);
    }
    Ok(())
}

fn load(path: &Path) -> Result<Arc<LlamaModel>, String> {
    if !path.metadata().map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a file".into());
    }
    std::fs::File::open(path).map_err(|error| error.to_string())?;
    if native::cpu_is_too_old() {
        return Err("this CPU has no AVX2: build with RUSTFLAGS=\"-C target-cpu=native\"".into());
    }
    let model = LlamaModel::load_from_file(native::backend(), path, &LlamaModelParams::default());
    model.map(Arc::new).map_err(|error| damaged(&native::cause_or(error)))
}

fn prepare<'m>(
    model: &'m Arc<LlamaModel>,
    options: Options,
    stop: &'m AtomicBool,
) -> Result<Scheduler<'m>, String> {
    let cells = options.context.unwrap_or(DEFAULT_CONTEXT.min(model.n_ctx_train()));
    let limit = cells.min(model.n_ctx_train()) as usize;
    if limit == 0 {
        return Err(damaged("its context length is 0"));
    }
    let intake = Intake::new(model, limit)?;

    // A recurrent state can't be cut back to a prefix, and each sequence costs a whole one.
    let shareable = !model.is_recurrent() && !model.is_hybrid();
    let sequences = if shareable { WIDTH + SPARE_SEQUENCES } else { 4 };
    // With F16 cells, a CPU's attention kernel depends on the batch's size, and its rounding flips close
    // choices between a call alone and the same call in a pool. BF16 has one kernel.
    let cell =
        if native::backend().supports_gpu_offload() { KvCacheType::F16 } else { KvCacheType::BF16 };
    let params = LlamaContextParams::default()
        .with_n_ctx(NonZeroU32::new(cells.max(cache::BATCH as u32)))
        .with_n_batch(cache::BATCH as u32)
        .with_n_ubatch(cache::BATCH as u32)
        .with_n_seq_max(sequences as u32)
        .with_kv_unified(true)
        .with_type_k(cell)
        .with_type_v(cell)
        .with_swa_full(true)
        .with_n_threads(options.threads as i32)
        .with_n_threads_batch(options.threads as i32);
    let context = native::new_context(model, params, stop).map_err(|error| {
        format!("no context of {cells} tokens could be made ({})", native::cause_or(error))
    })?;
    let mut cache = Cache::new(context, sequences, shareable);
    cache.warm_up().map_err(|error| damaged(&native::cause_or(error)))?;
    tracing::info!(context = cells, threads = options.threads, "loaded the model");
    Ok(Scheduler::new(intake, cache, options.drafts && shareable))
}

fn damaged(cause: &str) -> String {
    format!("the file is damaged, or is not a GGUF model that llama.cpp supports ({cause})")
}
