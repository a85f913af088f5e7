//! The first load of a kernel with 100 calls, and its size.

use anyhow::{Context, Result};
use cust::memory::DeviceBuffer;
use cust::module::Module;
use gprint::Logger;
use many_calls::{ROUNDS, many_calls};

use super::card::new_stream;
use super::{images, stdout};
use crate::child::sample;
use crate::text::Digester;
use crate::work::{input, wall_time};

/// It must be the first to start CUDA in its process.
pub fn measure() -> Result<()> {
    const RUNS: usize = 5;
    // SAFETY: the process has no other thread yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };
    let (stream, x, text) = (new_stream()?, input(ROUNDS as u32), Digester::default());
    let logger = Logger::builder().writer(text.clone()).build()?;
    // SAFETY: `x` has `ROUNDS` elements.
    unsafe { logger.emulate(1, 1, || many_calls(x.as_ptr().cast())) }?;
    let (expected, x) = (text.take(), DeviceBuffer::from_slice(&x)?);

    // Gives the seconds from the PTX to the end of a launch of one thread.
    let time = |load: &dyn Fn() -> Result<Module>| {
        let mut module = None;
        wall_time(|| {
            let kernel = module.insert(load()?).get_function("many_calls")?;
            // SAFETY: as above.
            unsafe { cust::launch!(kernel<<<1, 1, 0, stream>>>(x.as_device_ptr())) }?;
            logger.sync(&stream)?;
            stdout::flush_c();
            Ok(())
        })
    };
    // The first round starts the driver's compiler, and makes the ring and printf's FIFO.
    for round in 0..=RUNS {
        let fresh = |ptx: &str| format!("// Round {round}\n{ptx}");
        let ours = time(&|| Ok(logger.load_ptx(fresh(images::MANY_CALLS), &[])?))?;
        text.take().check(expected).context("gprint")?;
        let cpp = time(&|| Ok(logger.load_ptx(fresh(images::CPP_MANY_CALLS), &[])?))?;
        text.take().check(expected).context("gprint in C++")?;
        let theirs = stdout::checked(expected, || {
            time(&|| Ok(Module::from_ptx(fresh(images::PEER_MANY_CALLS), &[])?))
        })?;
        if round > 0 {
            sample("load", 1e3 * ours);
            sample("cpp-load", 1e3 * cpp);
            sample("printf-load", 1e3 * theirs);
        }
    }
    let kilobytes = |bytes: usize| (bytes as f64 / 1e3).round();
    sample("cubin", kilobytes(images::MANY_CALLS_CUBIN_BYTES));
    sample("cpp-cubin", kilobytes(images::CPP_MANY_CALLS_CUBIN_BYTES));
    sample(
        "printf-cubin",
        kilobytes(images::PEER_MANY_CALLS_CUBIN_BYTES),
    );
    Ok(())
}
