//! What belongs to the whole process: its own logger, its C++ units, and the loggers that serve them.
//!
//! The C library is built on this. A program has one copy of it, whichever languages it uses.

mod host_call;
mod interpreter;
mod loggers;
mod runtime_calls;

pub use host_call::print_host_call;
pub use interpreter::{Errand, Interpreter};
pub use loggers::logger;
pub use loggers::{UNITS, close, current, open};
pub use runtime_calls::{Wait, before_launch, owns_cout};

pub use crate::cuda::{Unit, Units};
pub use crate::emulator::check::buffers::{allocate, free, is_in_buffer, lend, note_copy};
pub use crate::emulator::check::{Hooks, HostMemory, Watch};
pub use crate::logger::{OnLine, close_at_exit};
pub use crate::util::{Relayed, warn, with_default_floats};
