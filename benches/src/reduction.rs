//! The emulator's speed on a kernel that logs nothing, and whose threads often wait for each other.

use anyhow::{Result, ensure};
use bench_kernels::reduction::sum;
use gprint::Logger;

use crate::child::sample;
use crate::work::{BLOCK, rate, repeat, wall_time};

const THREADS: u32 = 1 << 20;

pub fn emulated() -> Result<()> {
    let x: Vec<u32> = (0..THREADS).map(|i| i % 1000).collect();
    let (expected, logger) = (x.iter().sum::<u32>(), Logger::new()?);
    let run = || {
        let mut total = 0;
        let out = &raw mut total;
        // SAFETY: `x` has an element for each thread, and blocks are whole warps.
        let launch = || unsafe { logger.emulate(THREADS / BLOCK, BLOCK, || sum(x.as_ptr(), out)) };
        let seconds = wall_time(|| Ok(launch()?))?;
        ensure!(total == expected, "the sum is {total}, not {expected}");
        Ok(seconds)
    };
    run()?;
    repeat(|| run().map(|seconds| sample("reduction", rate(THREADS.into(), seconds))))
}
