//! gprint's end-to-end tests. They run on the emulator, and with the feature `gpu` on a GPU.
//! docs/testing.md says how to run them and how to add one.

#[macro_use]
mod harness;

mod arrays;
mod flow;
mod lines;
mod setup;
mod types;
