//! The types that the back ends and the logger share: errors, a launch's shape, and options.

mod descriptors;
pub(crate) mod dim;
mod error;
mod settings;

pub(crate) use descriptors::sites_in;
pub use dim::Dim;
pub use error::Error;
pub(crate) use settings::Emulation;
pub use settings::{Memory, Overflow, Schedule};
