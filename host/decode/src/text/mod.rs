//! Values as text: the format grammars of Rust, C, C++ and MATLAB, and MATLAB's display of arrays.

#[cfg(test)]
mod against_cpp;
pub(crate) mod array;
#[cfg(test)]
mod cpp_tests;
mod field;
mod float;
pub(crate) mod fprintf;
mod leaf;
mod numbers;
pub(crate) mod printf;
pub(crate) mod stdformat;
pub(crate) mod template;

pub use array::{Disp, DispFormat, Summary};
pub use numbers::Coordinates;
pub use numbers::Counted;
pub(crate) use template::Template;
