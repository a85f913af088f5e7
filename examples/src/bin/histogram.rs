//! A histogram that counts one value past its last bin. With the argument `fixed`, it doesn't.
//!
//! ```sh
//! histogram    # a GPU loses the count in silence; the emulator names the thread and the line
//! ```

use std::process::ExitCode;

use example_kernels::histogram::BINS;
use gprint::Logger;
use gprint_examples::Result;

const GRID: u32 = 4;
const BLOCK: u32 = 64;
/// The only index with 100%.
const FULL_MARKS: usize = 141;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let is_fixed = match std::env::args().nth(1).as_deref() {
        None => false,
        Some("fixed") => true,
        Some(_) => return Err("usage: histogram [fixed]".into()),
    };
    let mut percentages: Vec<_> = (0..GRID * BLOCK).map(|n| n * 37 % 100).collect();
    percentages[FULL_MARKS] = 100;
    let counts = histogram(&Logger::new()?, &percentages, is_fixed)?;
    let counted: u32 = counts.iter().sum();
    println!(
        "{counted} of {} values were counted: {counts:?}",
        percentages.len()
    );
    Ok(())
}

#[cfg(feature = "gpu")]
fn histogram(logger: &Logger, percentages: &[u32], is_fixed: bool) -> Result<Vec<u32>> {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let percentages = DeviceBuffer::from_slice(percentages)?;
    let counts = DeviceBuffer::from_slice(&[0u32; BINS])?;
    // SAFETY: the arguments are the kernel's. Its planted bug stays within the block's shared memory.
    unsafe {
        gprint::launch!(logger, module.histogram<<<GRID, BLOCK, 0, stream>>>(
            percentages.as_device_ptr(), percentages.len(), counts.as_device_ptr(), is_fixed
        ))?;
    }
    Ok(counts.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn histogram(logger: &Logger, percentages: &[u32], is_fixed: bool) -> Result<Vec<u32>> {
    use example_kernels::histogram::histogram;

    eprintln!("Running on the emulator");
    let mut counts = vec![0; BINS];
    let out = counts.as_mut_ptr();
    // SAFETY: `counts` has an element for each bin. The emulator catches the planted overrun.
    unsafe { logger.emulate(GRID, BLOCK, || histogram(percentages, out, is_fixed)) }?;
    Ok(counts)
}
