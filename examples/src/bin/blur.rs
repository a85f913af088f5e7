//! A kernel beside its serial reference. Without the argument `fixed`, it loads a wrong halo cell.
//!
//! ```sh
//! GPRINT_DUMP=run.gplog GPRINT_CONSOLE=0 blur
//! gprint diff run.gplog run-host.gplog --key row,column    # where do the two part?
//! ```

use std::process::ExitCode;

use example_kernels::blur::{COLUMNS, TILE, blurred, cell};
use gprint_examples::Result;

const CELLS: usize = 2 * COLUMNS;
const GRID: u32 = (CELLS / TILE) as u32;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let is_fixed = match std::env::args().nth(1).as_deref() {
        None => false,
        Some("fixed") => true,
        Some(_) => return Err("usage: blur [fixed]".into()),
    };
    let x = Vec::from_iter((0..CELLS).map(|i| (i % 10) as f32));
    let reference = (0..CELLS).map(|i| {
        let (row, column) = (i / COLUMNS, i % COLUMNS);
        blurred(
            row,
            column,
            [column.wrapping_sub(1), column, column + 1].map(|at| cell(&x, row, at)),
        )
    });
    let wrong = blur(&x, is_fixed)?
        .into_iter()
        .zip(reference)
        .filter(|(got, right)| got != right);
    println!("{} of {CELLS} cells are wrong", wrong.count());
    Ok(())
}

#[cfg(feature = "gpu")]
fn blur(x: &[f32], is_fixed: bool) -> Result<Vec<f32>> {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let (_context, logger) = (gprint_examples::open_gpu()?, gprint::logger());
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (x, y) = (
        DeviceBuffer::from_slice(x)?,
        DeviceBuffer::<f32>::zeroed(CELLS)?,
    );
    // SAFETY: the arguments are the kernel's, and `y` has an element for each thread.
    unsafe {
        gprint::launch!(logger, module.blur<<<GRID, TILE as u32, 0, stream>>>(x.as_device_ptr(), x.len(), y.as_device_ptr(), is_fixed))?;
    }
    Ok(y.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn blur(x: &[f32], is_fixed: bool) -> Result<Vec<f32>> {
    use example_kernels::blur::blur;

    eprintln!("Running on the emulator");
    let mut y = vec![0.0; CELLS];
    // SAFETY: `y` has an element for each thread.
    unsafe {
        gprint::launch!(gprint::logger(), blur<<<GRID, TILE as u32>>>(x, y.as_mut_ptr(), is_fixed))
    }?;
    Ok(y)
}
