//! From a site's format and a record's bytes to the text that `format!` would give.

mod arguments;
mod capped;
mod compiled;
mod derived;
mod digits;
mod fast;
mod foreign;
mod options;
mod spare;
mod styles;
#[cfg(test)]
mod tests;
mod usual;

pub(crate) use capped::{CUT_TEXT_MARK, MAX_TEXT_BYTES};
pub(crate) use compiled::{Template, cpp_shortest, dbg, decimal};
pub(super) use fast::Form;
pub(super) use usual::Usual;
