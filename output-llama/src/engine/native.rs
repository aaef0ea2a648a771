//! llama.cpp's process-wide state: its start-up, logs, failed assertions and exit.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Once, PoisonError, RwLock, RwLockReadGuard};

use llama_cpp_2::LlamaContextLoadError;
use llama_cpp_2::context::{LlamaContext, params::LlamaContextParams};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_sys_2 as sys;

type AbortHook = Box<dyn FnOnce(&str)>;

thread_local! {
    static FIRST_ERROR: RefCell<Option<String>> = const { RefCell::new(None) };
    static ON_ABORT: RefCell<Option<AbortHook>> = const { RefCell::new(None) };
}

static RUNNING: RwLock<()> = RwLock::new(());
static EXITING: AtomicBool = AtomicBool::new(false);

/// Starts llama.cpp, once for all models.
pub fn backend() -> &'static LlamaBackend {
    static BACKEND: LazyLock<LlamaBackend> = LazyLock::new(|| {
        // SAFETY: both callbacks are plain functions that use no data pointer.
        unsafe {
            sys::llama_log_set(Some(log), std::ptr::null_mut());
            sys::ggml_set_abort_callback(Some(aborting));
        }
        // The only failure is that other code in this process has started it already.
        let backend = LlamaBackend::init().unwrap_or_else(|_| LlamaBackend {});
        // SAFETY: the result is a C string that lives until the next call.
        let kernels = unsafe { CStr::from_ptr(sys::llama_print_system_info()) }.to_string_lossy();
        tracing::info!(target: "llama.cpp", "{kernels}");
        backend
    });
    &BACKEND
}

/// A context whose batches are interrupted once `stop` is set, or the process begins to exit.
pub fn new_context<'m>(
    model: &'m LlamaModel,
    params: LlamaContextParams,
    stop: &'m AtomicBool,
) -> Result<LlamaContext<'m>, LlamaContextLoadError> {
    unsafe extern "C" fn interrupts(stop: *mut c_void) -> bool {
        // SAFETY: this is the flag below, which outlives the context.
        is_exiting() || unsafe { &*stop.cast::<AtomicBool>() }.load(Ordering::Relaxed)
    }
    // SAFETY: the wrapper, which has no setter for the callbacks, has the C struct as its only field.
    let params = unsafe {
        transmute::<sys::llama_context_params, LlamaContextParams>(sys::llama_context_params {
            abort_callback: Some(interrupts),
            abort_callback_data: stop.as_ptr().cast(),
            #[cfg(kernels)]
            cb_eval: super::kernels::callback(),
            ..transmute::<LlamaContextParams, sys::llama_context_params>(params)
        })
    };
    model.new_context(backend(), params)
}

/// Whether llama.cpp was compiled for vector instructions that this CPU doesn't have.
pub fn cpu_is_too_old() -> bool {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this returns a constant.
    return !std::arch::is_x86_feature_detected!("avx2")
        && unsafe { sys::ggml_cpu_has_avx2() } != 0;
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The first error that llama.cpp logged on this thread. Its functions return no cause.
pub fn cause_or(error: impl ToString) -> String {
    FIRST_ERROR.take().unwrap_or_else(|| error.to_string())
}

/// Runs `work`. If an assertion in llama.cpp fails meanwhile, `report` hears why and this thread sleeps for good.
///
/// Some damage to a model file is caught only by an assertion, which would end the whole process.
pub fn without_abort<T>(work: impl FnOnce() -> T, report: impl FnOnce(&str) + 'static) -> T {
    ON_ABORT.set(Some(Box::new(report)));
    let result = work();
    ON_ABORT.take();
    result
}

pub fn is_exiting() -> bool {
    EXITING.load(Ordering::Relaxed)
}

/// Keeps the process from exiting until the guard drops. If it is exiting already, this never returns.
///
/// Exit destroys llama.cpp's statics, which would crash a batch that is still running.
pub fn delay_exit() -> RwLockReadGuard<'static, ()> {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    extern "C" fn stop_all() {
        EXITING.store(true, Ordering::Relaxed);
        std::mem::forget(RUNNING.write());
    }
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| _ = atexit(stop_all));
    while is_exiting() {
        std::thread::park();
    }
    RUNNING.read().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C" fn log(level: sys::ggml_log_level, text: *const c_char, _data: *mut c_void) {
    // SAFETY: llama.cpp passes a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    let text = text.trim();
    match level {
        sys::GGML_LOG_LEVEL_ERROR => {
            tracing::error!(target: "llama.cpp", "{text}");
            let _ = FIRST_ERROR
                .try_with(|first| _ = first.borrow_mut().get_or_insert_with(|| text.to_owned()));
        }
        sys::GGML_LOG_LEVEL_WARN => tracing::warn!(target: "llama.cpp", "{text}"),
        sys::GGML_LOG_LEVEL_INFO => tracing::debug!(target: "llama.cpp", "{text}"),
        _ => tracing::trace!(target: "llama.cpp", "{text}"),
    }
}

unsafe extern "C" fn aborting(text: *const c_char) {
    // SAFETY: llama.cpp passes a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    let Some(report) = ON_ABORT.take() else {
        return eprintln!("{text}");
    };
    report(
        text.rsplit_once(".cpp:")
            .and_then(|(_, rest)| rest.split_once(' '))
            .map_or(&text, |(_, check)| check),
    );
    loop {
        std::thread::park();
    }
}
