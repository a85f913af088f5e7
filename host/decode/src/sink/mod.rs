//! Where records go.

mod capture;
mod console;
mod each_line;
mod facade;
mod interface;
mod json;
mod lines;
pub(crate) mod save;
mod target;
mod text;

pub use capture::Capture;
pub use console::{Console, Renderer};
pub use each_line::EachLine;
pub use facade::{Facade, logger_takes};
pub use interface::Sink;
pub use json::JsonLines;
pub use target::{write_stderr, write_stdout};
pub use text::Text;
