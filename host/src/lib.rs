//! Drains, decodes and prints what CUDA kernels log with `gprint-device`.
//!
//! A [`Logger`] attaches to modules, and delivers their kernels' records to [sinks](sink): stdout
//! and the `log` facade by default. With the feature `cust`, `Logger::load_ptx` loads and attaches
//! a module, and [`Logger::sync`] waits for a stream and its lines. With no GPU, the
//! [`emulator`] runs the same kernel:
//!
//! ```
//! use gprint_device::compat::{kernel, thread};
//!
//! #[kernel]
//! unsafe fn hello() {
//!     gprint_device::gprintln!("hello from thread {}", thread::index_1d());
//! }
//!
//! let logger = gprint::Logger::new()?;
//! // SAFETY: the kernel touches no memory.
//! unsafe { logger.emulate(2, 4, || hello())? };
//! # Ok::<(), gprint::Error>(())
//! ```
//!
//! Every record that passes the filters is delivered whole, or counted in a [`Loss`].

mod cuda;

mod logger;
mod model;
mod pipeline;
pub mod process;
mod ring;
mod util;

/// Dumps: a run's events in a `.gplog` file, which needs neither the program nor a GPU to read.
///
/// `GPRINT_DUMP=run.gplog` writes one. The `gprint` viewer reads it, and so does a
/// [`Reader`](dump::Reader).
pub mod dump {
    pub use gprint_decode::dump::{Damage, Error, Reader};
}

/// Where records go.
pub mod sink {
    pub use gprint_decode::sink::{Capture, EachLine, JsonLines, Sink, Text};
}

/// Runs `compat` kernels on the CPU, through the same macros, writer, ring and decoder as a GPU.
///
/// Each block runs on one OS thread, its threads as coroutines, a warp at a time. Blocks run in
/// parallel. Use [`capture`](emulator::capture) in tests, [`Logger::emulate`] to log to sinks, and
/// [`compare_schedules`](emulator::compare_schedules) to find races.
///
/// ```
/// use gprint_device::compat::{kernel, thread};
///
/// #[kernel]
/// unsafe fn show(x: &[f32]) {
///     let i = thread::index_1d() as usize;
///     gprint_device::gprintln!("x[{i}] = {}", x[i]);
/// }
///
/// // SAFETY: the kernel only reads.
/// let out = unsafe { gprint::emulator::capture(1, 2, || show(&[0.5, 2.0])) }?;
/// assert_eq!(out.text(), "x[0] = 0.5\nx[1] = 2\n");
/// # Ok::<(), gprint::emulator::CaptureError>(())
/// ```
pub mod emulator {
    mod batch;
    mod block;
    mod call_path;
    pub(crate) mod check;
    pub(crate) mod cpp;
    mod desk;
    pub(crate) mod launch;
    mod machine;
    mod margins;
    mod meeting;
    pub(crate) mod memory;
    mod names;
    mod order;
    mod panics;
    mod parked;
    mod reports;
    pub(crate) mod running;
    mod shared;
    #[cfg_attr(not(unix), path = "no_signals.rs")]
    mod signals;
    mod thread;
    mod warp;
    mod worker;

    pub use crate::logger::{
        CaptureError, ScheduleError, capture, compare_schedules, compare_schedules_with,
    };
    pub use crate::model::Schedule;
}

pub use cuda::StreamRef;
pub use gprint_decode::{
    Array, ArrayError, Class, Disp, DispFormat, Element, Entry, Failure, Fault, FaultKind, Focus,
    Kind, Launch, Layout, Loss, LossCause, Notice, Order, ParseError, Range, Record, SaveFormat,
    Saver, Sink, Site, Sites, Struct, Summary, Value, Whereabouts,
};
pub use logger::{Builder, Logger};
pub use model::{Dim, Error, Memory, Overflow};
pub use process::logger;

/// What the macros expand to. It is no part of the public interface.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cust")]
    pub use crate::logger::cust::{
        argument, before_launch, fault_or, find_kernel, launch_and_sync,
    };
    pub use crate::logger::launch_macro::emulate;
    pub use crate::logger::oxide::{attach_in, stream_in};
}
