//! A launch's shape, and CUDA's limits on it.

use crate::model::Error;

/// The size of a grid or a block, from `x`, `(x, y)` or `(x, y, z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim(pub(crate) [u32; 3]);

impl From<u32> for Dim {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(u32, u32)> for Dim {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Dim {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self([x, y, z])
    }
}

/// The most threads that any kernel's block can have.
pub(crate) const MAX_BLOCK_THREADS: u32 = 1024;

const BLOCK_THREADS: &str = "the block's x * y * z";

/// Checks a launch's grid and block against the limits of every GPU since sm_70. `max_threads` is the
/// kernel's own limit for a block, which its registers may lower.
pub(crate) fn check_launch(Dim(grid): Dim, Dim(block): Dim, max_threads: u32) -> Result<(), Error> {
    let threads = block.iter().fold(1u64, |product, &extent| {
        product.saturating_mul(extent.into())
    });
    let limits = [
        ("the grid's x", grid[0].into(), (1 << 31) - 1),
        ("the grid's y", grid[1].into(), 65_535),
        ("the grid's z", grid[2].into(), 65_535),
        ("the block's x", block[0].into(), 1024),
        ("the block's y", block[1].into(), 1024),
        ("the block's z", block[2].into(), 64),
        (BLOCK_THREADS, threads, max_threads.into()),
    ];
    match limits
        .into_iter()
        .find(|&(_, value, max)| value == 0 || value > max)
    {
        Some((dimension, value, max)) => Err(Error::Dimension {
            dimension,
            value,
            max,
            cure: cure(dimension, value),
        }),
        None => Ok(()),
    }
}

impl Dim {
    /// The coordinates of the element with this linear index.
    pub(crate) fn unravel(self, index: u64) -> [u32; 3] {
        let [x, y, _] = self.0.map(u64::from);
        [index % x, index / x % y, index / x / y].map(|axis| axis as u32)
    }
}

fn cure(dimension: &str, value: u64) -> &'static str {
    if value == 0 {
        "; round a division up, as `div_ceil` does"
    } else if dimension == BLOCK_THREADS && value <= MAX_BLOCK_THREADS.into() {
        ", as this kernel's registers allow no more; log calls add to them, so load it with `ModuleJitOption::MaxRegisters(64)`"
    } else {
        ""
    }
}

/// Checks the size of dynamic shared memory against sm_90's limit, which no other GPU exceeds.
pub(crate) fn check_shared_bytes(bytes: u32) -> Result<(), Error> {
    const MAX: u32 = 227 << 10;
    if bytes <= MAX {
        return Ok(());
    }
    Err(Error::Dimension {
        dimension: "the number of bytes of dynamic shared memory",
        value: bytes.into(),
        max: MAX.into(),
        cure: "",
    })
}
