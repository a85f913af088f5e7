//! A fake CUDA driver, which gprint loads in place of NVIDIA's.
//!
//! Each test makes a [`Gpu`] of its own, so tests run side by side. A kernel is a closure that runs
//! the real `gprint-device` writer on host threads. The driver records each [`Misuse`], and a `Gpu`
//! that is dropped with one on record fails its test.
//!
//! | File | Holds |
//! |---|---|
//! | `program` | What a test holds, as a program would: GPU, context, stream, module, graph |
//! | `functions` | The `cu*` functions that gprint calls. Add a new one there |
//! | `call` | The checks that those functions share, and their waits |
//! | `device` | One GPU's state |
//! | `queue` | The order in which launches and copies run |
//! | `kernel` | A running launch, and what its closure can do |
//! | `memory`, `image`, `code` | Allocations; a module's image; result codes |

mod call;
mod code;
mod device;
mod functions;
mod image;
pub mod kernel;
mod memory;
mod program;
mod queue;

pub use code::Code;
pub use device::Misuse;
pub use image::image;
pub use kernel::Flag;
pub use program::{Context, Gpu, Module, Stream, current_gpu};
