//! The thread that owns a model: it loads the file, then serves orders until the provider is dropped.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use output_runtime::provider::ProviderError;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::cache::{self, Cache};
use crate::job::{Intake, Order};
use crate::scheduler::{self, Scheduler};
use crate::source::{ProgressHook, Source};
use crate::{native, setup_error};

const DEFAULT_CONTEXT: u32 = 8192;
/// These keep finished conversations while a pool runs. More would widen every token's attention.
const SPARE_SEQUENCES: usize = 8;
/// llama.cpp's tokenizers recurse once for each character of a word.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub context: Option<u32>,
    pub threads: usize,
}

pub struct Engine {
    running: Option<(mpsc::Sender<Order>, JoinHandle<()>)>,
}

type Ready = UnboundedSender<Result<(), ProviderError>>;

impl Engine {
    pub async fn start(
        source: Source,
        progress: ProgressHook,
        options: Options,
    ) -> Result<Self, ProviderError> {
        let (orders, inbox) = mpsc::channel();
        let (ready, mut outcome) = unbounded_channel();
        let work = move || {
            let served =
                source.fetch(progress).and_then(|path| serve(&path, options, &ready, &inbox));
            let _ = ready.send(served);
        };
        let thread =
            thread::Builder::new().name("llama".into()).stack_size(STACK_BYTES).spawn(work);
        let thread = thread
            .map_err(|error| setup_error(format!("could not start the model's thread: {error}")))?;
        outcome.recv().await.ok_or_else(|| {
            setup_error("the model's thread panicked while it loaded the model")
        })??;
        Ok(Self { running: Some((orders, thread)) })
    }

    pub fn submit(&self, order: Order) {
        if let Some((orders, _)) = &self.running
            && let Err(mpsc::SendError(order)) = orders.send(order)
        {
            let _ = order.events.send(Err(setup_error("the model's thread has stopped")));
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if let Some((orders, thread)) = self.running.take() {
            drop(orders);
            let _ = thread.join();
        }
    }
}

fn serve(
    path: &Path,
    options: Options,
    ready: &Ready,
    inbox: &mpsc::Receiver<Order>,
) -> Result<(), ProviderError> {
    if ready.is_closed() {
        return Ok(());
    }
    let shown = path.display().to_string();
    let failed =
        move |cause: String| setup_error(format!("could not load the model {shown}: {cause}"));
    let report = || {
        let (ready, failed) = (ready.clone(), failed.clone());
        move |check: &str| _ = ready.send(Err(failed(damaged(check))))
    };
    let model = native::without_abort(|| load(path), report()).map_err(&failed)?;
    let scheduler =
        native::without_abort(|| prepare(&model, options), report()).map_err(&failed)?;
    if ready.send(Ok(())).is_ok() {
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

fn prepare(model: &Arc<LlamaModel>, options: Options) -> Result<Scheduler<'_>, String> {
    let cells = options.context.unwrap_or(DEFAULT_CONTEXT.min(model.n_ctx_train()));
    let limit = cells.min(model.n_ctx_train()) as usize;
    if limit == 0 {
        return Err(damaged("its context length is 0"));
    }
    let intake = Intake::new(model, limit)?;

    // A recurrent state can't be cut back to a prefix, and each sequence costs a whole one.
    let shareable = !model.is_recurrent() && !model.is_hybrid();
    let sequences = if shareable { scheduler::WIDTH + SPARE_SEQUENCES } else { 4 };
    let params = LlamaContextParams::default()
        .with_n_ctx(NonZeroU32::new(cells.max(cache::BATCH as u32)))
        .with_n_batch(cache::BATCH as u32)
        .with_n_ubatch(cache::BATCH as u32)
        .with_n_seq_max(sequences as u32)
        .with_kv_unified(true)
        .with_swa_full(true)
        .with_n_threads(options.threads as i32)
        .with_n_threads_batch(options.threads as i32);
    let context = model.new_context(native::backend(), params).map_err(|error| {
        format!("no context of {cells} tokens could be made ({})", native::cause_or(error))
    })?;
    let mut cache = Cache::new(context, sequences, shareable);
    cache.warm_up().map_err(|error| damaged(&native::cause_or(error)))?;
    tracing::info!(context = cells, threads = options.threads, "loaded the model");
    Ok(Scheduler::new(intake, cache))
}

fn damaged(cause: &str) -> String {
    format!("the file is damaged, or is not a GGUF model that llama.cpp supports ({cause})")
}
