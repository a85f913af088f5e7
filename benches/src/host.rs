//! The measurements that need no GPU.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bench_kernels::scale::scale_print;
use gprint::{Logger, Memory};

use crate::child::{Measurement, sample};
use crate::text::Digester;
use crate::work::{BLOCK, input, printed, rate, repeat, wall_time};

pub fn measurements() -> [Measurement; 4] {
    [
        Measurement {
            overflows: true,
            ..Measurement::new("ring-bytes", ring_bytes)
        },
        Measurement::new("idle", idle),
        Measurement::new("new", new_logger),
        Measurement::new("emulator", emulator),
    ]
}

fn emulate(logger: &Logger, x: &[f32]) -> Result<()> {
    let (n, mut y) = (x.len() as u32, vec![0.0; x.len()]);
    let (x, y) = (x.as_ptr(), y.as_mut_ptr());
    // SAFETY: both have `n` elements.
    Ok(unsafe { logger.emulate(n.div_ceil(BLOCK), BLOCK, || scale_print(x, y, n)) }?)
}

/// Runs `scale_print` on the GPU if there is one, then `after` while the module is still attached.
fn print_then(logger: &Logger, threads: u32, after: impl FnOnce() -> Result<()>) -> Result<()> {
    #[cfg(feature = "gpu")]
    let _attached = crate::gpu::ours::launch_once(logger, "scale_print", threads)?;
    #[cfg(not(feature = "gpu"))]
    emulate(logger, &input(threads))?;
    after()
}

fn emulator() -> Result<()> {
    let (x, text) = (input(1 << 20), Digester::default());
    let expected = printed(&x, 1);
    let logger = Logger::builder().writer(text.clone()).build()?;
    let run = || {
        let seconds = wall_time(|| emulate(&logger, &x))?;
        text.take().check(expected).map(|()| seconds)
    };
    run()?;
    repeat(|| run().map(|seconds| sample("emulator", rate(expected.lines, seconds))))
}

fn new_logger() -> Result<()> {
    for _ in 0..21 {
        let start = Instant::now();
        let logger = Logger::new()?;
        sample("new", start.elapsed().as_secs_f64() * 1e6);
        // A logger that is never used says so.
        emulate(&logger, &input(1))?;
    }
    Ok(())
}

/// Counts the warps whose records fit a ring that is not drained meanwhile.
fn ring_bytes() -> Result<()> {
    const RING: u64 = 1 << 20;
    const THREADS: u32 = 1 << 18;
    let text = Digester::default();
    let builder = Logger::builder().ignore_environment().ring_size(RING);
    let logger = builder
        .memory(Memory::Device)
        .writer(text.clone())
        .build()?;
    print_then(&logger, THREADS, || {
        let kept = text.take().lines;
        let is_full = (1..THREADS.into()).contains(&kept) && kept.is_multiple_of(32);
        ensure!(is_full, "the ring kept {kept} of {THREADS} records");
        // Rounding down leaves out the ring's end, where no whole batch fits.
        sample("ring-bytes", (RING / (kept / 32)) as f64 / 32.0);
        Ok(())
    })
}

/// The time of the whole process, so the driver's threads count against the logger.
fn idle() -> Result<()> {
    let logger = Logger::new()?;
    print_then(&logger, 1 << 16, || {
        sleep(Duration::from_millis(200));
        for _ in 0..3 {
            let (start, before) = (Instant::now(), cpu_seconds()?);
            sleep(Duration::from_secs(1));
            let share = (cpu_seconds()? - before) / start.elapsed().as_secs_f64();
            sample("idle", 100.0 * share);
        }
        Ok(())
    })
}

fn cpu_seconds() -> Result<f64> {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only writes `time`.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    ensure!(status == 0, std::io::Error::last_os_error());
    Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}
