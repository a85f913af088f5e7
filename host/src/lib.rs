//! Host.

mod cursor;
mod types;
