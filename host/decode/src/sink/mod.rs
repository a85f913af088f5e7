//! Where records go.

mod capture;
mod console;
mod each_line;
#[cfg_attr(not(feature = "tracing"), path = "no_events.rs")]
mod events;
mod facade;
mod host_call;
mod interface;
mod json;
mod lines;
mod pieces;
pub(crate) mod save;
mod target;
mod text;

pub use capture::Capture;
pub use console::{Console, Renderer};
pub use each_line::EachLine;
pub use events::Spans;
pub use facade::{Callers, Facade, logger_levels, logger_takes};
pub use host_call::{HostCall, shows_on_host};
pub use interface::Sink;
pub use json::JsonLines;
pub use target::{write_stderr, write_stdout};
pub use text::Text;
