//! gprint's end-to-end tests. They run on the emulator, and with the feature `gpu` on a GPU.
//! docs/testing.md says how to run them and how to add one.

#[macro_use]
mod harness;

mod arrays;
mod compat;
mod crash;
mod emulator;
#[cfg(unix)]
mod endings;
mod events;
mod filters;
mod flow;
mod hang;
mod lines;
mod overflow;
mod programs;
mod setup;
mod sinks;
mod threads;
mod types;
mod volume;
