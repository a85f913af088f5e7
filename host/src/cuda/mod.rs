//! All that knows of CUDA.

mod context;
#[cfg(feature = "cust")]
pub(crate) mod cust;
mod driver;
mod gpu;
mod marker;
mod memory;
mod stream;

pub(crate) use context::Context;
pub(crate) use gpu::Gpu;
pub use stream::StreamRef;
