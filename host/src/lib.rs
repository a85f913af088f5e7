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

mod array;
mod builder;
mod cuda;
mod cursor;
mod decode;
mod dim;
pub mod dump;
pub mod emulator;
mod error;
mod event;
mod fault;
mod fprintf;
mod image;
mod logger;
mod notice;
mod pipeline;
mod record;
mod render;
mod ring;
mod settings;
pub mod sink;
mod site;
mod types;
mod value;

pub use array::{Array, ArrayError, Class, Disp, Element, Layout, SaveFormat, Saver, Summary};
pub use builder::Builder;
pub use cuda::StreamRef;
pub use dim::Dim;
pub use error::Error;
pub use fault::{Failure, Fault, FaultKind, Whereabouts};
pub use logger::Logger;
pub use notice::{Loss, LossCause, Notice};
pub use record::{Entry, Record};
pub use settings::{Focus, Memory, Order, Overflow, ParseError, Sites};
pub use sink::Sink;
pub use site::{Kind, Site};
pub use value::{Range, Struct, Value};

/// What `launch!` expands to. It is no part of the public interface.
#[cfg(feature = "cust")]
#[doc(hidden)]
pub mod __private {
    pub use crate::cuda::cust::{after_launch, argument, before_launch, fault_or, find_kernel};
}

fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> Result<std::thread::JoinHandle<()>, Error> {
    std::thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .map_err(Error::system("start a thread"))
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The message in a panic's payload.
fn panic_text(payload: &(dyn std::any::Any + Send)) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or(payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("Box<dyn Any>")
}

/// No lock here guards state that a panic could leave half changed, so poison is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
