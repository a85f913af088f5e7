//! A logger with the benchmark's module.

use anyhow::Result;
use cust::module::Module;
use cust::stream::Stream;
use gprint::{Builder, Logger, Memory};
use log::LevelFilter;

use super::card::open;
use super::images;
use super::scale::Scale;
use super::timing::Span;
use crate::text::{Digest, Digester};

/// It holds the largest launch, so no writer waits for the host.
pub const LARGE_RING: u64 = 256 << 20;

pub struct Attached {
    pub module: Module,
    pub logger: Logger,
}

impl Attached {
    pub fn new(builder: Builder) -> Result<Self> {
        open()?;
        let logger = builder.build()?;
        let module = logger.load_ptx(images::KERNELS, &[])?;
        Ok(Self { module, logger })
    }

    /// With a large ring, and a digest of its text.
    pub fn digested(memory: Memory) -> Result<(Self, Digester)> {
        let text = Digester::default();
        let builder = Logger::builder().memory(memory).ring_size(LARGE_RING);
        Ok((Self::new(builder.writer(text.clone()))?, text))
    }

    /// The kernel's own seconds. Its text is checked.
    pub fn time(
        &self,
        stream: &Stream,
        (text, expected): (&Digester, Digest),
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<f64> {
        let span = Span::around(stream, launch)?;
        self.logger.sync(stream)?;
        text.take().check(expected)?;
        span.seconds()
    }

    /// Launches `scale_print` several times, and syncs once.
    pub fn print(&self, scale: &Scale, launches: u32) -> Result<()> {
        let kernel = self.module.get_function("scale_print")?;
        (0..launches).try_for_each(|_| scale.launch(&kernel))?;
        Ok(self.logger.sync(&scale.stream)?)
    }
}

/// A logger that stops `gdebug!` on the device, and a digest of its text.
pub fn switched_off() -> Result<(Attached, Digester)> {
    let text = Digester::default();
    let builder = Logger::builder().level(LevelFilter::Info);
    Ok((Attached::new(builder.writer(text.clone()))?, text))
}
