//! The floors: the same kernel, storing its 8 bytes plainly.

use anyhow::{Result, ensure};
use cust::memory::{DeviceBuffer, LockedBuffer};
use cust::module::Module;

use super::{PTX, Scale, Span, THREADS, open};
use crate::child::sample;
use crate::work::{BLOCK, rate, repeat};

pub fn mapped() -> Result<()> {
    open()?;
    // With unified addressing, pinned memory is mapped, and at the host's address.
    let mut out = LockedBuffer::new(&0u64, THREADS as usize)?;
    measure("floor-mapped", out.as_mut_ptr() as u64, || {
        let stored = out.to_vec();
        out.fill(0);
        Ok(stored)
    })
}

pub fn device() -> Result<()> {
    open()?;
    let mut out = DeviceBuffer::<u64>::zeroed(THREADS as usize)?;
    measure("floor-device", out.as_device_ptr().as_raw(), || {
        let stored = out.as_host_vec()?;
        out.set_zero()?;
        Ok(stored)
    })
}

/// `take` gives the [`THREADS`] words at `out`, and clears them.
fn measure(row: &str, out: u64, mut take: impl FnMut() -> Result<Vec<u64>>) -> Result<()> {
    let (scale, module) = (Scale::new(THREADS)?, Module::from_ptx(PTX, &[])?);
    let (kernel, stream) = (module.get_function("scale_store")?, &scale.stream);
    let (x, y) = (scale.x.as_device_ptr(), scale.y.as_device_ptr());
    let launch = || {
        // SAFETY: all three buffers have `THREADS` elements, and are read only after the launch.
        Ok(unsafe {
            cust::launch!(kernel<<<THREADS / BLOCK, BLOCK, 0, stream>>>(x, y, THREADS, out))
        }?)
    };
    let mut run = || {
        let seconds = Span::around(stream, launch)?.seconds()?;
        let payloads = (0..).zip(&scale.input);
        let payloads = payloads.map(|(i, x)| i | u64::from((2.0 * x).to_bits()) << 32);
        ensure!(payloads.eq(take()?), "the stored words are wrong");
        Ok(seconds)
    };
    run()?;
    repeat(|| run().map(|seconds| sample(row, rate(THREADS.into(), seconds))))
}
