//! The logger: one set of sinks and filters, and a ring for each context that it meets.
//!
//! `state` defines it, and the other files give it its methods.

mod advice;
mod attach;
mod builder;
mod by_name;
mod capture;
mod compare;
#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
pub(crate) mod cust;
mod emulate;
mod ending;
mod environment;
mod filters;
mod host_output;
pub(crate) mod launch_macro;
mod launches;
mod on_line;
mod own_waits;
pub(crate) mod oxide;
mod recording;
mod state;
mod units;
mod wait;

pub use builder::Builder;
pub use capture::{CaptureError, capture};
pub use compare::{ScheduleError, compare_schedules, compare_schedules_with};
pub use ending::close_at_exit;
pub(crate) use ending::{THREAD_WAIT, stop_listening_if_idle};
pub use on_line::OnLine;
pub(crate) use recording::Recording;
pub use state::Logger;
