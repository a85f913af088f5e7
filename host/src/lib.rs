//! Host.

mod array;
mod cursor;
mod fprintf;
mod render;
mod types;
mod value;

pub use array::{Array, ArrayError, Class, Disp, Element, Layout, SaveFormat, Saver, Summary};
pub use value::{Range, Struct, Value};
