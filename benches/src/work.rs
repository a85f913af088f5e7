//! The input, the text that it should give, and how often to repeat a run.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::text::Digest;

pub const BLOCK: u32 = 256;

/// Seeded and uniform in 0..1. A shorter input is the start of a longer one.
pub fn input(len: u32) -> Vec<f32> {
    let mut state = 1u64;
    let next = |_| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    (0..len).map(next).collect()
}

/// The text when every `step`-th thread prints its line. Ours and the peers' are all held to it.
pub fn printed(x: &[f32], step: u32) -> Digest {
    Digest::expected((x.len() as u32).div_ceil(step), |line, out| {
        let i = line * step;
        writeln!(out, "i={i} x={:.6}", 2.0 * x[i as usize]).unwrap();
    })
}

/// Calls `run` nine times, or as few as three if it is slow.
pub fn repeat(mut run: impl FnMut() -> Result<()>) -> Result<()> {
    const ENOUGH: Duration = Duration::from_millis(1200);
    let start = Instant::now();
    (0..9)
        .take_while(|&done| done < 3 || start.elapsed() < ENOUGH)
        .try_for_each(|_| run())
}

/// The seconds that `run` takes.
pub fn wall_time(run: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    run()?;
    Ok(start.elapsed().as_secs_f64())
}

/// In millions a second.
pub fn rate(count: u64, seconds: f64) -> f64 {
    count as f64 / seconds / 1e6
}
