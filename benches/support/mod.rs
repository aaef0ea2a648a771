//! Times rivals in interleaved rounds, so that a busy machine slows them alike.

use std::time::{Duration, Instant};

const ROUNDS: usize = 31;
const ROUND: Duration = Duration::from_millis(10);

/// The median time of one call of each rival.
pub fn race<const N: usize>(mut rivals: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut time = |index: usize, calls: u32| {
        let started = Instant::now();
        (0..calls).for_each(|_| rivals[index]());
        started.elapsed() / calls
    };
    let calls: [u32; N] =
        std::array::from_fn(|index| ROUND.div_duration_f64(time(index, 5)).ceil() as u32);
    let rounds: Vec<[Duration; N]> =
        (0..ROUNDS).map(|_| std::array::from_fn(|index| time(index, calls[index]))).collect();
    std::array::from_fn(|index| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[index]).collect();
        *times.select_nth_unstable(ROUNDS / 2).1
    })
}
