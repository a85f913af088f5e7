//! The work of most rows, `y[i] = 2 * x[i]`: its kernels, buffers and expected text.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use cust::function::Function;
use cust::memory::DeviceBuffer;
use cust::stream::Stream;

use super::card::new_stream;
use crate::text::Digest;
use crate::work::{BLOCK, input, printed};

pub const THREADS: u32 = 1 << 24;

/// The text when all of [`THREADS`] print.
pub fn all_printed() -> Digest {
    static DIGEST: OnceLock<Digest> = OnceLock::new();
    *DIGEST.get_or_init(|| printed(&input(THREADS), 1))
}

/// The buffers of the `scale` kernels, and a stream.
pub struct Scale {
    pub input: Vec<f32>,
    pub x: DeviceBuffer<f32>,
    pub y: DeviceBuffer<f32>,
    pub stream: Stream,
}

impl Scale {
    pub fn new(threads: u32) -> Result<Self> {
        let (stream, input) = (new_stream()?, input(threads));
        Ok(Self {
            x: DeviceBuffer::from_slice(&input)?,
            y: DeviceBuffer::zeroed(input.len())?,
            input,
            stream,
        })
    }

    /// `kernel` is one of those that take `(x, y, n)`.
    pub fn launch(&self, kernel: &Function<'_>) -> Result<()> {
        let (n, stream) = (self.input.len() as u32, &self.stream);
        let (x, y) = (self.x.as_device_ptr(), self.y.as_device_ptr());
        let (grid, block) = (n.div_ceil(BLOCK), n.min(BLOCK));
        // SAFETY: both buffers have `n` elements, and only this stream uses them.
        Ok(unsafe { cust::launch!(kernel<<<grid, block, 0, stream>>>(x, y, n)) }?)
    }

    /// Checks `y`, and clears it.
    pub fn check_result(&mut self) -> Result<()> {
        let doubled = self.input.iter().map(|x| 2.0 * x);
        ensure!(doubled.eq(self.y.as_host_vec()?), "y is not 2 * x");
        Ok(self.y.set_zero()?)
    }
}
