//! Where records go.

mod capture;
mod console;
mod each_line;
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
pub use facade::{Declined, Facade, logger_takes};
pub use host_call::{print_host_call, shows_on_host};
pub use interface::Sink;
pub use json::JsonLines;
pub use target::{write_stderr, write_stdout};
pub use text::Text;
