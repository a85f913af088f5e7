//! What all the other folders use: locks, threads, signals, and gprint's own lines.

mod float_mode;
#[cfg(unix)]
pub(crate) mod handlers;
mod held_text;
pub(crate) mod plea;
mod relay;
#[cfg_attr(not(unix), path = "no_system.rs")]
pub(crate) mod system;
mod threads;
mod warnings;

pub use float_mode::with_default_floats;
pub(crate) use held_text::HeldText;
pub(crate) use relay::Relay;
pub use relay::Relayed;
pub(crate) use threads::{
    Pool, SPIN, Thread, can_start_threads, cores, join_ended_threads, lock, lock_within,
    panic_text, spawn, spin_until, thread_named,
};
pub use warnings::warn;
pub(crate) use warnings::{divert_warnings, print_diverted};
