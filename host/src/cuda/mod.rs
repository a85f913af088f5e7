//! The GPU back end. `driver` makes every call to the driver. `context`, `stream`, `memory`, `marker`
//! and `modules` each own one kind of resource, and `gpu` uses them.

mod context;
mod driver;
mod gpu;
pub(crate) mod image;
mod inspect;
mod marker;
mod memory;
mod modules;
pub(crate) mod runtime;
mod stream;
mod turn;
mod units;

pub(crate) use context::Context;
pub(crate) use gpu::{Gpu, KernelWait, retire, wait_at_exit};
pub use stream::StreamRef;
pub use units::{Unit, Units};
