//! Values as text: std's format grammar, C's, and MATLAB's display of arrays.

pub(crate) mod array;
pub(crate) mod fprintf;
mod numbers;
pub(crate) mod template;

pub use array::{Disp, Summary};
pub use numbers::Coordinates;
pub use numbers::Counted;
pub(crate) use template::Template;
