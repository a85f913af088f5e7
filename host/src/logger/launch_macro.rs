//! `launch!`, and what it expands to on the emulator.

use super::state::Logger;
use crate::model::{Dim, Error};

/// Launches a kernel under its name, and waits for it and for its lines. It needs an `unsafe` block.
///
/// With no stream, the kernel is a function, and runs on the emulator as by [`Logger::emulate`]. Bytes
/// of dynamic shared memory may follow the block. Each argument is evaluated once, and every thread gets
/// a copy.
///
/// ```
/// use gprint_device::compat::{kernel, thread};
///
/// #[kernel]
/// unsafe fn show(x: &[f32]) {
///     gprint_device::gprintln!("{}", x[thread::index_1d() as usize]);
/// }
///
/// let logger = gprint::Logger::new()?;
/// // SAFETY: the kernel only reads.
/// unsafe { gprint::launch!(logger, show<<<1, 2>>>(&[0.5, 2.0]))? };
/// # Ok::<(), gprint::Error>(())
/// ```
///
/// With a stream, it is cust's `launch!` with the logger in front, and needs the feature `cust`:
/// `launch!(logger, module.show<<<grid, block, 0, stream>>>(x, n))`. On a stream that is being captured,
/// it only launches.
///
/// A grid or block that is empty or too large is an [`Error::Dimension`].
#[macro_export]
macro_rules! launch {
    // No expression can stand before `>>>` in a pattern, so these two find the end token by token.
    (@split $call:tt [$($shape:tt)*] >>> $arguments:tt) => {
        $crate::launch!(@choose $call $arguments $($shape)*)
    };
    (@split $call:tt [$($shape:tt)*] $next:tt $($rest:tt)+) => {
        $crate::launch!(@split $call [$($shape)* $next] $($rest)+)
    };
    (@choose ($logger:expr, $($kernel:tt)+) $arguments:tt $grid:expr, $block:expr, $shared:expr, $stream:ident) => {
        $crate::__launch_on_gpu!($logger, $($kernel)+ <<<$grid, $block, $shared, $stream>>> $arguments)
    };
    (@choose ($logger:expr, $module:ident . $kernel:ident) $($rest:tt)+) => {
        compile_error!("a launch on a GPU is `module.kernel<<<grid, block, shared_bytes, stream>>>(...)`")
    };
    (@choose $call:tt $arguments:tt $grid:expr, $block:expr) => {
        $crate::launch!(@choose $call $arguments $grid, $block, 0)
    };
    (@choose $call:tt ($($argument:expr),* $(,)?) $grid:expr, $block:expr, $shared:expr) => {
        $crate::launch!(@bind $call ($grid, $block, $shared) [] $($argument,)*)
    };
    // Each expansion's `value` is a variable of its own.
    (@bind $call:tt $shape:tt [$($bound:ident)*] $argument:expr, $($rest:tt)*) => {
        match $argument {
            value => $crate::launch!(@bind $call $shape [$($bound)* value] $($rest)*),
        }
    };
    (@bind ($logger:expr, $($path:ident)::+ $(::<$($generic:ty),+>)?) $shape:tt [$($bound:ident)*]) => {
        $crate::__private::emulate(&$logger, [$(stringify!($path)),+], $shape, || {
            $($path)::+ $(::<$($generic),+>)? ($($bound),*)
        })
    };
    ($logger:expr, $module:ident . $kernel:ident <<<$($rest:tt)+) => {
        $crate::launch!(@split ($logger, $module . $kernel) [] $($rest)+)
    };
    ($logger:expr, $($path:ident)::+ <<<$($rest:tt)+) => {
        $crate::launch!(@split ($logger, $($path)::+) [] $($rest)+)
    };
    ($logger:expr, $($path:ident)::+ ::<$($generic:ty),+> <<<$($rest:tt)+) => {
        $crate::launch!(@split ($logger, $($path)::+ ::<$($generic),+>) [] $($rest)+)
    };
}

/// Refuses a launch with a stream.
#[cfg(not(feature = "cust"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __launch_on_gpu {
    ($($call:tt)*) => {
        compile_error!("a launch with a stream needs gprint's feature `cust`; for the emulator, leave the stream out")
    };
}

/// Emulates a kernel under the last name in its path.
///
/// # Safety
/// As for [`Logger::emulate`].
#[doc(hidden)]
pub unsafe fn emulate<const N: usize>(
    logger: &Logger,
    path: [&str; N],
    (grid, block, shared_bytes): (impl Into<Dim>, impl Into<Dim>, u32),
    kernel: impl Fn(),
) -> Result<(), Error> {
    let name = path.last().copied();
    // SAFETY: the caller's promise.
    unsafe { logger.emulate_any(name, grid.into(), block.into(), shared_bytes, &kernel, None) }
}
