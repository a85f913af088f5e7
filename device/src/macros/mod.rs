//! The public macros. Each hands `$crate` and its arguments to a procedural one.

mod assert;
mod inspect;
mod level;
mod print;
