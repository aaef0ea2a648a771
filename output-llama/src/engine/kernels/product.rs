//! A matrix of Q8_0 weights times a batch of tokens.
//!
//! Sixteen rows of weights are laid side by side, one in each lane, and then serve every token.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::ffi::{c_int, c_void};
use std::slice;

use bytemuck::must_cast as cast;
use llama_cpp_sys_2::{GGML_TYPE_F32, GGML_TYPE_Q8_0};

use super::{LANES, Tensor, is_plain, row, shape};

/// How many numbers share a scale.
const BLOCK: usize = 32;
/// How many tokens share each load of weights.
const GROUP: usize = 4;

/// A block of one row, as GGUF stores it.
#[repr(C)]
struct Stored {
    scale: u16,
    bytes: [i8; BLOCK],
}

/// A block of 16 rows. Each vector has four bytes of each row, plus 128, since VNNI needs one side unsigned.
struct Weights {
    quads: [__m512i; 8],
    scales: __m512,
}

/// A block of one token, rounded to bytes.
struct Input {
    quads: [i32; 8],
    scale: f32,
    /// Takes back what the weights' 128 adds.
    offset: i32,
}

pub unsafe fn suits(node: &Tensor) -> bool {
    // SAFETY: a product has two sources.
    let (weights, tokens) = unsafe { (&*node.src[0], &*node.src[1]) };
    is_plain(weights, GGML_TYPE_Q8_0)
        && is_plain(tokens, GGML_TYPE_F32)
        && is_plain(node, GGML_TYPE_F32)
        && node.ne[2] == 1
        && weights.ne[0] > 0
        && shape(weights)[1].is_multiple_of(LANES)
}

#[target_feature(enable = "avx512f,avx512vnni")]
pub unsafe extern "C" fn run(node: *mut Tensor, thread: c_int, threads: c_int, _: *mut c_void) {
    // SAFETY: `suits` has checked the types and shapes, and each thread writes its own rows.
    unsafe {
        let (node, matrix, tokens) = (&*node, &*(*node).src[0], &*(*node).src[1]);
        let ([width, rows, ..], count) = (shape(matrix), shape(tokens)[1]);
        let blocks = width / BLOCK;
        let mut inputs = Vec::with_capacity(count * blocks);
        for token in 0..count {
            for block in slice::from_raw_parts(row(tokens, token, 0), blocks) {
                inputs.push(round(block));
            }
        }
        let share = |thread: c_int| rows / LANES * thread as usize / threads as usize * LANES;
        let mut weights = Vec::with_capacity(blocks);
        for first in (share(thread)..share(thread + 1)).step_by(LANES) {
            weights.clear();
            for block in 0..blocks {
                // The next rows are fetched meanwhile, since the CPU can't foresee 16 short runs.
                let ahead = row::<Stored>(matrix, first + LANES, 0).wrapping_add(block * LANES);
                for byte in (0..LANES * size_of::<Stored>()).step_by(64) {
                    _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_byte_add(byte).cast());
                }
                weights.push(interleave(from_fn(|lane| {
                    &*row::<Stored>(matrix, first + lane, 0).add(block)
                })));
            }
            let store = |token, sums| {
                *row::<[f32; LANES]>(node, token, 0).add(first / LANES) = cast::<__m512, _>(sums)
            };
            let grouped = count - count % GROUP;
            for token in (0..grouped).step_by(GROUP) {
                let sums = multiply::<GROUP>(&weights, &inputs[token * blocks..]);
                (token..).zip(sums).for_each(|(token, sums)| store(token, sums));
            }
            for token in grouped..count {
                store(token, multiply::<1>(&weights, &inputs[token * blocks..])[0]);
            }
        }
    }
}

/// The products of 16 rows with each of the first `N` tokens in `inputs`.
#[target_feature(enable = "avx512f,avx512vnni")]
fn multiply<const N: usize>(weights: &[Weights], inputs: &[Input]) -> [__m512; N] {
    let tokens: [_; N] = from_fn(|token| &inputs[token * weights.len()..][..weights.len()]);
    let mut sums = [_mm512_setzero_ps(); N];
    for (block, weights) in weights.iter().enumerate() {
        for (sum, token) in sums.iter_mut().zip(tokens) {
            let input = &token[block];
            let mut dot = _mm512_set1_epi32(input.offset);
            for (&weights, &quad) in weights.quads.iter().zip(&input.quads) {
                dot = _mm512_dpbusd_epi32(dot, weights, _mm512_set1_epi32(quad));
            }
            let scales = _mm512_mul_ps(weights.scales, _mm512_set1_ps(input.scale));
            *sum = _mm512_fmadd_ps(_mm512_cvtepi32_ps(dot), scales, *sum);
        }
    }
    sums
}

#[inline]
#[target_feature(enable = "avx512f")]
fn interleave(rows: [&Stored; LANES]) -> Weights {
    let (mut quads, mut scales) = ([_mm512_setzero_si512(); 8], [0; LANES]);
    for (pair, quads) in quads.iter_mut().enumerate() {
        let (low, high) = (rows[2 * pair], rows[2 * pair + 1]);
        let both =
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(cast(low.bytes)), cast(high.bytes));
        *quads = _mm512_xor_si512(both, _mm512_set1_epi8(i8::MIN));
        (scales[2 * pair], scales[2 * pair + 1]) = (low.scale, high.scale);
    }
    // Dealing 16 rows of 8 into evens and odds three times leaves 8 rows of 16.
    let evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    let odds = _mm512_add_epi32(evens, _mm512_set1_epi32(1));
    for _ in 0..3 {
        let dealt = quads;
        for pair in 0..4 {
            let (low, high) = (dealt[2 * pair], dealt[2 * pair + 1]);
            quads[pair] = _mm512_permutex2var_epi32(low, evens, high);
            quads[pair + 4] = _mm512_permutex2var_epi32(low, odds, high);
        }
    }
    Weights { quads, scales: _mm512_cvtph_ps(cast(scales)) }
}

/// Scales a block so that its largest number is 127, as llama.cpp does.
#[inline]
#[target_feature(enable = "avx512f")]
fn round(block: &[f32; BLOCK]) -> Input {
    let [low, high] = cast(*block);
    let largest = _mm512_reduce_max_ps(_mm512_max_ps(_mm512_abs_ps(low), _mm512_abs_ps(high)));
    let factor = _mm512_set1_ps((127.0 / largest).min(f32::MAX));
    let rounded = |half| _mm512_cvtps_epi32(_mm512_mul_ps(half, factor));
    let (low, high) = (rounded(low), rounded(high));
    Input {
        quads: cast([_mm512_cvtepi32_epi8(low), _mm512_cvtepi32_epi8(high)]),
        scale: largest / 127.0,
        offset: _mm512_reduce_add_epi32(_mm512_add_epi32(low, high)).wrapping_mul(-128),
    }
}
