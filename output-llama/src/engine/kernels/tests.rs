//! Each kernel against llama.cpp's own, on the same random tensors.

use std::ops::Range;
use std::slice;

use sys::{GGML_TYPE_BF16, GGML_TYPE_F16, GGML_TYPE_F32, GGML_TYPE_Q8_0};

use super::*;
use crate::sampling::sampler::mix;

struct Graph(*mut sys::ggml_context);

impl Graph {
    fn new() -> Self {
        super::super::native::backend();
        let params =
            sys::ggml_init_params { mem_size: 64 << 20, mem_buffer: null_mut(), no_alloc: false };
        Self(unsafe { sys::ggml_init(params) })
    }

    /// `value` maps random numbers between -1 and 1 to the tensor's.
    fn tensor(
        &self,
        kind: sys::ggml_type,
        [width, rows, planes]: [i64; 3],
        value: fn(f32) -> f32,
    ) -> *mut Tensor {
        let seed = mix(mix(kind.into()) ^ unsafe { sys::ggml_used_mem(self.0) } as u64);
        let random = |index| mix(seed ^ index as u64) as i32 as f32 / i32::MAX as f32;
        let values = Vec::from_iter((0..width * rows * planes).map(random).map(value));
        unsafe {
            let tensor = sys::ggml_new_tensor_3d(self.0, kind, width, rows, planes);
            let (from, to) = (values.as_ptr(), (*tensor).data);
            sys::ggml_quantize_chunk(kind, from, to, 0, rows * planes, width, std::ptr::null());
            tensor
        }
    }

    fn rows(&self, tensor: *mut Tensor, rows: &Range<i64>) -> *mut Tensor {
        let Tensor { ne, nb, .. } = unsafe { *tensor };
        let (count, offset) = (rows.end - rows.start, rows.start as usize * nb[1]);
        unsafe { sys::ggml_view_3d(self.0, tensor, ne[0], count, ne[2], nb[1], nb[2], offset) }
    }

    fn compute(&self, node: *mut Tensor, threads: c_int) -> Vec<f32> {
        unsafe {
            let graph = sys::ggml_new_graph(self.0);
            sys::ggml_build_forward_expand(graph, node);
            sys::ggml_graph_compute_with_ctx(self.0, graph, threads);
            slice::from_raw_parts((*node).data.cast(), sys::ggml_nelements(node) as usize).to_vec()
        }
    }

    /// `node` makes the operation for some of the `count` tokens.
    fn check(&self, count: i64, node: impl Fn(Range<i64>) -> *mut Tensor) {
        let Some(substitute) = callback() else {
            return eprintln!("not tested: this machine does not use the kernels");
        };
        let ours = |tokens, threads| {
            let node = node(tokens);
            unsafe { substitute(node, true, null_mut()) };
            assert_eq!(unsafe { (*node).op }, sys::GGML_OP_CUSTOM);
            self.compute(node, threads)
        };
        let (expected, together) = (self.compute(node(0..count), 1), ours(0..count, 3));
        let largest = expected.iter().fold(0.0, |most, value| value.abs().max(most));
        for (ours, theirs) in together.iter().zip(expected) {
            assert!((ours - theirs).abs() < 0.01 * largest, "{ours} for {theirs}");
        }
        assert_eq!(
            Vec::from_iter((0..count).flat_map(|token| ours(token..token + 1, 1))),
            together
        );
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        unsafe { sys::ggml_free(self.0) }
    }
}

#[test]
fn a_product_is_llama_cpps_and_the_same_in_any_batch() {
    for (width, rows, count) in [(32, 16, 1), (96, 80, 7), (960, 48, 33)] {
        let graph = Graph::new();
        let weights = graph.tensor(GGML_TYPE_Q8_0, [width, rows, 1], |x| x);
        // Mostly zeros, so that some blocks have nothing else.
        let tokens = graph.tensor(GGML_TYPE_F32, [width, count, 1], |x| {
            if x.abs() > 0.9 { 50.0 * x } else { 0.0 }
        });
        graph.check(count, |some| unsafe {
            sys::ggml_mul_mat(graph.0, weights, graph.rows(tokens, &some))
        });
    }
}

#[test]
fn attention_is_llama_cpps_and_the_same_in_any_batch() {
    for (width, heads, shared, cells, count) in
        [(64, 1, 1, 2, 9), (64, 6, 2, 100, 5), (128, 4, 4, 256, 3)]
    {
        let graph = Graph::new();
        let queries = graph.tensor(GGML_TYPE_F32, [width, count, heads], |x| 4.0 * x);
        let [keys, values] =
            [(); 2].map(|()| graph.tensor(GGML_TYPE_BF16, [width, cells, shared], |x| x));
        let mask = graph.tensor(GGML_TYPE_F16, [cells, count, 1], |x| {
            if x < 0.0 { f32::NEG_INFINITY } else { x }
        });
        graph.check(count, |some| unsafe {
            let (queries, mask) = (graph.rows(queries, &some), graph.rows(mask, &some));
            sys::ggml_flash_attn_ext(graph.0, queries, keys, values, mask, 0.2, 0.0, 0.0)
        });
    }
}
