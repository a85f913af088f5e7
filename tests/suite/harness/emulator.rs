//! The emulator as the back end.

use std::sync::atomic::{AtomicU32, Ordering};

use gprint::{Builder, Error, Logger};

use super::{Extent, Kernel};

/// A logger that is ready for launches.
pub struct Rig {
    pub logger: Logger,
}

impl Rig {
    pub fn new(builder: Builder) -> Self {
        Self {
            logger: builder.build().unwrap(),
        }
    }

    /// Launches and syncs.
    pub fn run(
        &self,
        grid: impl Into<Extent>,
        block: impl Into<Extent>,
        kernel: &Kernel,
    ) -> Result<(), Error> {
        // SAFETY: the suite's kernels have no data races.
        unsafe {
            self.logger
                .emulate(grid.into().0, block.into().0, &kernel.on_cpu)
        }
    }

    /// As `run`, with `between` called once the kernel has ended and before the sync.
    pub fn run_then(
        &self,
        grid: u32,
        block: u32,
        kernel: &Kernel,
        between: impl Fn(),
    ) -> Result<(), Error> {
        let running = AtomicU32::new(grid * block);
        let counted = || {
            (kernel.on_cpu)();
            // Relaxed: the count guards no memory.
            if running.fetch_sub(1, Ordering::Relaxed) == 1 {
                between();
            }
        };
        // SAFETY: as above.
        unsafe { self.logger.emulate(grid, block, counted) }
    }

    pub fn run_named(
        &self,
        name: &str,
        grid: u32,
        block: u32,
        kernel: &Kernel,
    ) -> Result<(), Error> {
        // SAFETY: as above.
        unsafe { self.logger.emulate_named(name, grid, block, &kernel.on_cpu) }
    }
}

pub fn pinned_mut<T: Copy>(values: &[T]) -> &'static mut [T] {
    values.to_vec().leak()
}

/// Runs a test that needs no process of its own.
pub fn shared(test: impl FnOnce() + Send + 'static) {
    test();
}
