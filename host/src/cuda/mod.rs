//! All that knows of CUDA.

mod context;
mod driver;
mod gpu;
pub(crate) mod image;
mod marker;
mod memory;
mod stream;

pub(crate) use context::Context;
pub(crate) use gpu::Gpu;
pub use stream::StreamRef;
