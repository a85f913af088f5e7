//! The byte layout that gprint's kernels and host share.
//!
//! This crate is an implementation detail of `gprint` and `gprint-device`, which pin its exact
//! version. Depend on those. The manual's page on the wire format describes the same layout in prose.
#![no_std]
#![cfg_attr(
    target_os = "cuda",
    allow(unused_attributes, reason = "rust-cuda adds a second `no_std`")
)]
#![deny(unsafe_code)]

pub mod batch;
pub mod call;
pub mod cformat;
#[expect(unsafe_code, reason = "bytemuck derives nothing for a generic struct")]
mod complex;
pub mod descriptor;
pub mod format;
pub mod ring;
pub mod scan;
pub mod tile;
pub mod types;
mod writer;

pub use complex::Complex;
