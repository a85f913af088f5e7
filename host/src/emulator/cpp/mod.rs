//! What a C++ kernel needs that a Rust one doesn't: its `__shared__` variables.

#[cfg_attr(not(all(feature = "cpp", target_os = "linux")), path = "no_program.rs")]
mod program;
#[cfg(all(feature = "cpp", target_os = "linux"))]
mod symbols;
mod variables;

pub(crate) use program::Program;
pub(super) use variables::Variables;
