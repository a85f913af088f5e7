//! `println!`, logging, asserts and MATLAB-style inspection inside CUDA kernels.
//!
//! A call writes its arguments, unformatted, into a ring buffer. The host's `gprint::Logger` drains
//! the ring and makes the text. A kernel needs no allocator and no extra parameter.
//!
//! ```
//! use gprint_device::compat::{kernel, thread}; // or cuda_std::{kernel, thread}
//! use gprint_device::{gprintln, gwarn};
//!
//! #[kernel]
//! pub unsafe fn check(x: &[f32]) {
//!     let i = thread::index_1d() as usize;
//!     let Some(&v) = x.get(i) else { return };
//!     gprintln!("x[{i}] = {v:8.3}");
//!     if v.is_nan() {
//!         gwarn!("NaN at {i}");
//!     }
//! }
//! ```
//!
//! On a CPU thread outside the emulator, the macros print and panic as std's do. In a module that no
//! logger is attached to, the first call says so.
#![no_std]
#![cfg_attr(
    target_os = "cuda",
    allow(unused_attributes, reason = "rust-cuda adds a second `no_std`")
)]
#![cfg_attr(
    target_os = "cuda",
    feature(asm_experimental_arch, allow_internal_unstable, const_type_name)
)]
#![cfg_attr(
    all(target_os = "cuda", not(target_feature = "compute_50")),
    feature(link_llvm_intrinsics)
)]
#![cfg_attr(target_os = "cuda", allow(internal_features))]

#[cfg(not(target_os = "cuda"))]
extern crate std;
// For the derive.
extern crate self as gprint_device;

#[allow(missing_docs)]
mod arch;
mod call;
pub mod compat;
mod format;
mod gate;
#[allow(missing_docs)]
mod index;
mod macros;
mod panic;
#[cfg(not(target_os = "cuda"))]
mod plain;
#[allow(missing_docs)]
mod site;
mod unattached;
mod view;
mod writer;

pub use format::{Format, ViaDebug, ViaDisplay, spec};
pub use gprint_macros::Format;
pub use gprint_wire::Complex;
pub use view::{Element, View};

/// What the macros expand to, and what the emulator plugs into. It is no part of the public
/// interface, and changes without notice.
#[doc(hidden)]
pub mod __private {
    #[cfg(any(
        target_feature = "compute_50",
        all(not(target_os = "cuda"), feature = "cuda-oxide")
    ))]
    pub use crate::arch::breakpoint;
    pub use crate::arch::threads::shared_memory;
    pub use crate::arch::{Stack, trap};
    #[cfg(not(target_os = "cuda"))]
    pub use crate::arch::{ask_writer, emulation};
    #[cfg(feature = "cuda-oxide")]
    pub use crate::call::report;
    pub use crate::call::{fail, log_variables, write};
    pub use crate::format::spec::sealed::Sealed;
    pub use crate::format::{Both, Encoder, Neither, Output, check};
    pub use crate::gate::{admits, breaks, in_two_copies, load_switches};
    pub use crate::index::{
        AnyIndexed, AnyOperand, CheckedIndex, Container, Indexed, Operand, Text, is_within,
    };
    pub use crate::panic::{report_panic, report_panic_at};
    pub use crate::site::{COMPILED_LEVELS, Site};
    pub use crate::writer::run as run_writer;
    pub use gprint_macros::{assertion, dbg, fprintf, message, panic, values};
    pub use gprint_wire::descriptor::{Kind, Place};
    pub use gprint_wire::types::{Form, Type, Variant, tag_size};
}
