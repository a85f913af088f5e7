//! Arrays as text: MATLAB's `disp`, a summary in one line, and the messages of array records.

mod cells;
mod disp;
mod format;
mod message;
mod summary;
#[cfg(test)]
mod tests;

pub use disp::Disp;
pub use format::DispFormat;
pub(crate) use message::{render_disp, render_save};
pub use summary::Summary;
