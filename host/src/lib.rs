//! Host.

mod array;
mod cursor;
mod types;

pub use array::{Array, ArrayError, Class, Element, Layout};
