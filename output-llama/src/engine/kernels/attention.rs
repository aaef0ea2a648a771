//! Attention over BF16 cells.
//!
//! In a shared cache most cells belong to other requests, so each token first lists those that it sees.

use std::arch::x86_64::*;
use std::f32::consts::{LN_2, LOG2_E};
use std::ffi::{c_int, c_void};
use std::slice;

use bytemuck::must_cast as cast;
use llama_cpp_sys_2::{GGML_TYPE_BF16, GGML_TYPE_F16, GGML_TYPE_F32};

use super::{LANES, Tensor, is_plain, row, shape};

const PARTS: usize = 4;
const RUN: usize = PARTS * LANES;
/// As many of a head's numbers as are worked on at once.
type Run<T> = [[T; LANES]; PARTS];
/// Minus infinity in F16, which masks a cell.
const HIDDEN: u16 = 0xFC00;

/// Plain attention only: no ALiBi, soft cap or sinks.
pub unsafe fn suits(node: &Tensor) -> bool {
    let kinds = [GGML_TYPE_F32, GGML_TYPE_BF16, GGML_TYPE_BF16, GGML_TYPE_F16];
    // SAFETY: a source is null or a tensor.
    let sources = node.src.map(|source| unsafe { source.as_ref() });
    let [Some(queries), Some(keys), Some(values), Some(mask), None, ..] = sources else {
        return false;
    };
    [queries, keys, values, mask]
        .into_iter()
        .zip(kinds)
        .all(|(source, kind)| is_plain(source, kind))
        && [keys, values].iter().all(|cells| shape(cells)[0].is_multiple_of(RUN))
        && keys.ne[2] == values.ne[2]
        && mask.ne[2] == 1
        && node.op_params[1..3] == [0, 0]
}

/// `scale` has the bits of the factor for the scores.
#[target_feature(enable = "avx512f")]
pub unsafe extern "C" fn run(node: *mut Tensor, thread: c_int, threads: c_int, scale: *mut c_void) {
    // SAFETY: `suits` has checked the types and shapes, and each thread writes its own heads.
    unsafe {
        let (node, scale) = (&*node, f32::from_bits(scale as u32));
        let [queries, keys, values, mask] = [0, 1, 2, 3].map(|source| &*node.src[source]);
        let ([width, tokens, heads, _], [_, cells, shared_heads, _]) =
            (shape(queries), shape(keys));
        let (mut seen, mut scores) = (Vec::new(), Vec::new());
        for token in 0..tokens {
            seen.clear();
            for (cell, &bias) in
                slice::from_raw_parts(row::<u16>(mask, token, 0), cells).iter().enumerate()
            {
                if bias != HIDDEN {
                    seen.push((cell, _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(bias.into())))));
                }
            }
            let is_ours =
                |head: &usize| (token * heads + head) % threads as usize == thread as usize;
            for head in (0..heads).filter(is_ours) {
                let shared = head * shared_heads / heads;
                scores.clear();
                scores.extend(seen.iter().map(|&(_, bias)| bias));
                for run in 0..width / RUN {
                    let query = cast(*row::<Run<f32>>(queries, token, head).add(run));
                    let (first, stride) = (row::<Run<u16>>(keys, 0, shared).add(run), keys.nb[1]);
                    for (score, &(cell, _)) in scores.iter_mut().zip(&seen) {
                        *score += scale * dot(&query, &*first.wrapping_byte_add(cell * stride));
                    }
                }
                scores.resize(seen.len().next_multiple_of(LANES), f32::NEG_INFINITY);
                let factor = _mm512_set1_ps(exponentiate(&mut scores).max(1.0).recip());
                for run in 0..shape(values)[0] / RUN {
                    let (first, stride) =
                        (row::<Run<u16>>(values, 0, shared).add(run), values.nb[1]);
                    let mut sums = [_mm512_setzero_ps(); PARTS];
                    for (&weight, &(cell, _)) in scores.iter().zip(&seen) {
                        for (sum, &part) in
                            sums.iter_mut().zip(&*first.wrapping_byte_add(cell * stride))
                        {
                            *sum = _mm512_fmadd_ps(widen(part), _mm512_set1_ps(weight), *sum);
                        }
                    }
                    *row::<Run<f32>>(node, head, token).add(run) =
                        cast(sums.map(|sum| _mm512_mul_ps(sum, factor)));
                }
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn dot(query: &[__m512; PARTS], key: &Run<u16>) -> f32 {
    let mut sum = _mm512_setzero_ps();
    for (&query, &key) in query.iter().zip(key) {
        sum = _mm512_fmadd_ps(query, widen(key), sum);
    }
    _mm512_reduce_add_ps(sum)
}

/// A BF16 number is the upper half of an `f32`.
#[inline]
#[target_feature(enable = "avx512f")]
fn widen(halves: [u16; LANES]) -> __m512 {
    _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(cast(halves))))
}

/// Replaces each score by its exponential, relative to the largest, and returns their sum.
#[inline]
#[target_feature(enable = "avx512f")]
fn exponentiate(scores: &mut [f32]) -> f32 {
    let (all, (scores, _)) = (|number| _mm512_set1_ps(number), scores.as_chunks_mut::<LANES>());
    let largest =
        scores.iter().fold(all(f32::MIN), |most, chunk| _mm512_max_ps(most, cast(*chunk)));
    let (largest, mut total) = (all(_mm512_reduce_max_ps(largest)), all(0.0));
    for chunk in scores {
        // The floor keeps the results clear of subnormal numbers, which are slow.
        let x = _mm512_max_ps(all(-60.0), _mm512_sub_ps(cast(*chunk), largest));
        // e^x is 2^n times e^rest, and a Taylor series gives that, since the rest is small.
        let n = _mm512_roundscale_ps::<0>(_mm512_mul_ps(x, all(LOG2_E)));
        let rest = _mm512_fnmadd_ps(n, all(LN_2), x);
        let series =
            [120.0, 24.0, 6.0, 2.0, 1.0, 1.0].iter().fold(all(1.0 / 720.0), |sum, factorial| {
                _mm512_fmadd_ps(sum, rest, all(1.0 / factorial))
            });
        let power = _mm512_scalef_ps(series, n);
        total = _mm512_add_ps(total, power);
        *chunk = cast(power);
    }
    _mm512_reduce_add_ps(total)
}
