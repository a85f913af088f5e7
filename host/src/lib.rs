//! Host.

mod array;
mod cursor;
mod render;
mod types;
mod value;

pub use array::{Array, ArrayError, Class, Element, Layout};
pub use value::{Range, Struct, Value};
