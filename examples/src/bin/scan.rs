//! A block scan that lacks the barrier after its write. With the argument `before` it lacks the one
//! before it instead, and with `fixed` neither.
//!
//! ```sh
//! GPRINT_DUMP=forward.gplog scan                            # right, by luck
//! GPRINT_DUMP=reverse.gplog GPRINT_SCHEDULE=reverse scan    # wrong
//! gprint diff forward.gplog reverse.gplog                   # which read went wrong first?
//! ```
//!
//! examples/tests/planted_bugs.rs finds the same with one call.

use std::process::ExitCode;

use example_kernels::scan::BLOCK;
use gprint::Logger;
use gprint_examples::Result;

const GRID: u32 = 4;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let (before, after) = match std::env::args().nth(1).as_deref() {
        None => (true, false),
        Some("before") => (false, true),
        Some("fixed") => (true, true),
        Some(_) => return Err("usage: scan [before | fixed]".into()),
    };
    let logger = Logger::builder().dump("scan-{n}.gplog").build()?;
    let sums = scan(&logger, vec![1; GRID as usize * BLOCK], before, after)?;
    let is_wrong = |&(i, &sum): &(usize, &u32)| sum as usize != i % BLOCK + 1;
    let wrong = sums.iter().enumerate().filter(is_wrong).count();
    println!("{wrong} of {} sums are wrong", sums.len());
    Ok(())
}

#[cfg(feature = "gpu")]
fn scan(logger: &Logger, x: Vec<u32>, before: bool, after: bool) -> Result<Vec<u32>> {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let x = DeviceBuffer::from_slice(&x)?;
    // SAFETY: the arguments are the kernel's, and `x` has an element for each thread.
    unsafe {
        gprint::launch!(logger, module.scan<<<GRID, BLOCK as u32, 0, stream>>>(x.as_device_ptr(), before, after))?;
    }
    Ok(x.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn scan(logger: &Logger, mut x: Vec<u32>, before: bool, after: bool) -> Result<Vec<u32>> {
    use example_kernels::scan::scan;

    eprintln!("Running on the emulator");
    let data = x.as_mut_ptr();
    // SAFETY: `x` has an element for each thread. The race is among one block's threads, which the
    // emulator never runs at once.
    unsafe { logger.emulate(GRID, BLOCK as u32, || scan(data, before, after)) }?;
    Ok(x)
}
