//! What belongs to the whole process: its C++ units, the loggers that serve them, and their end at exit.
//!
//! The C library is built on this. A program has one copy of it, whichever languages it uses.

mod host_call;
mod loggers;

pub use host_call::print_host_call;
pub use loggers::{UNITS, close, deliver_lines, has_thread_opened, newest, open};

pub use crate::cuda::{Unit, Units};
pub use crate::logger::OnLine;
pub use crate::util::{warn, with_default_floats};
