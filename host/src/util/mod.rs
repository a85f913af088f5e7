//! What all the other folders use: locks, threads, and gprint's own lines.

mod float_mode;
mod held_text;
mod threads;
mod warnings;

pub use float_mode::with_default_floats;
pub(crate) use held_text::HeldText;
pub(crate) use threads::{
    Pool, SPIN, Thread, cores, join_ended_threads, lock, lock_within, panic_text, spawn,
    spin_until, thread_named,
};
pub(crate) use warnings::divert_warnings;
pub use warnings::warn;
