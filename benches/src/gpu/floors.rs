//! The floors: the same kernel, storing its 8 bytes plainly.

use anyhow::{Result, ensure};
use cust::memory::{DeviceBuffer, LockedBuffer};
use cust::module::Module;

use super::images;
use super::scale::{Scale, THREADS};
use super::timing::Span;
use crate::work::BLOCK;

enum Out {
    Mapped(LockedBuffer<u64>),
    Device(DeviceBuffer<u64>),
}

pub(super) struct Floor {
    scale: Scale,
    module: Module,
    out: Out,
}

impl Floor {
    pub(super) fn new(memory: gprint::Memory) -> Result<Self> {
        let (scale, len) = (Scale::new(THREADS)?, THREADS as usize);
        Ok(Self {
            scale,
            module: Module::from_ptx(images::KERNELS, &[])?,
            out: match memory {
                gprint::Memory::Mapped => Out::Mapped(LockedBuffer::new(&0, len)?),
                _ => Out::Device(DeviceBuffer::zeroed(len)?),
            },
        })
    }

    /// The seconds of one launch. Every word that it stores is checked, and cleared.
    pub(super) fn time(&mut self) -> Result<f64> {
        let Scale {
            x,
            y,
            stream,
            input,
        } = &self.scale;
        let kernel = self.module.get_function("scale_store")?;
        let out = match &mut self.out {
            // With unified addressing, pinned memory is mapped, and at the host's address.
            Out::Mapped(out) => out.as_mut_ptr() as u64,
            Out::Device(out) => out.as_device_ptr().as_raw(),
        };
        let (x, y, grid) = (x.as_device_ptr(), y.as_device_ptr(), THREADS / BLOCK);
        let launch = || {
            // SAFETY: all three buffers have `THREADS` elements, and are read only after the launch.
            Ok(unsafe { cust::launch!(kernel<<<grid, BLOCK, 0, stream>>>(x, y, THREADS, out)) }?)
        };
        let seconds = Span::around(stream, launch)?.seconds()?;
        let payloads = (0..).zip(input);
        let payloads = payloads.map(|(i, x)| i | u64::from((2.0 * x).to_bits()) << 32);
        let is_right = match &mut self.out {
            Out::Mapped(out) => payloads.eq(out.iter_mut().map(std::mem::take)),
            Out::Device(out) => {
                let stored = out.as_host_vec()?;
                out.set_zero()?;
                payloads.eq(stored)
            }
        };
        ensure!(is_right, "the stored words are wrong");
        Ok(seconds)
    }
}
