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
mod decode;
pub mod dump;
mod logger;
mod model;
mod pipeline;
mod ring;
pub mod sink;
mod text;
mod util;
mod value;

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
    pub(crate) mod cpp;
    mod desk;
    pub(crate) mod launch;
    mod machine;
    mod margins;
    mod meeting;
    pub(crate) mod memory;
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
pub use logger::{Builder, Logger};
pub use model::{
    Dim, Entry, Error, Failure, Fault, FaultKind, Focus, Kind, Loss, LossCause, Memory, Notice,
    Order, Overflow, ParseError, Record, SaveFormat, Site, Sites, Whereabouts,
};
pub use sink::Sink;
pub use sink::save::Saver;
pub use text::{Disp, DispFormat, Summary};
pub use value::{Array, ArrayError, Class, Element, Layout, Range, Struct, Value};

/// What `launch!` expands to, and what the viewer and the C library share. It is no part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::decode::{Batch, Batches};
    pub use crate::dump::reader::{Piece, next_piece, read_ahead, read_offset, recorded_filters};
    pub use crate::emulator::cpp::{CppProgram, SharedVariable};
    #[cfg(feature = "cust")]
    pub use crate::logger::cust::{
        argument, before_launch, fault_or, find_kernel, launch_and_sync,
    };
    pub use crate::logger::{Listing, ProgramLogger, Unit};
    pub use crate::model::host_call::host_call_text;
    pub use crate::model::parts::{Column, columns, have_same_types, record_words, with_words};
    pub use crate::model::parts::{picks_whole_warps, write_lines, write_message};
    pub use crate::model::{FaultDetails, fault_details};
    pub use crate::model::{Line, Properties, Route, properties};
    pub use crate::sink::each_line::has_unfinished_lines;
    pub use crate::sink::save::saved_file_stem;
    pub use crate::sink::warn;
    pub use crate::text::{Coordinates, Counted};
    pub use crate::util::embedder::Embedder;
    pub use crate::util::{clipped, lanes_of};
    pub use crate::value::{is_exhausted, struct_form, variant_name};
}
