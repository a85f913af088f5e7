//! Compiles a Rust kernel crate to PTX with upstream rustc, from a build script.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), gprint_build::Error> {
//!     gprint_build::Builder::new("kernels").output("kernels.ptx").build()?;
//!     Ok(())
//! }
//! ```
//!
//! The program embeds the result with `include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"))`.
//!
//! The kernel crate is a plain library, so the program can also depend on it and run its kernels
//! on gprint's emulator. It is `no_std` on the GPU and names a panic handler:
//!
//! ```text
//! #![no_std]
//! gprint_device::panic_handler!(report);
//! ```
//!
//! [`Toolchain::find`] says which compiler is used. For kernels in CUDA C++, [`write_headers`] gives
//! nvcc or NVRTC gprint's headers.

#![forbid(unsafe_code)]

mod arch;
mod builder;
mod error;
mod headers;
mod inputs;
mod line_info;
mod messages;
mod narrow_stores;
mod toolchain;

pub use builder::Builder;
pub use error::Error;
pub use headers::write_headers;
pub use toolchain::Toolchain;

/// rustc's name for NVIDIA GPUs.
const TARGET: &str = "nvptx64-nvidia-cuda";
