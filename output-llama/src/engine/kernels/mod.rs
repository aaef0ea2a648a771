//! AVX-512 kernels for the two operations that take nine tenths of a batch's time.
//!
//! llama.cpp picks its instructions when it is compiled, so a default build has only AVX2. It shows
//! each node of a graph to a callback before it runs them, and there we turn the nodes that these
//! kernels can do into custom operations. Each token's result is the same in any batch.
#![allow(unsafe_code)]

mod attention;
mod product;
#[cfg(test)]
mod tests;

use std::arch::is_x86_feature_detected as has;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use llama_cpp_sys_2::{self as sys, ggml_tensor as Tensor};

/// How many `f32`s a vector holds.
const LANES: usize = 16;

/// Computes one thread's share of a node. It gets the thread's index, their count and its own data.
type Kernel = unsafe extern "C" fn(*mut Tensor, c_int, c_int, *mut c_void);

/// The callback that puts the kernels in place, if the model runs on a CPU that has their instructions.
pub fn callback() -> sys::ggml_backend_sched_eval_callback {
    let is_able = has!("avx512f") && has!("avx512vnni");
    (is_able && !super::native::backend().supports_gpu_offload()).then_some(substitute)
}

/// Returns false, which asks llama.cpp not to stop at the node.
unsafe extern "C" fn substitute(node: *mut Tensor, _: bool, _: *mut c_void) -> bool {
    // SAFETY: llama.cpp passes a node with its sources, and no thread is computing the graph yet.
    unsafe {
        let node = &mut *node;
        if node.op == sys::GGML_OP_MUL_MAT && product::suits(node) {
            redirect(node, product::run, 0);
        } else if node.op == sys::GGML_OP_FLASH_ATTN_EXT && attention::suits(node) {
            redirect(node, attention::run, node.op_params[0] as usize);
        }
    }
    false
}

/// Makes `node` a custom operation on the same sources.
unsafe fn redirect(node: &mut Tensor, kernel: Kernel, data: usize) {
    // SAFETY: the context has room for one tensor, which is read before the context is freed.
    unsafe {
        // The layout of an operation's parameters is private, so ggml writes them for us to copy.
        let mem_size = sys::ggml_tensor_overhead();
        let context = sys::ggml_init(sys::ggml_init_params {
            mem_size,
            mem_buffer: null_mut(),
            no_alloc: true,
        });
        let (kernel, threads, data) = (Some(kernel), c_int::MAX, data as *mut c_void);
        let custom = &*sys::ggml_custom_4d(
            context,
            node.type_,
            1,
            1,
            1,
            1,
            null_mut(),
            0,
            kernel,
            threads,
            data,
        );
        (node.op, node.op_params) = (custom.op, custom.op_params);
        sys::ggml_free(context);
    }
}

/// Where a row of a tensor of at most three dimensions begins.
fn row<T>(tensor: &Tensor, row: usize, plane: usize) -> *mut T {
    tensor.data.wrapping_byte_add(row * tensor.nb[1] + plane * tensor.nb[2]).cast()
}

fn shape(tensor: &Tensor) -> [usize; 4] {
    tensor.ne.map(|size| size as usize)
}

/// Whether `tensor` has this type in ggml's plain layout, with no gaps in a row and no fourth dimension.
fn is_plain(tensor: &Tensor, kind: sys::ggml_type) -> bool {
    // SAFETY: this looks up a constant.
    let size = unsafe { sys::ggml_type_size(tensor.type_) };
    tensor.type_ == kind && tensor.nb[0] == size && tensor.ne[3] == 1 && tensor.extra.is_null()
}
